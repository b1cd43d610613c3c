"""The keys and their defaults. docs/configuration.md describes each."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from bot.config.values import Amount, Command, File, Patterns, Retries, Subject


def _lowered(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Budget(_Section):
    """What one run may spend. The operator's ceiling applies over it."""

    usd: Amount | None = None
    minutes: Amount | None = None
    attempts: Annotated[int, Field(gt=0)] | None = None  # Agent calls, of any stage.


class Timeouts(_Section):
    agent_minutes: Amount = 30
    gate_minutes: Amount = 30  # Also for `setup` and `format`.


class ProofConfig(_Section):
    mode: Annotated[Literal["observe", "default", "strict"], BeforeValidator(_lowered)] = "default"
    generated: Patterns = ()
    ignore: Patterns = ()


class Config(_Section):
    gate: Command | None = None  # Runs need it; the merge proof does not.
    quick_gate: Command | None = None
    setup: Command | None = None
    format: Command | None = None
    services: Command | None = None
    gate_network: bool = False
    fresh_gates: bool = False
    gate_reruns: Retries = 0
    allow_red_start: bool = False
    agent: str | None = None
    review: bool = False
    approve_plans: bool = False
    revise_on_request: bool = False
    guidance: File | None = None  # In place of AGENTS.md, CLAUDE.md and the like.
    commit_subject: Subject = "{title}"
    protected: Patterns = (".github/",)
    fix_attempts: Retries = 3
    map_parallel: Annotated[int, Field(gt=0, le=64)] = 4
    timeouts: Timeouts = Field(default_factory=Timeouts)
    budget: Budget = Field(default_factory=Budget)
    proof: ProofConfig = Field(default_factory=ProofConfig)


def keys_in(section: str) -> list[str]:
    model = Config.model_fields[section].annotation if section else Config
    return list(getattr(model, "model_fields", ()))
