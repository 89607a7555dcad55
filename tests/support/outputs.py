"""An output tool for a business, and the events that it publishes."""

import json

from balcao.ids import new_id

VARIABLES = {"area": {"type": "string", "required": True}, "valor": {"type": "number"}}


def with_output(business, **branches):
    business.document["tools"]["concluir"] = {
        "type": "output",
        "description": "Encerra a triagem.",
        "parameters": VARIABLES,
        "branches": {name: {"when": f"O caso é {name}.", "steps": steps} for name, steps in branches.items()},
    }
    business.document["agents"]["aurora"] = {"model": "main", "instructions": "Você é a Aurora."}
    business.agent["tools"] = ["concluir", "cobrar"]
    return business


def events_of(business):
    """What a user's own rule on the stack's bus receives."""
    aws, name = business.stack.clients.call, new_id()
    bus = business.stack.deployment.variables["BALCAO_EVENT_BUS"]
    queue = aws("sqs", "create_queue", QueueName=name)["QueueUrl"]
    policy = {
        "Statement": [
            {
                "Effect": "Allow",
                "Principal": {"Service": "events.amazonaws.com"},
                "Action": "sqs:SendMessage",
                "Resource": "*",
            }
        ]
    }
    aws("sqs", "set_queue_attributes", QueueUrl=queue, Attributes={"Policy": json.dumps(policy)})
    arn = aws("sqs", "get_queue_attributes", QueueUrl=queue, AttributeNames=["QueueArn"])["Attributes"][
        "QueueArn"
    ]
    pattern = {
        "source": ["balcao"],
        "detail-type": ["Output taken"],
        "detail": {"workspace": [business.name]},
    }
    aws("events", "put_rule", Name=name, EventBusName=bus, EventPattern=json.dumps(pattern))
    aws("events", "put_targets", Rule=name, EventBusName=bus, Targets=[{"Id": "1", "Arn": arn}])
    received = []

    def so_far():
        while batch := aws("sqs", "receive_message", QueueUrl=queue, MaxNumberOfMessages=10).get("Messages"):
            received.extend(json.loads(message["Body"])["detail"] for message in batch)
        return received

    return so_far
