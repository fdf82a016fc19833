"""Calling a fit function that may be the user's own."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from lagwise._errors import ConvergenceWarning
from lagwise._input import Data
from lagwise.datasets import Dataset

FitFunction = Callable[..., Any]


def call_fit(fit: FitFunction, data: Data, exog: Data | None, options: dict[str, Any]) -> Any:
    """Fit one series. The library's own functions take `Data`, and others get a container that users know."""
    if not callable(fit):
        raise TypeError(f"fit must be a function, such as lw.auto_arima, not {fit!r}")
    is_ours = getattr(fit, "__module__", "").startswith("lagwise.")
    regressors = (
        {} if exog is None else {"exog": exog if is_ours else _container(exog._replace(time=data.time))}
    )
    return fit(data if is_ours else _container(data), **regressors, **options)


def _container(data: Data) -> Any:
    """Give a pandas object for dates that came from pandas, a `Dataset` for other dates, and else an array."""
    values, stamps = data.shaped(data.values), data.stamps(0, data.n)
    if data.time is None or stamps is None:
        return values.copy()
    if not data.time.style.from_pandas:
        return Dataset(values, data.names, stamps, "", data.time.style)
    import pandas as pd

    index = data.time.style.to_pandas(stamps)
    return (
        pd.Series(values, index, name=data.names[0], copy=True)
        if data.univariate
        else pd.DataFrame(values, index, data.names, copy=True)
    )


@contextmanager
def quiet_convergence() -> Iterator[None]:
    """Hold back each fit's own warning. The caller gives one for all, from their `converged`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


def has_converged(fit: Any) -> bool:
    """Tell whether a fit converged, if it says."""
    return bool(getattr(fit, "converged", True))
