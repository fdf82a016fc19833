"""What follows from a VAR's coefficients, however they were estimated."""

from typing import TYPE_CHECKING

import numpy as np

from lagwise import _checks
from lagwise._core import runtime
from lagwise._core import var as core
from lagwise._input import Data
from lagwise._record import cached
from lagwise._results.forecast import Forecast
from lagwise._types import Array, DataLike, Factor, Flags, Seed, Shaped
from lagwise.process import Process
from lagwise.var.sample import Sample


class Autoregression:
    """Coefficients by name, residuals, forecasts and simulation, for any model that is a VAR in levels."""

    if TYPE_CHECKING:
        # What the model supplies, each as a field or a property.
        @property
        def sample(self) -> Sample:
            """The data and the model's form."""

        @property
        def coefficients(self) -> Array:
            """A row for each equation, in the order of the sample's layout."""

        @property
        def error_cov(self) -> Array:
            """The noise covariance, with its ``k`` axes."""

    def _estimation(self) -> tuple[Factor, Flags | None]:
        """Give what a forecast with `parameter_uncertainty` needs."""
        raise ValueError("this model has no parameter_uncertainty; leave it out, or use fit_var or fit_bvar")

    @property
    def data(self) -> Data:
        """The series, as they were read."""
        return self.sample.data

    @property
    def lags(self) -> int:
        """The order."""
        return self.sample.layout.lags

    @cached
    def ar(self) -> Array:
        """The lag matrices, ``[lag - 1, effect, cause]``."""
        ar: Array = self.data.shaped(self.sample.layout.ar(self.coefficients), 2)
        return ar

    @cached
    def const(self) -> Shaped:
        """Each equation's constant."""
        return self.data.shaped(self.coefficients[:, 0])

    @cached
    def slope(self) -> Shaped:
        """Each equation's coefficient on time; 0 unless the trend is "ct"."""
        has_slope = self.sample.layout.trend == "ct"
        return self.data.shaped(self.coefficients[:, 1] if has_slope else np.zeros(self.data.k))

    @cached
    def exog_coef(self) -> Array:
        """The regressors' coefficients, ``(exog lags, k, m)``."""
        return self._exog_stack(self.coefficients)

    def _exog_stack(self, table: Array) -> Array:
        stack = self.sample.layout.exog(table)
        return stack[:, 0] if self.data.univariate else stack

    @cached
    def noise_cov(self) -> Shaped:
        """The noise covariance."""
        return self.data.shaped(self.error_cov, 2)

    @cached
    def process(self) -> Process:
        """The model without its slope and regressors."""
        return Process._of(core.process(self.sample.layout, self.coefficients, self.error_cov), self.data)

    @cached
    def _errors(self) -> Array:
        return self.sample.errors(self.coefficients)

    @property
    def _start_up(self) -> int:
        return self.sample.layout.memory

    def forecast(
        self, steps: int, *, exog: DataLike = None, level: float = 0.95, parameter_uncertainty: bool = False
    ) -> Forecast:
        """Forecast the `steps` rows after the data's last. Values in incomplete last rows are used.

        Parameters
        ----------
        steps : int
        exog : array or frame, optional
            The regressors' future rows. Named columns are matched by name.
        level : float
        parameter_uncertainty : bool
            Add the variance due to estimating the coefficients: Luetkepohl's ``Omega(h) / nobs``,
            or with regressors or a mask the delta-method variance at this origin.

        Examples
        --------
        >>> lw.fit_var(lw.datasets.lung_deaths(), 2).forecast(2).mean.round()
        array([[1421.,  541.],
               [1377.,  534.]])
        """
        steps, level = _checks.count("steps", steps, 1), _checks.fraction("level", level)
        estimation = (
            self._estimation() if _checks.flag("parameter_uncertainty", parameter_uncertainty) else None
        )
        sample, model = self.sample, (self.coefficients, self.error_cov)
        mean, stderr = core.forecast(
            sample.layout, sample.tables_ahead(steps, exog), model, steps, estimation
        )
        if sample.data.univariate:
            mean, stderr = mean[:, 0], stderr[:, 0]
        return Forecast(mean, stderr, level, sample.data)

    def simulate(self, steps: int, *, paths: int, exog: DataLike = None, seed: Seed = None) -> Array:
        """Draw future paths with Gaussian noise, ``(paths, steps, k)``.

        Examples
        --------
        >>> lw.fit_var(lw.datasets.lung_deaths(), 2).simulate(12, paths=500, seed=0).shape
        (500, 12, 2)
        """
        plan = (_checks.count("steps", steps, 1), _checks.count("paths", paths, 1), _checks.seed(seed))
        runtime.check_size("the paths", [*plan[:2], self.data.k])
        tables, model = self.sample.tables_ahead(plan[0], exog), (self.coefficients, self.error_cov)
        values: Array = self.data.shaped(core.simulate(self.sample.layout, tables, model, plan))
        return values
