from balcao.aws.function import lambda_handler
from balcao.aws.inbound import inbound_function

handler = lambda_handler(inbound_function)
