"""Tables that go with another: regressors, their future values, and rows that arrive later.

Columns are matched by name and rows by date wherever both sides have them, and else by position.
"""

from typing import Any

import numpy as np

from lagwise._errors import DataError
from lagwise._input.calendar import TimeAxis
from lagwise._input.containers import Contents, unpack
from lagwise._input.data import Data, Recording, arrange, place, read
from lagwise._input.dates import Dates
from lagwise._types import Array, DataLike, Flags, Names, Positions


def tables(data: Data, exog: Data | None, rows: int | None = None) -> tuple[Array, Array | None]:
    """Give what the core reads: the series and its regressors, whole or their first `rows`."""
    return data.values[:rows], None if exog is None else exog.values[:rows]


def match_columns(new: Data, known: Data, role: str) -> Array:
    """Give the values of `new` with the columns of `known`."""
    if new.labelled and known.labelled and new.names != known.names and not (new.univariate and known.k == 1):
        absent = [name for name in known.names if name not in new.names]
        if absent:
            raise ValueError(
                f"{role} has no column {absent[0]!r}; it has {list(new.names)} and needs {list(known.names)}"
            )
        return np.ascontiguousarray(new.values[:, [new.names.index(name) for name in known.names]])
    if new.k != known.k:
        raise ValueError(f"{role} has {new.k} columns, and needs {known.k}: {list(known.names)}")
    return new.values


def same_columns(new: Data, known: Data, role: str) -> Array:
    """Do as `match_columns` for a table that is the equal of `known`, so that it may lose no column."""
    if new.k != known.k:
        raise ValueError(f"{role} has the columns {list(new.names)}, and the first has {list(known.names)}")
    return new.values if new.k == 1 else match_columns(new, known, role)


def match_names(data: Data, names: Names, role: str) -> Data:
    """Put the columns in a model's order: by name if the data has those names, and else as they are."""
    if data.names != names and set(data.names) == set(names):
        return data._replace(values=match_columns(data, data._replace(names=names), role), names=names)
    if data.k != len(names):
        raise ValueError(f"{role} has {data.k} columns, and the model has {len(names)} series")
    misplaced = (own != name and own in names for own, name in zip(data.names, names, strict=True))
    if data.labelled and any(misplaced):
        raise ValueError(
            f"{role} has the columns {list(data.names)}, which match the model's {list(names)} neither by "
            "name nor by position; rename or reorder them"
        )
    return data


def read_beside(source: DataLike, data: Data, role: str = "x", *, own: bool = True) -> Data:
    """Read a table that has a row for each of `data`'s, and give it the same rows. `own` is as in `read`."""
    if type(source) is Data and source.n == data.n:
        return source
    if isinstance(source, Recording):
        if (source.data.n, source.data.trial_starts) != (data.n, data.trial_starts):
            raise DataError(f"{_argument(role)} must have the same trials as the series, of the same lengths")
        names = (
            source.data.names if source.data.labelled else tuple(f"{role}{j}" for j in range(source.data.k))
        )
        return source.data._replace(names=names)
    if type(source) is np.ndarray and source.size:
        other, dates = read(source, role, own=own), None
    else:
        contents = unpack(source, role)
        other, dates = arrange(contents._replace(dates=None), _argument(role), own=own), contents.dates
    if own:
        other.require_finite()
    if dates is not None and data.time is not None:
        values = _by_date(other.values, dates.like(data.time.style), data.time, data.n, role)
    else:
        expected = data.n if data.placement is None else len(data.placement)
        if other.n != expected:
            raise DataError(
                f"{_argument(role)} has {other.n} rows and the series has {expected}; give a row for each"
            )
        values = other.values if data.placement is None else place([other.values], data.placement, data.n)
    if values is other.values and not data.trial_starts:
        return other
    if own:
        values.setflags(write=False)
    return other._replace(values=values, trial_starts=data.trial_starts)


def _by_date(values: Array, dates: Dates, time: TimeAxis, n: int, role: str) -> Array:
    """Put dated rows in their places among the first `n` of an axis."""
    if len(values) == n and (dates.stamps == time.at(np.arange(n))).all():
        return values
    rows, found = _find(dates, time, np.arange(n))
    if not found.any():
        raise DataError(f"{_argument(role)} has none of the series' dates; give both the same dates")
    return place([values[found]], rows[found], n)


def _argument(role: str) -> str:
    return "exog" if role == "x" else role


def _find(dates: Dates, time: TimeAxis, among: Positions) -> tuple[Positions, Flags]:
    """Give each date's place among some rows of an axis, and whether it is there."""
    dates = dates.like(time.style)
    dates.order()
    wanted, stamps = dates.stamps, time.at(among)
    if time.is_monthly:
        # The day may wander, as the last trading day does. The month decides, if it is enough.
        months = time.style.to_clock(wanted).astype("M8[M]")
        if len(np.unique(months)) == len(months):
            wanted, stamps = months, time.style.to_clock(stamps).astype("M8[M]")
    rows = np.minimum(np.searchsorted(stamps, wanted), len(stamps) - 1)
    return rows, stamps[rows] == wanted


def _as_rows(source: DataLike, known: Data, role: str) -> Contents:
    """Open a table that may be a single row: a number, or one value for each of several columns."""
    contents = unpack([source] if np.isscalar(source) else source, role)
    if contents.univariate and known.k > 1 and len(contents.parts[0]) == known.k and contents.dates is None:
        shared = set(source.index).intersection(known.names) if hasattr(source, "iloc") else set()
        if len(shared) == known.k or any(isinstance(name, str) for name in shared):
            return unpack(source.to_frame().T.infer_objects(), role)
        return unpack(contents.parts[0].T, role)
    return contents


def read_future(source: DataLike, exog: Data | None, data: Data, steps: int) -> Array | None:
    """Read the regressors of the `steps` rows after `data`, if the model has any."""
    if source is None or exog is None:
        if source is not exog:
            raise _one_sided(exog, f"their {steps} future rows")
        return None
    contents = _as_rows(source, exog, "x")
    future = arrange(contents._replace(dates=None), "exog")
    values = match_columns(future, exog, "exog")
    if contents.dates is not None:
        values = _by_future_date(values, contents.dates, data, steps)
    if len(values) != steps:
        raise ValueError(f"exog has {len(values)} rows; give the {steps} future rows, and no others")
    if not np.isfinite(values).all():
        step, column = np.argwhere(~np.isfinite(values))[0]
        raise DataError(
            f"column {exog.names[column]!r} of exog has no finite value at step {step + 1}; fill it in"
        )
    return values


def _by_future_date(values: Array, dates: Dates, data: Data, steps: int) -> Array:
    time, ahead = data.time, np.arange(data.n, data.n + steps)
    if time is None:
        order = dates.order()
        return values if order is None else values[order]
    rows, found = _find(dates, time, ahead)
    if found.sum() == steps:
        return place([values[found]], rows[found], steps)
    if time.rule == "rows":
        # Holidays cannot be foreseen, so the regressors' own dates say which rows come next.
        stamps = dates.like(time.style).stamps
        later = np.flatnonzero(stamps > time.at(ahead[:1] - 1))
        if len(later) >= steps:
            return values[later[np.argsort(stamps[later])[:steps]]]
    absent = time.style.text(time.at(np.delete(ahead, rows[found]))[0])
    raise DataError(f"exog has no row for {absent}; give it the {steps} dates that follow the data")


def _one_sided(exog: Data | None, what: str) -> ValueError:
    """Give the error for regressors that only the model has, or only the call."""
    if exog is None:
        return ValueError("the model has no regressors; leave exog out")
    return ValueError(f"the model has the regressors {list(exog.names)}; pass {what} as exog")


def extend(data: Data, exog: Data | None, y_new: DataLike, exog_new: DataLike) -> tuple[Data, Data | None]:
    """Give the series and its regressors with new rows after the last. New `Trials` stay separate."""
    if (exog_new is None) != (exog is None):
        raise _one_sided(exog, "their new rows")
    if isinstance(y_new, Recording):
        new, dates = read(y_new), None
        starts = (*data.trial_starts, data.n, *(data.n + start for start in new.trial_starts))
        data = data._replace(time=None, trial_starts=starts)
    else:
        contents = _as_rows(y_new, data, "y")
        dates = None if data.time is None or contents.dates is None else contents.dates.like(data.time.style)
        new = arrange(contents if dates is None else contents._replace(dates=None), "y_new")
    new.require_finite()
    longer, rows = _lengthen(data, match_columns(new, data, "y_new"), dates)
    if exog is None:
        return longer, None
    if dates is not None and longer.time is not None:
        new = longer.rows(data.n)._replace(placement=rows)
    source = exog_new if isinstance(exog_new, Recording) else _as_rows(exog_new, exog, "x")
    values = np.concatenate([exog.values, match_columns(read_beside(source, new), exog, "exog")])
    values.setflags(write=False)
    return longer, exog._replace(values=values, trial_starts=longer.trial_starts)


def require_later(dates: Dates, last: Any) -> None:
    """Refuse new rows that do not all come after the stamp `last`."""
    first, text = dates.stamps.min(), dates.style.text
    if first <= last:
        raise DataError(f"the new rows start at {text(first)}, and must come after {text(last)}")


def _lengthen(data: Data, values: Array, dates: Dates | None) -> tuple[Data, Positions | None]:
    """Add rows. If they have dates, also give the place of each among the added rows."""
    time, rows = data.time, None
    if time is not None and dates is not None:
        order = dates.order()
        require_later(dates, time.at(np.array([data.n - 1]))[0])
        if time.rule == "rows":
            rows = None if order is None else np.argsort(order)
            time = time._replace(
                known=np.concatenate([time.at(np.arange(-time.skipped, data.n)), np.sort(dates.stamps)])
            )
        else:
            rows = time.rows_of(dates.stamps, data.n) - data.n
    if rows is not None:
        values = place([values], rows)
    values = np.concatenate([data.values, values])
    values.setflags(write=False)
    return data._replace(values=values, time=time, placement=None), rows
