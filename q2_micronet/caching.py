"""A cached property that threads do not queue for."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class cached_property(Generic[Value]):
    """Before Python 3.12, the standard one holds a lock that all instances share, so replicates on
    two threads take turns."""

    def __init__(self, function: Callable[[Any], Value]) -> None:
        self._function, self.__doc__ = function, function.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        value = vars(instance)[self._function.__name__] = self._function(instance)
        return value
