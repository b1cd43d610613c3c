"""Amazon Bedrock and Google Vertex AI: the variables and files by which an agent reaches each."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_ON = ("1", "true", "yes", "on")
# The secret fields of Google's JSON and AWS's INI files. The rest, such as a region, is no secret.
_SECRET_FIELD = re.compile(
    r'"(?:private_key|client_secret|refresh_token)"\s*:\s*"([^"]+)"'
    r"|^\s*aws_(?:access_key_id|secret_access_key|session_token)\s*=\s*(\S+)",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class Cloud:
    name: str
    switch: str  # The variable that turns it on.
    keys: tuple[str, ...]  # Variables that hold credentials.
    key_files: tuple[str, ...]  # Variables that name a file of credentials.
    settings: re.Pattern[str]  # The names of its other variables.
    sole_key: str | None = None  # One of `keys` that is good for models only, and needs no other.

    @property
    def credentials(self) -> tuple[str, ...]:
        return self.keys + self.key_files

    def variables(self, *sources: Mapping[str, str]) -> dict[str, str]:
        """Later sources win. Credentials come from one alone, since half of each would not work."""
        last = next((each for each in reversed(sources) if each.keys() & self.credentials), {})
        names = [self.sole_key] if self.sole_key and last.get(self.sole_key) else self.credentials
        return {
            **{
                name: value
                for source in sources
                for name, value in source.items()
                if self.settings.fullmatch(name)
            },
            **{name: last[name].strip() for name in names if name in last},
        }

    def files(self, variables: Mapping[str, str]) -> dict[str, Path]:
        return {name: Path(variables[name]) for name in self.key_files if variables.get(name)}

    def secrets(self, variables: Mapping[str, str]) -> Iterator[str]:
        yield from (variables[name] for name in self.keys if name in variables)
        for file in self.files(variables).values():
            with suppress(OSError):  # The agent that needs the file names it.
                yield from _secrets_in(os.fsdecode(file.read_bytes()))


CLOUDS = (
    Cloud(
        "Amazon Bedrock",
        switch="CLAUDE_CODE_USE_BEDROCK",
        keys=(
            *("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
            *("AWS_CONTAINER_AUTHORIZATION_TOKEN", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"),
            "AWS_BEARER_TOKEN_BEDROCK",
        ),
        key_files=(
            *("AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE"),
            "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
        ),
        settings=re.compile(
            r"AWS_((DEFAULT_)?REGION|PROFILE|ROLE_(ARN|SESSION_NAME)|ENDPOINT_URL\w*"
            r"|CONTAINER_CREDENTIALS_FULL_URI|EC2_METADATA_DISABLED)"
            r"|ANTHROPIC_(BEDROCK_\w+|\w*MODEL\w*)|CLAUDE_CODE_SKIP_BEDROCK_AUTH"
        ),
        sole_key="AWS_BEARER_TOKEN_BEDROCK",
    ),
    Cloud(
        "Google Vertex AI",
        switch="CLAUDE_CODE_USE_VERTEX",
        keys=(),
        key_files=("GOOGLE_APPLICATION_CREDENTIALS",),
        settings=re.compile(
            r"CLOUD_ML_REGION|VERTEX_REGION_\w+|GOOGLE_CLOUD_PROJECT|METADATA_SERVER_DETECTION"
            r"|ANTHROPIC_(VERTEX_\w+|\w*MODEL\w*)|CLAUDE_CODE_SKIP_VERTEX_AUTH"
        ),
    ),
)


def switched_on(*sources: Mapping[str, str]) -> list[Cloud]:
    """The clouds that any of these sets of variables turns on."""
    return [
        cloud
        for cloud in CLOUDS
        if any(source.get(cloud.switch, "").strip().lower() in _ON for source in sources)
    ]


def _secrets_in(text: str) -> list[str]:
    if len(text.split()) == 1 and not text.startswith(("{", "[")):  # The file is one token.
        return [text]
    return [
        in_json.replace(r"\n", "\n") or in_ini for in_json, in_ini in _SECRET_FIELD.findall(text)
    ]
