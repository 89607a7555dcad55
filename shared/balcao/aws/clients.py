"""AWS clients, each made on first use: one costs 5 to 50 ms of a cold start."""

import threading
from typing import Any

import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from balcao.errors import Unavailable
from balcao.parallel import MAX_THREADS


class AwsError(Unavailable):
    def __init__(self, operation: str, code: str, response: dict[str, Any]) -> None:
        # AWS's own message can quote the request, so only the code is kept.
        super().__init__(f"AWS {operation} failed: {code}")
        self.code = code
        self.response = response


class Clients:
    def __init__(self, session: botocore.session.Session | None = None, **client_options: Any) -> None:
        self.session = session or botocore.session.get_session()
        self._options = client_options
        self._clients: dict[str, Any] = {}
        self._lock = threading.Lock()

    def call(self, service: str, operation: str, **parameters: Any) -> Any:
        try:
            return getattr(self._client(service), operation)(**parameters)
        except ClientError as error:
            raise AwsError(operation, error.response["Error"].get("Code", ""), error.response) from None
        except BotoCoreError as error:
            raise AwsError(operation, type(error).__name__, {}) from None

    def _client(self, service: str) -> Any:
        with self._lock:
            if service not in self._clients:
                # Short timeouts: a stuck connection must not outlast a turn's lease.
                config = Config(
                    connect_timeout=3,
                    read_timeout=8,
                    retries={"mode": "standard", "total_max_attempts": 4},
                    max_pool_connections=MAX_THREADS,
                    parameter_validation=False,
                    proxies={},
                )
                self._clients[service] = self.session.create_client(service, config=config, **self._options)
            return self._clients[service]
