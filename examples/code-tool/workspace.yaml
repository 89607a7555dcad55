# An agent that quotes freight with the Lambda function in frete/. docs/code-tool.md says how to run it.
name: entregas

settings:
  quiet_seconds: 0

models:
  main:
    provider: demo   # fixed rules, not AI; docs/models.md has the real ones

channels:
  whatsapp:
    type: whatsapp_cloud
    agent: leo
    phone_number_id: "1122334455668"
    access_token: {env: WA_TOKEN}
    app_secret: {env: WA_APP_SECRET}
    verify_token: {env: WA_VERIFY_TOKEN}

tools:
  cotar_frete:
    type: code
    description: Calcula o valor e o prazo do frete para um CEP. Use quando o cliente perguntar pela entrega.
    function: balcao-tool-frete
    effect: read
    timeout_seconds: 10
    parameters:
      cep: {type: string, description: CEP informado pelo cliente, required: true}
      peso_kg: {type: number, description: "Peso da compra, se o cliente disser"}

agents:
  leo:
    model: main
    instructions: |
      Você é o Léo, atendente da Casa Ipê. Seja breve e cordial.
      Para dúvidas de frete, peça o CEP e use cotar_frete.
    tools: [cotar_frete]
