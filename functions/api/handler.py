from balcao.aws.api import api_function
from balcao.aws.function import lambda_handler

handler = lambda_handler(api_function)
