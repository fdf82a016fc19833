"""The exact likelihood and forecasts of a process with known parameters."""

from typing import TYPE_CHECKING

from lagwise import _checks
from lagwise._core import likelihood
from lagwise._input import Data, read
from lagwise._input.related import match_names
from lagwise._results.forecast import Forecast
from lagwise._types import DataLike

if TYPE_CHECKING:
    from lagwise.process import Process


def _read_for(process: "Process", y: DataLike, own: bool) -> Data:
    data = read(y, own=own)
    if data.trial_starts:
        raise ValueError("a process takes one recording, not trials; pass each trial in turn")
    return match_names(data, process.names, "y")


def loglik(process: "Process", y: DataLike) -> float:
    """Give the exact Gaussian log-likelihood of what was observed."""
    data = _read_for(process, y, own=False)
    return likelihood.loglik(process._parts, data.values, data.names)


def forecast(process: "Process", y: DataLike, steps: int, level: float) -> Forecast:
    """Give the best linear forecasts of the rows after `y`."""
    steps, level = _checks.count("steps", steps, 1), _checks.fraction("level", level)
    data = _read_for(process, y, own=True)
    mean, stderr = likelihood.forecast(process._parts, data.values, steps, data.names)
    return Forecast(data.shaped(mean), data.shaped(stderr), level, data)
