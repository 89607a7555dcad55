# A small shop whose agent looks up orders and keeps the sales pipeline up to date.
# `balcao dev` plays WhatsApp and erp.example, so this runs with no account anywhere.
name: loja
timezone: America/Sao_Paulo
language: pt-BR

settings:
  quiet_seconds: 0   # answers at once; with real customers, 8 lets them finish typing

models:
  main:
    provider: demo   # fixed rules, not AI; docs/models.md has the real ones

channels:
  whatsapp:
    type: whatsapp_cloud
    agent: bia
    phone_number_id: "1122334455667"
    access_token: {env: WA_TOKEN}
    app_secret: {env: WA_APP_SECRET}
    verify_token: {env: WA_VERIFY_TOKEN}

pipelines:
  Vendas:
    stages:
      - Novo
      - Orçamento
      - Negociação
      - {name: Ganho, kind: won}
      - {name: Perdido, kind: lost}

tools:
  consultar_pedido:
    type: http
    description: Consulta a situação e a entrega de um pedido já feito. Não use para pedidos novos.
    parameters:
      numero: {type: string, description: Número do pedido, required: true, from_conversation: true}
    request:
      url: https://erp.example/pedidos/$tool.{{numero}}
      # The phone comes from the conversation, so the shop's system can refuse other customers' orders.
      query: {telefone: $phone}
    auth: {type: bearer, secret: {env: ERP_TOKEN}}
    response:
      map: {numero: $.pedido.número, situacao: $.pedido.situação, entrega: $.pedido.entrega}
      output: "Pedido $tool.{{numero}}: $tool.{{situacao}}. Entrega: $tool.{{entrega}}."
  endereco_da_loja:
    type: message
    description: Envia o endereço da loja no mapa. Use quando o cliente perguntar onde fica a loja.
    messages:
      - {type: location, latitude: -16.6799, longitude: -49.255, name: Casa Ipê, address: "Rua 9, 120, Goiânia"}

agents:
  bia:
    model: main
    instructions: |
      Você é a Bia, atendente da Casa Ipê, uma loja de móveis. Seja breve e cordial.
      Para dúvidas sobre um pedido, peça o número e use {{tool:consultar_pedido}}.
      Quando o cliente pedir um orçamento, abra um negócio e mova-o para Orçamento.
      Quando ele fechar a compra, mova o negócio para Ganho; se desistir, para Perdido.
    tools: [consultar_pedido, current_datetime, endereco_da_loja]
    skills: [cliente-insatisfeito]
    fallback_message: Tive um problema aqui. Já avisei a equipe.
