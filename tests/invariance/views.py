"""A sample as some user might hold it, and the way from that user's results back to the original's."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from oracles import var_sample

STEPS = 4
REGRESSORS = 2


@cache
def sample(seed, n, k, shape="stationary", gaps=False):
    """Give ``n`` rows of ``k`` series, and regressors that go on for `STEPS` more.

    The spread is about 1,000 and the values are whole, so float32 holds them, and a new level adds no rounding.
    The mean is far from 0, which `auto_arima` would otherwise prefer to an estimate.
    """
    y = var_sample(seed, n + 1, k)
    y = y[1:] + 0.4 * y[:-1]
    x = var_sample(seed + 1, n + STEPS, REGRESSORS)
    y += 0.3 * x[:n, :1]
    if shape == "seasonal":
        y += 3 * np.array([1, -1, 0.5, 0])[np.arange(n) % 4, None]
    if shape == "integrated":
        y += np.random.default_rng(seed + 2).standard_normal((n, 1)).cumsum(axis=0)
    if shape == "volatile":
        y *= np.exp(0.5 * np.sin(np.arange(n) / 9))[:, None]
    y = np.round(500 * y) + 8000
    if gaps:
        y[[n // 3, n // 3 + 1, n // 2], [0, 0, k - 1]] = np.nan
    return y, np.round(500 * x)


@dataclass
class View:
    """The user has ``(values + level) * unit``, with the series in `order`, in the container that `wrap` makes.

    The last entries of `unit` and `level` are the regressors'. Each method takes one kind of result and gives what
    theory says that it would be for the original. One series' results may lack their series axes.
    """

    values: np.ndarray
    regressors: np.ndarray
    unit: np.ndarray = field(default_factory=lambda: np.ones(5))
    level: np.ndarray = field(default_factory=lambda: np.zeros(5))
    order: Any = (0, 1, 2)
    wrap: Any = np.asarray

    def __post_init__(self):
        n, k = self.values.shape
        self.order = [column for column in self.order if column < k]
        self._back = np.argsort(self.order)
        self._unit, self._level = self.unit[:k], self.level[:k]
        self._exog_unit = self.unit[-REGRESSORS:]
        y = ((self.values + self._level) * self._unit)[:, self.order]
        x = (self.regressors + self.level[-REGRESSORS:]) * self._exog_unit
        self.y, self.x, self.x_ahead = map(self.wrap, (y[:, 0] if k == 1 else y, x[:n], x[n:]))
        self.columns = [self.wrap(column) for column in y.T[self._back]]

    def position(self, column):
        """Where the user has one of the original's columns."""
        return int(self._back[column])

    def arranged(self, matrices):
        """Put ``[..., series, series]`` in the user's order."""
        return matrices[..., self.order, :][..., self.order]

    def each(self, values):
        """Pure numbers, ``[..., series]``."""
        return np.asarray(values, float).reshape(-1, len(self.order))[:, self._back]

    def changes(self, values):
        return self.each(values) / self._unit

    def spreads(self, values):
        return self.each(values) / np.abs(self._unit)

    def levels(self, values):
        return self.changes(values) - self._level

    def bounds(self, lower, upper):
        """The ends of intervals, which a negative unit swaps."""
        return np.sort([self.levels(lower), self.levels(upper)], axis=0)

    def pairs(self, values):
        """Pure numbers, ``[..., series, series]``."""
        k = len(self.order)
        return np.asarray(values, float).reshape(-1, k, k)[:, self._back][:, :, self._back]

    def correlations(self, values):
        return self.pairs(values) * np.sign(np.outer(self._unit, self._unit))

    def covariances(self, values):
        return self.pairs(values) / np.outer(self._unit, self._unit)

    def slopes(self, values):
        """``[..., effect, cause]``."""
        return self.pairs(values) / np.outer(self._unit, 1 / self._unit)

    def responses(self, values):
        """``[..., response, shock]``, to shocks of one standard deviation."""
        return self.pairs(values) / np.outer(self._unit, np.sign(self._unit))

    def effects(self, values):
        """``[..., series, regressor]``."""
        values = np.reshape(values, (-1, len(self.order), REGRESSORS))[:, self._back]
        return values / np.outer(self._unit, 1 / self._exog_unit)

    def loglik(self, value, counts):
        """The log density of `counts` values of each series."""
        return value + np.sum(counts * np.log(np.abs(self._unit)))
