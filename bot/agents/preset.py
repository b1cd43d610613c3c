"""What Gantry knows about an agent: how to start it and how to read what it prints."""

import re
from fnmatch import fnmatchcase
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, StringConstraints

Stage = Literal["plan", "execute", "fix", "review", "resolve", "adjudicate"]
VariableName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class Tokens(NamedTuple):
    input: int = 0
    cached: int = 0  # A part of the input, as is the next.
    cache_write: int = 0
    output: int = 0


class Price(Section):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None

    def of(self, tokens: Tokens) -> float:
        cached = min(tokens.cached, tokens.input)
        written = min(tokens.cache_write, tokens.input - cached)
        return (
            (tokens.input - cached - written) * self.input
            + written * (self.input if self.cache_write is None else self.cache_write)
            + cached * (self.input if self.cached_input is None else self.cached_input)
            + tokens.output * self.output
        ) / 1e6


class Rule(Section):
    """What one kind of JSON line means. A field is a dotted path, in which `*` is every item."""

    when: dict[str, re.Pattern[str]]
    ending: Literal["ok", "failed", "bad_key", "unavailable", "misconfigured"] | None = None
    text: str | None = None
    advice: Text = ""  # What a person can do about the ending `misconfigured`.
    usd: str | None = None
    input_tokens: tuple[str, ...] = ()
    cached_tokens: tuple[str, ...] = ()  # The part of the input that the cached price covers.
    cache_write_tokens: tuple[str, ...] = ()  # Another part of it, with a price of its own.
    output_tokens: tuple[str, ...] = ()
    totals: bool = False  # The amounts replace those of earlier lines, and don't add to them.


class Preset(Section):
    command: Annotated[Text, StringConstraints(min_length=1)]
    arguments: Text = ""  # Added to the end of the command, as shell words.
    program: str | None = None  # Found on PATH, and shown in the sandbox.
    keys: tuple[VariableName, ...] = ()  # Variables that hold a model key; one must be set.
    inherit: tuple[VariableName, ...] = ()
    variables: dict[VariableName, Text] = {}
    model: Text | None = None
    models: dict[Stage, Text] = {}
    prices: dict[str, Price] = {}
    output: tuple[Rule, ...] = ()
    relay: Literal["anthropic", "openai", "none"] = "none"  # The API by which it calls its model.


class Agent(Preset):
    name: str

    @property
    def reports_cost(self) -> bool:
        return bool(self.prices) or any(rule.usd for rule in self.output)

    def model_for(self, stage: str) -> str | None:
        return next((model for name, model in self.models.items() if name == stage), self.model)

    def price_for(self, stage: str, replying_model: str = "") -> Price | None:
        """By the model that replied, or the stage's, or the default. The first match counts."""
        for model in filter(None, (replying_model, self.model_for(stage), "default")):
            for pattern, price in self.prices.items():
                if model == pattern or fnmatchcase(model, pattern):
                    return price
        return None
