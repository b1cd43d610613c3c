"""The operator's file: what a repository may use, and may not choose for itself.

Also here: the errors for an installation that the operator has to mend.
"""

import os
import re
import shutil
from collections.abc import Mapping
from fnmatch import fnmatchcase
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    SecretStr,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from bot.agents.clouds import CLOUDS, Cloud, switched_on
from bot.agents.hosts import checked_entry
from bot.agents.preset import Agent, Preset, Section, Text, VariableName
from bot.agents.secrets import SHORTEST

_BASE64_LINE = re.compile(r"^[A-Za-z0-9+/=]{32,}$", re.MULTILINE)

# No gate gets these, whichever agent is in use. An agent that is a bare command gets them all.
_COMMON_KEYS = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
    *("OPENAI_API_KEY", "CODEX_API_KEY", "AZURE_OPENAI_API_KEY", "AWS_BEARER_TOKEN_BEDROCK"),
    *("GEMINI_API_KEY", "OPENROUTER_API_KEY", "DEEPSEEK_API_KEY", "MISTRAL_API_KEY"),
)
_COMMON_ENDPOINTS = ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "OPENAI_API_BASE")
_YAML_NULLS = ("", "~", "null")


class OperatorError(Exception):
    """The operator's file or choice of agent can't be used. The message names the cause."""


class SetupError(Exception):
    """The sandbox or an agent doesn't work on this machine."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause, fix)
        self.cause = cause
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.cause} {self.fix}"


class Ceiling(Section):
    """The most that any run may spend, whatever its repository asks for."""

    usd: PositiveFloat | None = None
    minutes: PositiveFloat | None = None
    attempts: PositiveInt | None = None


class DailyCeiling(Section):
    """The most that unattended folds may come to in a day, over all repositories."""

    folds_per_day: NonNegativeInt = 1000
    usd_per_day: NonNegativeFloat = 50


class Limits(Section):
    """For each command, with all its descendants."""

    memory_mb: PositiveInt = 8192
    output_mb: PositiveInt = 2048
    tmp_mb: PositiveInt = 4096
    services_seconds: PositiveInt = 30


class Outage(Section):
    """How a rate limit or an outage is waited out."""

    first_wait_seconds: PositiveFloat = 15
    give_up_minutes: NonNegativeFloat = 60


def _fetch_secret(source: object, info: ValidationInfo) -> str:
    match source:
        case {"env": str(name), **others} if not others:
            if name not in os.environ:
                raise ValueError(f"the environment variable {name} is not set")
            value = os.environ[name]
        case {"file": str(path), **others} if not others:
            try:
                value = Path(path).expanduser().read_text("utf-8-sig").rstrip("\n")
            except OSError as error:
                raise ValueError(f"{path} can't be read ({error.strerror})") from None
            if info.context:
                info.context.append(Path(path).expanduser())
        case str():
            value = source
        case _:
            raise ValueError("write the value, {env: NAME} or {file: PATH}")
    if len(value.strip()) < SHORTEST or "\0" in value:
        raise ValueError(f"a secret must be text of {SHORTEST} characters or more to be redacted")
    return value


class Network(Section):
    """All that a stage may reach, beside its model."""

    allow: tuple[Annotated[str, AfterValidator(checked_entry)], ...]


class Grants(Section):
    """What the commands and agents of one repository find in their environment and their tree."""

    variables: dict[VariableName, Text] = Field(default={})
    secrets: dict[VariableName, Annotated[SecretStr, BeforeValidator(_fetch_secret)]] = Field(
        default={}
    )
    submodules: tuple[Text, ...] = ()  # Patterns, for `owner/name` or for another host's address.
    network: Network | None = None


def _existing_path(path: Path) -> Path:
    path = path.expanduser()
    if not path.is_absolute():
        raise ValueError(f"{path} is not an absolute path")
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    return path


class Signing(Section):
    """The key that signs commits, and the account that it belongs to, which is their committer."""

    key: Annotated[Path, AfterValidator(_existing_path)]
    name: Annotated[str, StringConstraints(pattern=r"^[^<>\x00-\x1f]+$")]
    email: Annotated[str, StringConstraints(pattern=r"^[^<>@\s\x00]+@[^<>@\s\x00]+$")]

    @property
    def secret(self) -> str:
        """The key's own lines. Its armor and the line after that are the same in other keys."""
        try:
            return "\n".join(_BASE64_LINE.findall(self.key.read_text("ascii", "replace"))[1:])
        except OSError:  # Signing says so.
            return ""


class Operator(Section):
    agents: dict[str, Preset] = Field(default={}, validate_default=True)
    budget: Ceiling = Ceiling()
    limits: Limits = Limits()
    outage: Outage = Outage()
    toolchains: tuple[Annotated[Path, AfterValidator(_existing_path)], ...] = ()
    repositories: dict[str, Grants] = Field(default={})
    signing: Signing | None = None
    network: Network | None = None
    fresh: DailyCeiling = DailyCeiling()
    _private_paths: tuple[Path, ...] = PrivateAttr(())

    @classmethod
    def load(cls, path: Path) -> Self:
        """The file at `path`, or the defaults where there is none."""
        private = [path.parent, path]  # Validation adds the files that secrets are read from.
        try:
            operator = cls.model_validate(_parse(path.read_bytes()) or {}, context=private)
        except FileNotFoundError:
            operator = cls()
        except OSError as error:
            raise OperatorError(f"{path} can't be read ({error.strerror}).") from None
        except yaml.YAMLError as error:
            raise OperatorError(
                f"{path} is not valid YAML: {_describe_yaml_error(error)}."
            ) from None
        except ValidationError as error:
            raise OperatorError(f"{path}: {_describe_field_errors(error)}.") from None
        operator._private_paths = tuple(private)
        return operator

    @field_validator("agents", mode="before")
    @classmethod
    def _add_built_in(cls, written: object) -> object:
        if not isinstance(written, Mapping):
            return written
        presets = _parse(files(__package__).joinpath("presets.yml").read_bytes())
        for name, entry in written.items():
            presets[name] = _extended(name, entry, presets)
        return presets

    def agent(self, choice: str, *, allow_command: bool) -> Agent:
        """The preset of that name or, where the operator is the one choosing, a shell command."""
        if preset := self.agents.get(choice.strip()):
            return Agent(name=choice.strip(), **vars(preset))
        if allow_command and choice.strip():
            inherit = (*_COMMON_KEYS, *_COMMON_ENDPOINTS, *(cloud.switch for cloud in CLOUDS))
            return Agent(name="command", command=choice, inherit=inherit)
        known = ", ".join(self.agents)
        raise OperatorError(f"There is no agent named {choice!r}. Choose one of: {known}.")

    @property
    def private_paths(self) -> tuple[Path, ...]:
        """What no sandbox may show: Gantry's home, this file, and the files of secrets."""
        key_files = (
            file for cloud, source in self._cloud_sources for file in cloud.files(source).values()
        )
        return (*self._private_paths, *key_files, *([self.signing.key] if self.signing else []))

    @property
    def clouds(self) -> list[Cloud]:
        """Those that serve models here. Until one does, its credentials are ordinary variables."""
        return switched_on(*self._sources)

    def clouds_for(self, granted: Mapping[str, str]) -> list[Cloud]:
        """Those that may serve a repository with these variables."""
        return switched_on(*self._own_sources, granted)

    @property
    def key_names(self) -> set[str]:
        return {*_COMMON_KEYS, *(key for preset in self.agents.values() for key in preset.keys)}

    @property
    def secret_values(self) -> list[str]:
        granted = [
            secret for entry in self.repositories.values() for secret in entry.secrets.values()
        ]
        sources = self._sources
        keys = [source[name] for name in self.key_names for source in sources if name in source]
        keys += [key for cloud, source in self._cloud_sources for key in cloud.secrets(source)]
        keys += [self.signing.secret] if self.signing else []
        return [*keys, *(secret.get_secret_value() for secret in granted)]

    @property
    def _sources(self) -> list[Mapping[str, str]]:
        """Every place where a variable may be set."""
        return [*self._own_sources, *(grants.variables for grants in self.repositories.values())]

    @property
    def _own_sources(self) -> list[Mapping[str, str]]:
        return [os.environ, *(preset.variables for preset in self.agents.values())]

    @property
    def _cloud_sources(self) -> list[tuple[Cloud, Mapping[str, str]]]:
        """Where each cloud's credentials are. A repository that doesn't use it keeps its own."""
        pairs = [(cloud, source) for cloud in self.clouds for source in self._own_sources]
        for pattern, grants in self.repositories.items():
            granted = self.variables_for(pattern) | grants.variables  # With those of wider entries.
            pairs += [(cloud, granted) for cloud in self.clouds_for(granted)]
        return pairs

    def variables_for(self, repository: str) -> dict[str, str]:
        """The variables and secrets of every entry that matches; later entries win."""
        found: dict[str, str] = {}
        for grants in self._grants_for(repository):
            found |= grants.variables
            found |= {name: value.get_secret_value() for name, value in grants.secrets.items()}
        return found

    def submodules_for(self, repository: str) -> list[str]:
        return [allowed for grants in self._grants_for(repository) for allowed in grants.submodules]

    def allowed_for(self, repository: str) -> list[str] | None:
        """The entries of every network limit that applies, or None if none does."""
        networks = [self.network, *(grants.network for grants in self._grants_for(repository))]
        limits = [network.allow for network in networks if network]
        return [entry for allow in limits for entry in allow] if limits else None

    def _grants_for(self, repository: str) -> list[Grants]:
        return [
            grants
            for pattern, grants in self.repositories.items()
            if fnmatchcase(repository.lower(), pattern.lower())
        ]

    def search_path(self, rest: str) -> str:
        """A PATH with the toolchains ahead of `rest`."""
        folders = [path / "bin" if (path / "bin").is_dir() else path for path in self.toolchains]
        return os.pathsep.join([*(str(folder) for folder in folders if folder.is_dir()), rest])

    def locate(self, program: str) -> Path | None:
        found = shutil.which(program, path=self.search_path(os.environ.get("PATH", os.defpath)))
        return Path(found).resolve() if found else None


def _parse(content: bytes) -> Any:
    # Every scalar stays text until its field's type is known, so `3.10` and `no` arrive as typed.
    return yaml.load(content, _Loader)


class _Loader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, value in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value} is repeated", key.start_mark)
            seen.add(key.value)
            if (
                isinstance(value, yaml.ScalarNode)
                and not value.style
                and value.value in _YAML_NULLS
            ):
                del mapping[key.value]
        return mapping


def _extended(name: str, entry: object, presets: Mapping[str, Any]) -> object:
    """An entry laid over the preset that it extends, or over the one whose name it takes."""
    if isinstance(entry, str):
        entry = {"command": entry}
    if not isinstance(entry, dict):
        return entry
    own = dict(entry)
    parent = own.pop("extends", name)
    base = presets.get(str(parent), {})
    if not isinstance(base, dict) or (parent != name and not base):
        raise ValueError(f"{name} extends {parent}, which is not a preset defined before it")
    if all(isinstance(side.get("variables"), dict) for side in (base, own)):
        own["variables"] = base["variables"] | own["variables"]
    if "command" in own:  # Another command may take its token to another endpoint.
        own.setdefault("relay", "none")
    return base | own


def _describe_yaml_error(error: yaml.YAMLError) -> str:
    # The library's own message quotes the line, which may hold a secret.
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"line {error.problem_mark.line + 1}: {error.problem}"
    return "it is not UTF-8 text"


def _describe_field_errors(error: ValidationError) -> str:
    plain = {"extra_forbidden": "unknown key", "model_type": "expected keys with values"}
    return "; ".join(
        f"{'.'.join(map(str, problem['loc'])) or 'top level'}: "
        + plain.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        for problem in error.errors()
    )
