"""The JSON that agents answer with. It steers a run, but never stands in for the gate."""

from typing import Literal, TypeVar

from pydantic import BaseModel, ValidationError

from bot.agents.outcome import AgentOutcome
from bot.journal.values import Chunk
from bot.run.attempts import AttemptFailure
from bot.run.plan import PlanError, make_chunks


class Step(BaseModel):
    title: str
    brief: str = ""


class Planned(BaseModel):
    chunks: list[Step]


class Executed(BaseModel):
    already_done: bool = False
    reason: str = ""


class Reviewed(BaseModel):
    verdict: Literal["approve", "revise"]
    feedback: str = ""
    remaining: list[Step] | None = None


class Ruling(BaseModel):
    key: str
    verdict: Literal["reapplied", "superseded"]
    reason: str = ""


class Adjudicated(BaseModel):
    hunks: list[Ruling]


_Answer = TypeVar("_Answer", bound=BaseModel)


def read_answer(outcome: AgentOutcome, shape: type[_Answer]) -> _Answer | AttemptFailure:
    if outcome.ending != "ok":
        return AttemptFailure.of_agent(outcome)
    if not outcome.answer:
        return AttemptFailure("The agent wrote no answer to $GANTRY_ANSWER.", outcome.tail)
    try:
        return shape.model_validate_json(outcome.answer)
    except ValidationError as error:
        problem = error.errors()[0]
        location = ".".join(map(str, problem["loc"])) or "the whole"
        return AttemptFailure(f"The agent's answer can't be used ({location}: {problem['msg']}).")


def as_chunks(steps: list[Step]) -> tuple[Chunk, ...] | AttemptFailure:
    try:
        return make_chunks((step.title, step.brief) for step in steps)
    except PlanError as error:
        return AttemptFailure(f"The agent's plan can't be used. {error}")
