from balcao.aws.dispatch import dispatch_function
from balcao.aws.function import lambda_handler

handler = lambda_handler(dispatch_function)
