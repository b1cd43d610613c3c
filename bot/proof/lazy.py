"""A property that is worked out once."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Value = TypeVar("_Value")


class lazy(Generic[_Value]):
    """Like `functools.cached_property`, without its lock.

    Before Python 3.12 all instances share that lock, so one proof would stall all others.
    """

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute = compute

    def __get__(self, instance: object, _owner: type) -> _Value:
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
