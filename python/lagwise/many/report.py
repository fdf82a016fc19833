"""How a batch reports the series that failed."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from lagwise._errors import ConvergenceWarning, DataError

T = TypeVar("T")
#: A warning gives the reason for this many series, and names this many.
MOST_EXPLAINED, MOST_NAMED = 3, 50


class SeriesWarning(UserWarning):
    """Some series of a batch failed, and the rest went on. `errors` maps each one's id to its exception.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     fits = lw.fit_many({"a": lw.datasets.sunspots(), "b": [1.0]}, lw.fit_var, lags=2)
    >>> list(caught[0].message.errors)
    ['b']
    """

    __module__ = "lagwise"
    errors: Mapping[Any, Exception]


def attempt(task: Callable[[], T]) -> T | Exception:
    """Give the task's result or its exception, so that one series cannot stop the rest."""
    try:
        return task()
    except Exception as error:
        return error.with_traceback(None)


def _named(ids: list[Any]) -> str:
    more = f" and {len(ids) - MOST_NAMED} more" if len(ids) > MOST_NAMED else ""
    return ", ".join(map(repr, ids[:MOST_NAMED])) + more


def warnings_for(errors: Mapping[Any, Exception], succeeded: int, unconverged: list[Any]) -> list[Warning]:
    """Give one warning for all failures. If nothing succeeded and the data is not to blame, an argument is: raise."""
    if errors and not succeeded and not any(isinstance(error, DataError) for error in errors.values()):
        raise next(iter(errors.values()))
    found: list[Warning] = []
    if errors:
        reasons = "".join(f"\n  {id!r}: {error}" for id, error in list(errors.items())[:MOST_EXPLAINED])
        failures = SeriesWarning(
            f"{len(errors)} of {len(errors) + succeeded} series failed: {_named(list(errors))}{reasons}"
        )
        failures.errors = errors
        found.append(failures)
    if unconverged:
        found.append(
            ConvergenceWarning(
                f"the fits of {len(unconverged)} series did not converge: {_named(unconverged)}"
            )
        )
    return found


def report(errors: Mapping[Any, Exception], succeeded: int, unconverged: list[Any]) -> None:
    """Issue those warnings from the line that called the public function."""
    for warning in warnings_for(errors, succeeded, unconverged):
        warnings.warn(warning, stacklevel=3)
