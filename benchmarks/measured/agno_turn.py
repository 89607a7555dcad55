"""Agno at its leanest: ready-made schemas, no telemetry, no storage, and one agent for every turn."""

import boto3
from agno.agent import Agent
from agno.models.message import Message
from agno.models.openai import OpenAIChat
from agno.tools.function import Function

from benchmarks.measured.stopwatch import read_job, time_turns
from benchmarks.measured.tool import run_tool

job = read_job()

# A Lambda has to keep its conversations somewhere. Agno pays for the client, but for no request.
dynamodb = boto3.client("dynamodb")

agent = Agent(
    model=OpenAIChat(id=job["model"], base_url=job["base_url"], api_key=job["api_key"]),
    system_message=job["instructions"],
    tools=[Function(**tool, entrypoint=run_tool, skip_entrypoint_processing=True) for tool in job["tools"]],
    telemetry=False,
)


def turn(messages: list[dict[str, str]]) -> None:
    reply = agent.run([Message(**message) for message in messages]).content
    if reply != job["reply"]:
        raise SystemExit(f"Agno replied {reply!r}")


time_turns(turn, [job["messages"]] * job["turns"])
