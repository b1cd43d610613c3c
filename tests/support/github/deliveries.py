"""Signed webhook deliveries, sent in the background and never retried, as GitHub's are."""

import hashlib
import hmac
import json
import random
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace

import requests

from tests.support.github import openapi, shapes
from tests.support.programs import TOOLS, missing

_ALWAYS_SENT = ("installation", "installation_repositories", "ping")
_EXAMPLES = TOOLS / "node_modules/@octokit/webhooks-examples/api.github.com/index.json"


def published_examples():
    """Each event's name and payload. One from a plain webhook also comes as an App would get it."""
    if not _EXAMPLES.exists():
        missing("@octokit/webhooks-examples")
    for kind in json.loads(_EXAMPLES.read_bytes()):
        for example in kind["examples"]:
            yield kind["name"], example
            if "installation" not in example:
                yield kind["name"], {**example, "installation": {"id": 1}}


@dataclass
class Delivery:
    event: str
    payload: dict
    guid: str
    secret: str
    id: int = 0
    status: int = 0  # Stays 0 where nothing answered.
    redelivery: bool = False
    delivered_at: str = ""

    @property
    def body(self):
        return json.dumps(self.payload).encode()

    @property
    def headers(self):
        digest = hmac.new(self.secret.encode(), self.body, hashlib.sha256).hexdigest()
        return {
            "Content-Type": "application/json",
            "X-GitHub-Event": self.event,
            "X-GitHub-Delivery": self.guid,
            "X-Hub-Signature-256": f"sha256={digest}",
        }


class Courier:
    def __init__(self, github):
        self.log = []
        self.authority = None  # The file of a private certificate authority that GitHub trusts.
        self._github = github
        self._held = None
        self._sender = ThreadPoolExecutor(1)
        self._closed = False

    def post(self, event, payload):
        github = self._github
        if event not in (*_ALWAYS_SENT, *github.manifest["default_events"]):
            return
        github.violations += openapi.payload_errors(event, payload)
        delivery = Delivery(event, payload, str(uuid.uuid4()), github.webhook_secret)
        if self._held is None:
            self.send(delivery)
        else:
            self._held.append(delivery)

    def send(self, delivery):
        if not self._closed:
            self._sender.submit(self._attempt, delivery)

    def redeliver(self, delivery):
        self.send(replace(delivery, redelivery=True))

    @contextmanager
    def holding(self):
        """Keep the block's deliveries in a list, to be sent late."""
        self._held = held = []
        try:
            yield held
        finally:
            with self._github.lock:
                self._held = None

    @contextmanager
    def scrambled(self, seed):
        """Hold back the block's deliveries, then send each one to three times in a random order."""
        with self.holding() as held:
            yield
        chance = random.Random(seed)
        repeated = [delivery for delivery in held for _ in range(chance.randint(1, 3))]
        for delivery in chance.sample(repeated, len(repeated)):
            self.send(delivery)

    def flush(self):
        self._sender.submit(lambda: None).result()

    def close(self):
        self._closed = True
        self._sender.shutdown(cancel_futures=True)

    def _attempt(self, delivery):
        status = self._status(delivery) if self._github.webhook_url else 0
        identifier = next(self._github.ids)
        self.log.append(replace(delivery, id=identifier, status=status, delivered_at=shapes.now()))

    def _status(self, delivery):
        with requests.Session() as session:
            session.trust_env, session.verify = False, self.authority or True
            try:
                return session.post(
                    self._github.webhook_url, delivery.body, headers=delivery.headers, timeout=10
                ).status_code
            except requests.RequestException:
                return 0
