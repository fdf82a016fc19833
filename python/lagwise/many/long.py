"""A long frame, with its rows grouped by series and sorted by time."""

from typing import Any, NamedTuple

import numpy as np

from lagwise._core import runtime
from lagwise._errors import DataError
from lagwise._input.containers import Contents, library_of, narwhals_column, pandas_column
from lagwise._input.data import join
from lagwise._input.dates import Dates
from lagwise._record import savable
from lagwise._types import Array, Frame, Names, Positions


@savable
class Roles(NamedTuple):
    """Which columns of a long frame hold what."""

    id: str
    time: str
    values: Names
    univariate: bool
    exog: Names = ()


class Long(NamedTuple):
    """Series ``i`` has the rows from ``edges[i]`` to ``edges[i + 1]``."""

    ids: list[Any]
    edges: Positions
    dates: Dates
    values: Array | None
    exog: Array | None
    roles: Roles
    library: str

    def rows_of(self, index: int) -> tuple[Contents | None, Contents | None]:
        """Give one series and its regressors, with their dates as they are."""
        rows, roles = slice(self.edges[index], self.edges[index + 1]), self.roles
        dates = self.dates._replace(stamps=self.dates.stamps[rows])
        return (
            None
            if self.values is None
            else Contents([self.values[rows]], roles.values, roles.univariate, True, dates),
            None if self.exog is None else Contents([self.exog[rows]], roles.exog, False, True, dates),
        )


def is_long(data: Any, id: str) -> bool:
    """Tell a frame that has the id column."""
    library = library_of(data)
    if library == "pandas" and id in getattr(getattr(data, "index", None), "names", ()):
        return True
    return library is not None and id in getattr(data, "column_names", getattr(data, "columns", ()))


def read_long(frame: Frame, roles: Roles) -> Long:
    """Group a frame's rows. The ids come out sorted."""
    library = library_of(frame) or "pandas"
    if library != "pandas":
        import narwhals as nw

        frame = nw.from_native(frame)
        if isinstance(frame, nw.LazyFrame):
            raise TypeError("the frame is lazy; pass frame.collect()")
    else:
        columns = getattr(frame, "columns", ())
        levels = [
            name for name in (roles.id, roles.time) if name in frame.index.names and name not in columns
        ]
        frame = frame.reset_index(levels) if levels else frame
    for name in (roles.time, *roles.values, *roles.exog):
        if name not in frame.columns:
            raise ValueError(
                f"the frame has no column {name!r}; say which of {list(frame.columns)} are id, time and value"
            )
    if not len(frame):
        raise DataError("the frame has no rows")
    read_keys, read_column = (
        (_pandas_keys, pandas_column) if library == "pandas" else (_narwhals_keys, narwhals_column)
    )
    ids, groups, dates = read_keys(frame[roles.id], frame[roles.time])
    groups, ticks = np.ascontiguousarray(groups, np.int64), np.ascontiguousarray(dates.stamps.view(np.int64))
    order = runtime.group_order(groups, ticks, len(ids))

    def table(names: Names) -> Array | None:
        if not names:
            return None
        values = join([read_column(frame[name], name) for name in names], own=order is None)
        return values if order is None else values.take(order, axis=0)

    edges = np.concatenate([[0], np.bincount(groups, minlength=len(ids)).cumsum()])
    dates = dates if order is None else dates._replace(stamps=dates.stamps[order])
    return Long(ids, edges, dates, table(roles.values), table(roles.exog), roles, library)


def _pandas_keys(id: Any, time: Any) -> tuple[list[Any], Positions, Dates]:
    groups, ids = id.factorize(sort=True)
    if groups.min() < 0:
        raise _no_id(id.name)
    numbered = time.dtype.kind in "iu" and not time.hasnans
    dates = Dates.from_numbers(time.to_numpy(), time.name) if numbered else Dates.from_pandas(time)
    if dates is None:
        raise _no_time(time.name)
    return ids.tolist(), groups, dates


def _narwhals_keys(id: Any, time: Any) -> tuple[list[Any], Positions, Dates]:
    import narwhals as nw

    if id.null_count():
        raise _no_id(id.name)
    id = id.cast(nw.String) if id.dtype in (nw.Categorical, nw.Enum) else id
    ids = id.unique().sort().to_list()
    groups = id.replace_strict(ids, list(range(len(ids))), return_dtype=nw.Int64).to_numpy()
    if time.dtype in (nw.Date, nw.Datetime):
        return ids, groups, Dates.from_narwhals(time)
    if not time.dtype.is_integer() or time.null_count():
        raise _no_time(time.name)
    return ids, groups, Dates.from_numbers(time.to_numpy(), time.name)


def _no_id(name: str) -> DataError:
    return DataError(
        f"column {name!r} has missing values, so some rows belong to no series; fill or drop them"
    )


def _no_time(name: str) -> DataError:
    return DataError(f"column {name!r} must hold dates or whole numbers; convert text with pd.to_datetime")
