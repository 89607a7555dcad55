"""A freight quote by postcode. docs/code-tool.md describes the event and the answer."""

import re

# By the CEP's first digit: the region, the price in centavos and the working days.
RATES = {
    "01": ("São Paulo", 1890, 2),
    "23": ("Sudeste", 2690, 4),
    "45": ("Nordeste", 4290, 8),
    "6": ("Norte e Nordeste", 5490, 11),
    "7": ("Centro-Oeste e Norte", 3890, 6),
    "89": ("Sul", 2990, 5),
}
CENTAVOS_PER_EXTRA_KG = 250
MAX_KG = 30


def handler(event, context):
    arguments = event["arguments"]
    cep = re.sub(r"[^0-9]", "", arguments["cep"])
    kg = arguments.get("peso_kg") or 1
    # An error is for the model, so it says what to do next.
    if len(cep) != 8:
        return {"error": "Um CEP tem 8 dígitos. Peça ao cliente para conferir."}
    if not 0 < kg <= MAX_KG:
        return {"error": f"Só cotamos até {MAX_KG} kg. Diga que a equipe fará a cotação."}

    region, centavos, days = next(rate for digits, rate in RATES.items() if cep[0] in digits)
    centavos += round(max(kg - 1, 0) * CENTAVOS_PER_EXTRA_KG)
    return {
        "result": {
            "regiao": region,
            "valor": f"R$ {centavos // 100},{centavos % 100:02d}",
            "dias_uteis": days,
        },
        "save": {"contact": {"cep": cep}},
    }
