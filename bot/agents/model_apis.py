"""The model APIs that the relay speaks: their variables, their calls, and the usage in a reply."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from bot.agents.preset import Tokens


@dataclass(frozen=True)
class ModelApi:
    base_url: str  # The variable that points a program at it.
    default_url: str
    keys: tuple[str, ...]
    # Not batches, files or accounts: what they spend can't be counted, and they outlive a stage.
    calls: re.Pattern[str]
    extra_headers: str = ""  # A variable with lines of `Name: value`, often a gateway's password.

    def url_in(self, variables: Mapping[str, str]) -> str:
        return variables.get(self.base_url) or self.default_url


MODEL_APIS = {
    "anthropic": ModelApi(
        base_url="ANTHROPIC_BASE_URL",
        default_url="https://api.anthropic.com",
        keys=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        calls=re.compile(r"POST /v1/messages(/count_tokens)?|GET /v1/models"),
        extra_headers="ANTHROPIC_CUSTOM_HEADERS",
    ),
    "openai": ModelApi(
        base_url="OPENAI_BASE_URL",
        default_url="https://api.openai.com/v1",
        keys=("OPENAI_API_KEY",),
        calls=re.compile(r"POST /(responses(/compact)?|chat/completions)|GET /models"),
    ),
}


def countable(path: str, body: bytes) -> bytes:
    """A request's body, such that the reply will state its usage. Raises ValueError if none can."""
    request = _json_object(body)
    if not request:
        raise ValueError("The body must be a JSON object.")
    if request.get("background"):
        raise ValueError("A response in the background can't be counted.")
    if path == "/chat/completions" and request.get("stream"):
        options = {**_part(request, "stream_options"), "include_usage": True}
        return json.dumps({**request, "stream_options": options}).encode()
    return body


@dataclass
class Reply:
    """What one reply has said about itself so far. In a stream, later amounts replace earlier."""

    model: str = ""
    _amounts: dict[str, int] = field(default_factory=dict)

    def read(self, data: bytes) -> None:
        """Take in a whole reply, or one event of a stream."""
        event = _json_object(data) if b'"usage"' in data else {}
        event = _part(event, "message") or _part(event, "response") or event
        if isinstance(model := event.get("model"), str):
            self.model = model
        usage = _part(event, "usage")
        details = _part(usage, "input_tokens_details") or _part(usage, "prompt_tokens_details")
        for name, amount in {**details, **usage}.items():
            if isinstance(amount, int) and amount > 0:
                self._amounts[name] = amount

    @property
    def tokens(self) -> Tokens:
        def either(*names: str) -> int:
            return max(self._amounts.get(name, 0) for name in names)

        # Anthropic counts the cache beside the input, and OpenAI as a part of it.
        beside = either("cache_read_input_tokens") + either("cache_creation_input_tokens")
        return Tokens(
            input=either("prompt_tokens") or either("input_tokens") + beside,
            cached=either("cache_read_input_tokens", "cached_tokens"),
            cache_write=either("cache_creation_input_tokens", "cache_write_tokens"),
            output=either("output_tokens", "completion_tokens"),
        )


def _json_object(data: bytes) -> Mapping[str, object]:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _part(value: Mapping[str, object], name: str) -> Mapping[str, object]:
    part = value.get(name)
    return part if isinstance(part, dict) else {}
