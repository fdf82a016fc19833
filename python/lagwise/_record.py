"""Frozen objects. Their fields are all their state, which is what pickling and saving keep."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from numpy import ndarray

T = TypeVar("T")
#: Unbound and positional, it takes a third of the time.
set_writeable: Callable[[Any, bool], None] = ndarray.setflags  # type: ignore[assignment]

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
            if type(value) is ndarray:
                set_writeable(value, False)
            return value


__all__ = ["Record", "cached", "record"]


class Record:
    """The base of every ``@record`` class. Array fields become read-only."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __post_init__(self) -> None:
        for value in self.__dict__.values():
            if type(value) is ndarray:
                set_writeable(value, False)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: self.__dict__[field.name] for field in fields(self)}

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
    if not own_init:
        frozen.__init__ = _with_shortcut(frozen.__init__, tuple(field.name for field in fields(frozen)))
    return savable(cls)


def _with_shortcut(init: Callable[..., None], names: tuple[str, ...]) -> Callable[..., None]:
    """Set a full list of fields at once. A frozen dataclass sets each in turn, which small fits would notice."""

    @wraps(init)
    def quick_init(self: Record, *values: Any, **named: Any) -> None:
        if named or len(values) != len(names):
            return init(self, *values, **named)
        self.__dict__.update(zip(names, values))  # noqa: B905
        return self.__post_init__()

    return quick_init
