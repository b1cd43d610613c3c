"""Whatever a release offered to programs is still there. The lists beside this never change."""

import inspect
import re
from importlib import import_module
from pathlib import Path
from typing import get_args

import pytest

from tests.released import interface

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::DeprecationWarning")]

PINNED = [line for f in Path(__file__).parent.glob("*.txt") for line in f.read_text().splitlines()]
POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


def test_what_was_released_is_still_offered(project):
    offered = interface.outside_python(project)
    assert len(PINNED) > 2000
    assert [fact for fact in PINNED if fact not in offered and not holds_in_python(fact)] == []


def holds_in_python(fact):
    found = re.fullmatch(r"(python|choice) ([\w.]+):(\w+)(?:\.(\w+))? ?(.*)", fact)
    if not found:
        return False
    kind, module, name, member, rest = found.groups()
    try:
        value = getattr(import_module(module), name)
    except (ImportError, AttributeError):
        return False
    if kind == "choice":
        return rest in get_args(value)
    if member and member not in (*dir(value), *interface.members(value)):
        return False
    return not rest or takes_every_call(getattr(value, member) if member else value, rest)


def takes_every_call(function, released):
    old = inspect.signature(eval(f"lambda {released[1:-1]}: None")).parameters
    new = interface.signature_of(function).parameters
    old_order, new_order = ([n for n in each if each[n].kind in POSITIONAL] for each in (old, new))
    added = [new[name] for name in new.keys() - old.keys()]
    return (
        new_order[: len(old_order)] == old_order
        and all(name in new and is_as_lenient(new[name], old[name]) for name in old)
        and all(p.default is not p.empty or p.kind.name.startswith("VAR_") for p in added)
    )


def is_as_lenient(new, old):
    same_default = old.default in (old.empty, interface.shown_default(new.default))
    return new.kind == old.kind and same_default


@pytest.mark.parametrize(
    ("now", "holds"),
    [
        (lambda a, b=1, *, c=2: None, True),
        (lambda a=0, b=1, d=3, *, c=2, e=4: None, True),
        (lambda a, renamed=1, *, c=2: None, False),
        (lambda a, b=9, *, c=2: None, False),
        (lambda a, d=3, b=1, *, c=2: None, False),
        (lambda a, b=1: None, False),
        (lambda a, b=1, *, c=2, needed: None, False),
    ],
)
def test_a_signature_may_only_gain_optional_parameters(now, holds):
    assert takes_every_call(now, "(a, b=1, *, c=2)") == holds
