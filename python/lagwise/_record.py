"""Frozen objects. Their fields are all their state, which is what pickling and saving keep."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

T = TypeVar("T")

if TYPE_CHECKING:
    from functools import cached_property as cached

    from typing_extensions import dataclass_transform
else:

    def dataclass_transform(**_):
        """Do nothing: only type checkers read this."""
        return lambda decorator: decorator

    class cached:
        """A property that is computed on first use. An array that it returns becomes read-only."""

        def __init__(self, compute: Callable) -> None:
            self.compute, self.__doc__ = compute, compute.__doc__

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            value = instance.__dict__[self.compute.__name__] = self.compute(instance)
            if type(value) is np.ndarray:
                value.setflags(write=False)
            return value


__all__ = ["Record", "cached", "record"]


class Record:
    """The base of every ``@record`` class. Array fields become read-only."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __post_init__(self) -> None:
        for value in self.__dict__.values():
            if type(value) is np.ndarray:
                value.setflags(write=False)

    def __getstate__(self) -> dict[str, Any]:
        return {name: self.__dict__[name] for name in self.__dataclass_fields__}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        Record.__post_init__(self)


#: The classes that a saved file may hold, by name.
KINDS: dict[str, type] = {}


def savable(cls: type[T]) -> type[T]:
    """Let a record or a named tuple be saved. Its name and its fields become part of the file format."""
    KINDS[cls.__name__] = cls
    return cls


@dataclass_transform(frozen_default=True, eq_default=False)
def record(cls: type[T]) -> type[T]:
    """Make a subclass of `Record` a frozen, savable dataclass."""
    return savable(dataclass(frozen=True, eq=False, repr=False, init="__init__" not in vars(cls))(cls))
