"""Balcão's turn is the whole job: from a queue event, through storage, to a reply sent on WhatsApp."""

import hashlib
import time
import uuid
from collections.abc import Mapping
from pathlib import Path

import msgspec

from balcao.conversations.wakeups import WakeUp
from balcao.local.engine import REGION
from benchmarks import workload
from benchmarks.contender import Figures, expect
from benchmarks.launcher import Launcher
from benchmarks.shop import Shop
from benchmarks.stand_ins import EngineRelay, GraphApi


class BalcaoContender:
    name = "Balcão"

    def __init__(
        self,
        launcher: Launcher,
        interpreter: Path,
        variables: Mapping[str, str],
        shop: Shop,
        graph: GraphApi,
        relay: EngineRelay,
    ) -> None:
        self._launcher, self._interpreter, self._variables = launcher, interpreter, variables
        self._shop, self._graph, self._relay = shop, graph, relay

    def run(self, turns: int) -> Figures:
        events = [_sqs_event(self._shop.new_question()) for _ in range(turns)]
        self._graph.sent.clear()
        self._relay.services.clear()
        figures, log = self._launcher.run(self._interpreter, "balcao_turn", events, self._variables)
        expect("the messages sent", self._graph.sent, [workload.REPLY] * turns)
        expect("the turns logged", log.count('"turn ended"'), turns)
        expect("the metrics flushed", log.count('"CloudWatchMetrics"'), turns)
        expect("whether KMS was called", "kms" in self._relay.services, True)
        return {**figures, "requests": self._relay.services.count("dynamodb") / turns}


def _sqs_event(wake_up: WakeUp) -> dict[str, object]:
    body, now = msgspec.json.encode(wake_up), str(int(time.time() * 1000))
    record = {
        "messageId": str(uuid.uuid4()),
        "receiptHandle": uuid.uuid4().hex,
        "body": body.decode(),
        "attributes": {
            "ApproximateReceiveCount": "1",
            "SentTimestamp": now,
            "ApproximateFirstReceiveTimestamp": now,
            "MessageGroupId": wake_up.workspace,
        },
        "messageAttributes": {},
        "md5OfBody": hashlib.md5(body, usedforsecurity=False).hexdigest(),
        "eventSource": "aws:sqs",
        "eventSourceARN": f"arn:aws:sqs:{REGION}:000000000000:wake-ups",
        "awsRegion": REGION,
    }
    return {"Records": [record]}
