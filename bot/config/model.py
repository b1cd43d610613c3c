"""The keys and their defaults. docs/configuration.md describes each."""

import re
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from bot.config.values import (
    Amount,
    CheckNames,
    Command,
    File,
    Pattern,
    Patterns,
    Retries,
    Subject,
)


def _lowered(value: object) -> object:
    """Also so that `when-needed` and `When needed` are `when_needed`."""
    return re.sub("[- ]", "_", value.lower()) if isinstance(value, str) else value


def _as_words(value: object) -> object:
    return re.findall(r"[^,\s]+", value) if isinstance(value, str) else value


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
    checks_start_minutes: Amount = 15
    checks_minutes: Amount = 180


class ProofConfig(_Section):
    mode: Annotated[Literal["observe", "default", "strict"], BeforeValidator(_lowered)] = "default"
    generated: Patterns = ()
    ignore: Patterns = ()


class PathGate(_Section):
    """What tests one part of a monorepo."""

    paths: Patterns = ()
    gate: Command | None = None
    checks: CheckNames = ()

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.paths and (self.gate or self.checks)):
            raise ValueError("needs paths, and a gate or checks, in each entry")
        return self


FoldMode = Literal["always", "when_needed", "never"]
Staleness = Literal["conflict", "broken", "behind"]


class Fresh(_Section):
    """When the base is folded in without a command."""

    all: bool = False
    when: Annotated[
        tuple[Annotated[Staleness, BeforeValidator(_lowered)], ...], BeforeValidator(_as_words)
    ] = ("conflict",)
    quiet_minutes: Annotated[float, Field(ge=0, le=1440)] = 5
    folds_per_day: Annotated[int, Field(ge=0)] = 100
    usd_per_day: Annotated[float, Field(ge=0)] = 10


class Config(_Section):
    gate: Command | None = None  # Runs need this or one of the next two; the merge proof does not.
    checks: CheckNames = ()
    path_gates: tuple[PathGate, ...] = ()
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
    fold: Annotated[FoldMode | None, BeforeValidator(_lowered)] = None
    changelogs: Patterns = ()  # Beyond those that are known by their names.
    lock_files: dict[Pattern, Command] = {}
    fresh: Fresh = Field(default_factory=Fresh)
    timeouts: Timeouts = Field(default_factory=Timeouts)
    budget: Budget = Field(default_factory=Budget)
    proof: ProofConfig = Field(default_factory=ProofConfig, validate_default=True)

    @field_validator("proof")
    @classmethod
    def _with_lock_files(cls, proof: ProofConfig, info: ValidationInfo) -> ProofConfig:
        """What a command generates is never patched, by a run or by the guard."""
        generated = dict.fromkeys((*proof.generated, *info.data.get("lock_files", ())))
        return proof.model_copy(update={"generated": tuple(generated)})

    @property
    def gate_commands(self) -> list[str]:
        """Of every part of the repository."""
        return list(filter(None, [self.gate, *(part.gate for part in self.path_gates)]))

    @property
    def has_gate(self) -> bool:
        return bool(self.gate or self.checks or self.path_gates)


def keys_in(section: str) -> list[str]:
    model = Config.model_fields[section].annotation if section else Config
    model = PathGate if section == "path_gates" else model
    return list(getattr(model, "model_fields", ()))
