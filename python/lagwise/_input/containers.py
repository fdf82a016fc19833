"""Takes the numbers, labels and dates out of each kind of container, with no copy where it can."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from lagwise._errors import DataError
from lagwise._input.dates import Dates
from lagwise._types import Array, Label, Names

NUMERIC_KINDS = "fiub"
LIBRARIES = ("pandas", "polars", "pyarrow")


class Contents(NamedTuple):
    """A container's rows, in the order that it has them."""

    parts: list[Array]  #: 2-D blocks of columns, of any real dtype; perhaps the caller's own memory
    names: Names
    univariate: bool
    labelled: bool = False  #: whether the names are the caller's
    dates: Dates | None = None
    library: str = "pandas"  #: the dataframe library for results


@lru_cache(maxsize=32)
def default_names(role: str, k: int) -> Names:
    """Name the columns of an unlabelled table ``y0``, ``y1``, ..."""
    return tuple(f"{role}{j}" for j in range(k))


def unpack(source: Any, role: str) -> Contents:
    """Open any supported container. `role` is the argument's name, for labels and messages."""
    if type(source) is Contents:
        return source
    if isinstance(source, (np.ndarray, list, tuple)):
        return _from_array(source, role)
    if hasattr(type(source), "_lagwise_contents"):
        contents: Contents = source._lagwise_contents()
        return contents
    library = library_of(source)
    if library == "pandas":
        return _from_pandas(source, role) if hasattr(source, "iloc") else _from_array(source, role)
    if library is not None:
        return _from_columnar(source, role, library)
    if hasattr(source, "to_native"):  # narwhals
        return unpack(source.to_native(), role)
    # Converting a Dask object straight to an array would lose its dates, its names or its mask.
    return unpack(source.compute(), role) if hasattr(source, "dask") else _from_array(source, role)


def library_of(source: Any) -> str | None:
    """Name the dataframe library that an object comes from, without importing any."""
    return _library_of_class(source.__class__)


@lru_cache(maxsize=64)
def _library_of_class(cls: type) -> str | None:
    packages = (base.__module__.partition(".")[0] for base in cls.__mro__)
    return next((package for package in packages if package in LIBRARIES), None)


def _from_array(source: Any, role: str) -> Contents:
    try:
        array = np.asarray(source)
    except ValueError:
        raise DataError(
            f"the rows of {role} differ in length; wrap separate recordings in lw.Trials"
        ) from None
    if array.ndim == 0:
        raise _not_a_container(source, role)
    if array.ndim > 2:
        raise ValueError(f"{role} has {array.ndim} axes, not 1 or 2; wrap repeated trials in lw.Trials")
    univariate = array.ndim == 1
    names = (role,) if univariate else default_names(role, array.shape[1])
    array = array[:, None] if univariate else array
    if array.dtype.kind not in NUMERIC_KINDS and names:
        array = np.column_stack([_numbers(column, name) for column, name in zip(array.T, names, strict=True)])
    if type(source) is not np.ndarray and hasattr(source, "mask") and np.ma.is_masked(source):
        array = np.where(source.mask.reshape(array.shape), np.nan, array)
    return Contents([array], names, univariate)


def _numbers(column: Any, name: Label) -> Array:
    """Convert a column of Python objects, in which ``None`` is missing."""
    if column.dtype.kind == "c":
        raise DataError(f"column {name!r} is complex; pass its real part or its modulus")
    if column.dtype.kind == "O" and not any(isinstance(value, str | bytes) for value in column):
        try:
            return np.asarray(column, np.float64)
        except (TypeError, ValueError, OverflowError):
            pass
    raise _not_numeric(name)


def _not_a_container(source: Any, role: str) -> TypeError:
    return TypeError(f"{role} must be a list, an array, a series or a frame, not {type(source).__name__}")


def _not_numeric(name: Label) -> DataError:
    return DataError(
        f"column {name!r} does not hold numbers; convert text to numbers (pd.to_numeric), convert it to "
        "dates (pd.to_datetime) if it is the time axis, or drop it"
    )


def _label(name: Any) -> Label:
    return int(name) if isinstance(name, int | np.integer) else str(name)


def _only_date_column(candidates: list[Any]) -> Any:
    if len(candidates) > 1:
        raise DataError(f"columns {candidates} all hold dates; keep the one that is the time axis")
    return candidates[0] if candidates else None


def _from_pandas(source: Any, role: str) -> Contents:
    dates = Dates.from_pandas(source.index)
    if source.ndim == 1:
        name = role if source.name is None else _label(source.name)
        return Contents([pandas_column(source, name)], (name,), True, source.name is not None, dates)
    names = [_label(name) for name in source.columns.tolist()]
    if all(
        isinstance(dtype, np.dtype) and dtype.kind in NUMERIC_KINDS for dtype in set(source.dtypes.values)
    ):
        return Contents([source.to_numpy(np.float64)], tuple(names), False, True, dates)

    columns = [column for _, column in source.items()]
    if dates is None:
        found = {j: its for j, column in enumerate(columns) if (its := Dates.from_pandas(column)) is not None}
        if _only_date_column([names[j] for j in found]) is not None:
            position, dates = found.popitem()
            del names[position], columns[position]
    parts = [pandas_column(column, name) for column, name in zip(columns, names, strict=True)]
    # A date column and one column of values are how a frame without an index spells a series.
    return Contents(parts, tuple(names), len(names) == 1 and source.shape[1] == 2, True, dates)


def pandas_column(column: Any, name: Label) -> Array:
    """Give a pandas column as ``(n, 1)`` numbers."""
    values: Array
    if column.dtype.kind not in NUMERIC_KINDS:
        is_complex = column.dtype.kind == "c"
        values = _numbers(column.to_numpy() if is_complex else column.to_numpy(object, na_value=None), name)
    elif isinstance(column.dtype, np.dtype):
        values = column.to_numpy()
    else:
        values = column.to_numpy(np.float64, na_value=np.nan)
    return values[:, None]


def _from_columnar(source: Any, role: str, library: str) -> Contents:
    """Open a polars or pyarrow series or frame. Wrapping it in narwhals would take ten times as long."""
    require_eager(source, role)
    source = source.read_all() if hasattr(source, "read_all") else source
    if not hasattr(source, "__len__"):
        raise _not_a_container(source, role)
    if not hasattr(source, "schema"):
        name = getattr(source, "name", "")
        return Contents(
            [columnar_column(source, name or role)], (name or role,), True, bool(name), None, library
        )
    names = column_names(source)
    columns = source.get_columns() if library == "polars" else source.columns
    arrays = [_as_array(column) for column in columns]
    dated = [name for name, array in zip(names, arrays, strict=True) if array.dtype.kind == "M"]
    dates, time = None, _only_date_column(dated)
    if time is not None:
        position = names.index(time)
        dates = Dates.from_columnar(columns[position], names.pop(position), arrays.pop(position))
    parts = [_as_numbers(array, name) for array, name in zip(arrays, names, strict=True)]
    return Contents(parts, tuple(names), dates is not None and len(parts) == 1, True, dates, library)


def column_names(frame: Any) -> list[Any]:
    """List the columns of a frame of any library. A series has none."""
    return list(getattr(frame, "column_names" if library_of(frame) == "pyarrow" else "columns", ()))


def require_eager(source: Any, role: str) -> None:
    """Refuse a polars LazyFrame."""
    if hasattr(source, "collect"):
        raise TypeError(f"{role} is a lazy frame; pass {role}.collect()")


def columnar_column(column: Any, name: Label) -> Array:
    """Give a polars or pyarrow column as ``(n, 1)`` numbers."""
    return _as_numbers(_as_array(column), name)


def _as_array(column: Any) -> Any:
    """Convert a polars or pyarrow column. Decimals would become objects, so they are made floats first."""
    if library_of(column) == "polars":
        is_exact = column.dtype.is_numeric() and not column.dtype.is_float()
        return (column.cast(float) if is_exact else column).to_numpy()
    column = decoded(column)
    return np.asarray(column.cast("float64") if hasattr(column.type, "scale") else column)


def decoded(column: Any) -> Any:
    """Write out a pyarrow dictionary column. pyarrow's own conversion of one turns nulls into values."""
    return column.cast(column.type.value_type) if hasattr(column.type, "index_type") else column


def _as_numbers(array: Any, name: Label) -> Array:
    if array.ndim > 1:
        raise _not_numeric(name)
    values: Array = array if array.dtype.kind in NUMERIC_KINDS else _numbers(array, name)
    return values[:, None]
