from balcao.aws.function import lambda_handler
from balcao.aws.turn import turn_function

handler = lambda_handler(turn_function)
