"""Tables in the caller's dataframe library."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lagwise import _checks
from lagwise._input.dates import Dates
from lagwise._types import Frame, Label


def make_frame(columns: Mapping[Any, Any], library: str) -> Frame:
    """Build a table from arrays, lists and `Dates`."""
    module = _checks.optional_module(library, "to_frame()")
    if library == "pandas":
        return module.DataFrame(
            {name: c.style.to_pandas(c.stamps) if isinstance(c, Dates) else c for name, c in columns.items()}
        )
    import narwhals.stable.v2 as nw

    plain = {
        str(name): c.style.to_numpy(c.stamps) if isinstance(c, Dates) else c for name, c in columns.items()
    }
    frame = nw.from_dict(plain, backend=module)
    for name, column in columns.items():
        if isinstance(column, Dates) and column.style.zone is not None:
            zoned = nw.col(str(name)).dt.replace_time_zone("UTC").dt.convert_time_zone(column.style.zone)
            frame = frame.with_columns(zoned)
    return frame.to_native()


def long_frame(axes: Mapping[Any, Any], values: Mapping[str, Any], library: str) -> Frame:
    """Build a table with a row for each cell of some arrays, and a column of labels for each of their axes."""
    sizes = [len(labels.stamps if isinstance(labels, Dates) else labels) for labels in axes.values()]
    columns = {}
    for (name, labels), picks in zip(axes.items(), np.indices(sizes).reshape(len(sizes), -1), strict=True):
        columns[name] = (
            labels._replace(stamps=labels.stamps[picks]) if isinstance(labels, Dates) else take(labels, picks)
        )
    return make_frame(columns | {name: np.ravel(array) for name, array in values.items()}, library)


def take(labels: Sequence[Label] | Any, picks: Any) -> Any:
    """Pick from labels. Text stays a list of Python strings, which every library reads quickly."""
    array = np.asarray(labels)
    return array.astype(object)[picks].tolist() if array.dtype.kind == "U" else array[picks]
