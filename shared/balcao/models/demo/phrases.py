"""Everything that the demo says, in Portuguese and English."""

from balcao.spec import Language

PHRASES = {
    "label": ("_Modo demonstração: regras fixas, não é IA._", "_Demo mode: fixed rules, not AI._"),
    "greeting": ("Olá!", "Hello!"),
    "thanks": ("De nada!", "You're welcome!"),
    "puzzled": (
        "Não entendi, pois só conheço algumas frases.",
        "I did not get that: I know only a few phrases.",
    ),
    "try": ("Experimente escrever:", "Try writing:"),
    "no_tools": (
        "Este agente não tem ferramentas que eu saiba usar.",
        "This agent has no tool that I can use.",
    ),
    "try_order": ("cadê meu pedido 731?", "where is my order 731?"),
    "try_quote": ("quero um orçamento", "I want a quote"),
    "try_won": ("fechado, vou comprar", "it's a deal, I'll buy it"),
    "try_lost": ("desisti", "I give up"),
    "try_time": ("que horas são?", "what time is it?"),
    "which_number": ("Qual é o número?", "What is the number?"),
    "too_hard": (
        "A ferramenta {tool} pede dados que só um modelo de verdade sabe preencher.",
        "The {tool} tool needs details that only a real model can fill in.",
    ),
    "result": ("Aqui está: {result}", "Here it is: {result}"),
    "time": ("Data e hora: {result}", "Date and time: {result}"),
    "failed": ("Não deu certo ({tool}): {result}", "That did not work ({tool}): {result}"),
    "unavailable": ("Não posso usar {tool} agora.", "I cannot use {tool} now."),
    "no_stage": ("Não há uma etapa para isso no CRM.", "The CRM has no stage for that."),
    "no_deal": ("Você não tem nenhum negócio em aberto.", "You have no open deal."),
    "title": ("Negócio com {name}", "Deal with {name}"),
    "customer": ("cliente", "a customer"),
    "open": ('Anotado! "{title}" está na etapa {stage}.', 'Noted! "{title}" is in the {stage} stage.'),
    "won": (
        'Obrigado pela compra! "{title}" foi para {stage}.',
        'Thank you for buying! "{title}" moved to {stage}.',
    ),
    "lost": (
        'Tudo bem, fica para a próxima. "{title}" foi para {stage}.',
        'Maybe next time. "{title}" moved to {stage}.',
    ),
}


def say(language: Language, phrase: str, **values: object) -> str:
    return PHRASES[phrase][language == "en"].format(**values)
