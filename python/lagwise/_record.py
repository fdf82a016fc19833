"""Frozen objects. Their fields are all their state, which is what pickling and saving keep."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from numpy import ndarray

from lagwise._core import runtime

T = TypeVar("T")

if TYPE_CHECKING:
    from functools import cached_property as cached

    from typing_extensions import dataclass_transform
else:

    def dataclass_transform(**_):
        """Do nothing: only type checkers read this."""
        return lambda decorator: decorator

    class cached(runtime.Cached):
        """A property that is computed on first use. An array that it returns becomes read-only."""

        def __init__(self, compute: Callable) -> None:
            self.__doc__ = compute.__doc__


__all__ = ["Record", "cached", "record"]


class Record:
    """The base of every ``@record`` class. Array fields become read-only."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    #: Takes every field, in order. It is also ``__init__``, unless the class has its own.
    _set_fields: ClassVar[runtime.Initializer]

    def __post_init__(self) -> None:
        # A call with every field by position does this natively, so it is no hook for subclasses.
        for value in self.__dict__.values():
            if type(value) is ndarray:
                value.setflags(write=False)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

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
    own_init = "__init__" in vars(cls)
    frozen: Any = dataclass(frozen=True, eq=False, repr=False, init=not own_init)(cls)
    frozen._set_fields = runtime.Initializer([field.name for field in fields(frozen)], frozen.__init__)
    if not own_init:
        frozen.__init__ = vars(frozen)["_set_fields"]
    return savable(cls)
