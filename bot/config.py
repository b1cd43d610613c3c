"""A repository's `.github/gantry.yml`."""

from typing import Literal

import yaml
from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveFloat, PositiveInt

CONFIG_PATH = ".github/gantry.yml"


class ConfigError(Exception):
    """The config can't be used. The message names the cause and the fix."""


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Budget(_Section):
    """What one run may spend. The operator's ceiling applies over it."""

    usd: PositiveFloat | None = None
    minutes: PositiveFloat | None = None
    attempts: PositiveInt | None = None  # Agent calls, of any stage.


class Timeouts(_Section):
    agent_minutes: PositiveFloat = 30
    gate_minutes: PositiveFloat = 30  # Also for `setup` and `format`.


class ProofConfig(_Section):
    mode: Literal["observe", "default", "strict"] = "default"
    generated: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()


class Config(_Section):
    gate: str | None = None  # Runs need it; the merge proof does not.
    quick_gate: str | None = None
    setup: str | None = None
    format: str | None = None
    services: str | None = None
    gate_network: bool = False
    gate_reruns: NonNegativeInt = 0
    allow_red_start: bool = False
    agent: str | None = None
    review: bool = False
    guidance: str | None = None
    commit_subject: str = "{title}"
    protected: tuple[str, ...] = (".github/",)
    fix_attempts: NonNegativeInt = 3
    map_parallel: PositiveInt = 4
    timeouts: Timeouts = Timeouts()
    budget: Budget = Budget()
    proof: ProofConfig = ProofConfig()


def parse_config(content: bytes | None) -> Config:
    """The config in a file's bytes; the defaults where there is no file."""
    return Config.model_validate(yaml.safe_load(content or b"") or {})
