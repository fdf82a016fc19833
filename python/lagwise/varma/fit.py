"""A fitted VARMA model."""

import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lagwise import _checks
from lagwise._core import runtime
from lagwise._core import varma as core
from lagwise._errors import ConvergenceWarning
from lagwise._input import Data, extend, read_future
from lagwise._progress import Progress
from lagwise._record import cached, record, savable
from lagwise._results.fit import Fit, Responding, noise_table
from lagwise._results.forecast import Forecast
from lagwise._results.summary import Table
from lagwise._results.tables import make_frame
from lagwise._types import Array, BandPlan, DataLike, Flags, Frame, Names, ProcessParts, Request, Seed, Shaped
from lagwise.process import Process
from lagwise.varma.form import AR, MA, SEASONAL_AR, SEASONAL_MA, VARMAForm
from lagwise.varma.matrices import Matrices

_CANCELLING = (
    "The AR and MA factors may cancel, so the coefficients are not identified and have no standard "
    "errors. Forecasts and responses still hold. "
)
_FLAT = "The likelihood does not curve down in every direction here, so there are no standard errors."
_AR_ON_CIRCLE = "An AR root is at the unit circle, where standard errors do not hold; difference the series."
_MA_ON_CIRCLE = (
    "An MA root lies on the unit circle, where the standard errors of the MA terms are only a rough "
    "guide. A series may have been differenced once too often."
)


@savable
class VARMAEstimates(NamedTuple):
    """What the search found."""

    units: Array  #: the centre and the scale of each series and regressor
    point: Array  #: the core's parameters, in those units
    coefficients: Array  #: the form's table
    parts: ProcessParts
    converged: bool
    identified: bool
    on_circle: tuple[bool, bool]  #: whether the AR side, and the MA side, has a root on the unit circle
    rows: int  #: how many of the data's rows it saw


class _Uncertainty(NamedTuple):
    axes: Array  #: rows of independent errors of the point
    coefficient_axes: Array  #: the same for the table, with NaN for what the data does not determine
    lag_stderr: Array  #: of the process's AR matrices, then its MA matrices
    curved: bool


@record
class VARMAFit(Matrices, Responding, Fit):
    """A vector ARMA model, fitted by maximum likelihood. It has everything in `Fit`.

    Attributes
    ----------
    order, seasonal_order, kronecker : tuple or None
    ar, ma, ar_stderr, ma_stderr : ndarray
        ``[lag - 1, effect, cause]``, in reduced form and with any seasonal factors multiplied out.
    regular_ar, regular_ma, seasonal_ar, seasonal_ma : ndarray
        The factors as they were estimated.
    const, const_stderr : ndarray
    exog_coef, exog_stderr : ndarray
        ``(1, k, m)``, as for a VAR with regressors at lag 0.
    noise_cov : ndarray
        The maximum-likelihood value.
    identified : bool
        False if the data cannot rule out that AR and MA factors cancel. The standard errors of the
        constant and the lags are then NaN.

    Examples
    --------
    >>> lw.fit_varma(np.log(lw.datasets.lung_deaths()), (0, 1))
    <VARMA(0,1) of 2 series: 72 observations, log-likelihood 109.69>
    """

    data: Data
    exog: Data | None
    form: VARMAForm
    kronecker: tuple[int, ...] | None
    estimates: VARMAEstimates
    loglik: float
    nobs: int
    candidates: tuple[tuple[int, int, float, float], ...] = ()

    @property
    def order(self) -> tuple[int, ...]:
        """``(p, q)``."""
        return self.form.orders[:2]

    @property
    def seasonal_order(self) -> tuple[int, ...] | None:
        """``(P, Q, s)``, or ``None``."""
        return None if self.form.period == 1 else (*self.form.orders[2:], self.form.period)

    @property
    def converged(self) -> bool:
        """Whether the search reached a maximum."""
        return self.estimates.converged

    @property
    def identified(self) -> bool:
        """Whether the data rules out that AR and MA factors cancel."""
        return self.estimates.identified

    @property
    def search(self) -> Frame | None:
        """The orders that `auto_varma` tried, best first; ``None`` for any other fit."""
        if not self.candidates:
            return None
        columns = map(np.array, zip(*self.candidates, strict=True))
        return make_frame(dict(zip(("p", "q", "loglik", "bic"), columns, strict=True)), self.data.library)

    @cached
    def process(self) -> Process:
        """The model without its regressors."""
        return Process._of(self.estimates.parts, self.data)

    def _factor(self, factor: int) -> Array:
        stack: Array = self.data.shaped(self.form.stack(self.estimates.coefficients, factor).copy(), 2)
        return stack

    @cached
    def regular_ar(self) -> Array:
        """The AR factor in ``B``."""
        return self._factor(AR)

    @cached
    def regular_ma(self) -> Array:
        """The MA factor in ``B``."""
        return self._factor(MA)

    @cached
    def seasonal_ar(self) -> Array:
        """The AR factor in ``B^s``."""
        return self._factor(SEASONAL_AR)

    @cached
    def seasonal_ma(self) -> Array:
        """The MA factor in ``B^s``."""
        return self._factor(SEASONAL_MA)

    def _exog_stack(self, table: Array) -> Array:
        stack = table[None, :, 1 : self.form.first_lag][: int(self.exog is not None)].copy()
        return stack[:, 0] if self.data.univariate else stack

    @cached
    def exog_coef(self) -> Array:
        """The regressors' coefficients."""
        return self._exog_stack(self.estimates.coefficients)

    @cached
    def _listed(self) -> Flags:
        """The cells of the table that `params` holds. The echelon form's own zeros are no terms."""
        listed = self.form.mask.copy()
        listed[:, 1:] |= not self.form.echelon
        return listed

    @cached
    def params(self) -> Array:
        """All coefficients, equation by equation."""
        return self.estimates.coefficients[self._listed]

    @cached
    def _terms(self) -> list[list[str]]:
        terms = self.form.terms(self.names, () if self.exog is None else self.exog.names)
        return [[terms[column] for column in np.flatnonzero(row)] for row in self._listed]

    @cached
    def param_names(self) -> tuple[str, ...]:
        """The names of `params`, as ``effect:term``. ``e(x).L2`` is the noise of ``x`` two rows before."""
        if self.data.univariate:
            return tuple(self._terms[0])
        return tuple(
            f"{name}:{term}" for name, row in zip(self.names, self._terms, strict=True) for term in row
        )

    @property
    def npar(self) -> int:
        """The number of free parameters, the noise covariance's included."""
        return int(self.form.mask.sum()) + self.data.k * (self.data.k + 1) // 2

    def _state(self, rows: int | None = None) -> Any:
        """Give the fit as the core takes it, with the first `rows` of its data."""
        return self.form, tables(self.data, self.exog, rows), self.estimates.units, self.estimates.point

    @cached
    def _uncertainty(self) -> _Uncertainty:
        with Progress("Finding standard errors") as report:
            axes, coefficient_axes, lag_stderr, curved = core.uncertainty(
                self._state(self.estimates.rows), report
            )
        if not (curved and self.identified):
            unknown = self.form.mask.copy()
            unknown[:, 1 : self.form.first_lag] &= not curved
            coefficient_axes[:, unknown.ravel()] = lag_stderr[lag_stderr > 0] = np.nan
        return _Uncertainty(axes, coefficient_axes, lag_stderr, curved)

    @cached
    def _table_stderr(self) -> Array:
        stderr: Array = np.linalg.norm(self._uncertainty.coefficient_axes, axis=0)
        return stderr.reshape(self.form.mask.shape)

    @cached
    def stderr(self) -> Array:
        """The standard errors of `params`, from the observed information."""
        return self._table_stderr[self._listed]

    def cov_params(self) -> Array:
        """Give the covariance of `params`."""
        axes = self._uncertainty.coefficient_axes[:, self._listed.ravel()]
        return axes.T @ axes

    @cached
    def ar_stderr(self) -> Array:
        """The standard errors of `ar`."""
        stderr: Array = self.data.shaped(self._uncertainty.lag_stderr[: len(self.ar)], 2)
        return stderr

    @cached
    def ma_stderr(self) -> Array:
        """The standard errors of `ma`."""
        stderr: Array = self.data.shaped(self._uncertainty.lag_stderr[len(self.ar) :], 2)
        return stderr

    @cached
    def const_stderr(self) -> Shaped:
        """The standard errors of `const`."""
        return self.data.shaped(self._table_stderr[:, 0])

    @cached
    def exog_stderr(self) -> Array:
        """The standard errors of `exog_coef`."""
        return self._exog_stack(self._table_stderr)

    @cached
    def _both_errors(self) -> tuple[Array, Array]:
        return core.errors(self._state())

    @property
    def _errors(self) -> Array:
        return self._both_errors[0]

    @property
    def _checked_errors(self) -> Array:
        return self._both_errors[1]

    @property
    def _start_up(self) -> int:
        return max(self.form.degrees) if self.form.conditional else 0

    @property
    def _lag_terms(self) -> int:
        return int(self.form.mask[:, self.form.first_lag :].sum())

    @property
    def _season(self) -> int:
        return super()._season if self.seasonal_order is None else self.form.period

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
            Add the delta-method variance due to estimating the coefficients.

        Examples
        --------
        >>> lw.fit_varma(np.log(lw.datasets.lung_deaths()), (0, 1)).forecast(3).mean.shape
        (3, 2)
        """
        steps, level = _checks.count("steps", steps, 1), _checks.fraction("level", level)
        runtime.check_size("the forecast", [steps, self.data.k, len(self.estimates.point)])
        future = read_future(exog, self.exog, self.data, steps)
        axes = (
            self._uncertainty.axes if _checks.flag("parameter_uncertainty", parameter_uncertainty) else None
        )
        mean, stderr = core.forecast(self._state(), steps, future, axes)
        return Forecast(self.data.shaped(mean), self.data.shaped(stderr), level, self.data)

    def simulate(self, steps: int, *, paths: int, exog: DataLike = None, seed: Seed = None) -> Array:
        """Draw future paths with Gaussian noise, ``(paths, steps, k)``.

        Examples
        --------
        >>> lw.fit_varma(np.log(lw.datasets.lung_deaths()), (0, 1)).simulate(12, paths=500, seed=0).shape
        (500, 12, 2)
        """
        plan = (_checks.count("steps", steps, 1), _checks.count("paths", paths, 1), _checks.seed(seed))
        runtime.check_size("the paths", [*plan[:2], self.data.k])
        future = read_future(exog, self.exog, self.data, plan[0])
        values: Array = self.data.shaped(core.simulate(self._state(), plan, future))
        return values

    def _bands(self, request: Request, plan: BandPlan, report: Progress) -> tuple[Array, Array]:
        return core.bootstrap(self._state(self.estimates.rows), request, plan, report)

    def refine(self, threshold: float = 1.96) -> "VARMAFit":
        """Drop the weakest terms, and refit, until every t-value reaches `threshold`. The constant stays.

        Examples
        --------
        >>> truth = lw.Process(ar=[[[0.7, 0.3], [-0.4, 0.5]]], ma=[[[0.6, 0.0], [0.0, 0.7]]])
        >>> lw.fit_varma(truth.simulate(1000, seed=0), (1, 1)).refine().ma[0] != 0
        array([[ True, False],
               [False,  True]])
        """
        (estimates, loglik, nobs), mask = core.refine(
            self._state(), _checks.number("threshold", threshold, 0)
        )
        form, found = self.form._replace(mask=mask), VARMAEstimates(*estimates, self.data.n)
        return with_warnings(VARMAFit(self.data, self.exog, form, self.kronecker, found, loglik, nobs))

    def append(self, y_new: DataLike, *, exog: DataLike = None, refit: bool = False) -> "VARMAFit":
        """Give a fit that has also seen the rows that came after the data.

        Parameters
        ----------
        y_new, exog : array or frame
            The new rows alone. Named columns are matched by name, and dated rows by date.
        refit : bool
            Whether to estimate again. If not, only the residuals, `nobs`, `loglik` and the
            forecast origin change.

        Examples
        --------
        >>> deaths = lw.datasets.lung_deaths()
        >>> lw.fit_varma(deaths[:60], (0, 1)).append(deaths[60:]).nobs
        72
        """
        data, regressors = extend(self.data, self.exog, y_new, exog)
        if data.trial_starts:
            raise ValueError("a VARMA model takes one recording, not trials; pass the new rows as a table")
        if _checks.flag("refit", refit):
            return with_warnings(estimate(data, regressors, self.form, self.kronecker))
        longer = replace(self, data=data, exog=regressors)
        loglik, nobs = core.loglik(longer._state(), labels(data, regressors))
        return replace(longer, loglik=loglik, nobs=nobs)

    @property
    def _title(self) -> str:
        name, (p, q, seasonal_p, seasonal_q) = "VARMA" if self.exog is None else "VARMAX", self.form.orders
        if self.kronecker is not None:
            return f"Echelon {name}[{','.join(map(str, self.kronecker))}]"
        seasonal = f"({seasonal_p},{seasonal_q})[{self.form.period}]" if self.seasonal_order else ""
        return f"{name}({p},{q}){seasonal}"

    def _summary_facts(self) -> list[tuple[str, str]]:
        return [
            ("Likelihood", "conditional" if self.form.conditional else "exact"),
            *super()._summary_facts(),
        ]

    def _summary_tables(self) -> list[Table]:
        found, first = [], 0
        for name, terms in zip(self.names, self._terms, strict=True):
            found.append(
                self._coefficient_table(f"Equation for {name}", terms, slice(first, first + len(terms)))
            )
            first += len(terms)
        return [*found, noise_table(self.names, self.estimates.parts[3])]

    @property
    def _cancelling_note(self) -> str:
        if self.kronecker is not None:
            return _CANCELLING + "Lower an index of the echelon form, or call refine()."
        return _CANCELLING + (
            "Lower the order, call refine(), or use the echelon form: "
            "fit_varma(y, kronecker=kronecker_indices(y))."
        )

    def _summary_notes(self) -> list[str]:
        notes = {
            self._cancelling_note: not self.identified,
            _FLAT: self.identified and not self._uncertainty.curved,
            _AR_ON_CIRCLE: self.estimates.on_circle[0],
            _MA_ON_CIRCLE: self.estimates.on_circle[1],
        }
        return [*super()._summary_notes(), *(note for note, applies in notes.items() if applies)]


def tables(data: Data, exog: Data | None, rows: int | None = None) -> tuple[Array, Array | None]:
    """Give what the core reads: the first `rows` of the series and their regressors."""
    return data.values[:rows], None if exog is None else exog.values[:rows]


def labels(data: Data, exog: Data | None) -> Names:
    """Give the labels of the columns, in the order that the core numbers them."""
    return data.names if exog is None else (*data.names, *exog.names)


def estimate(data: Data, exog: Data | None, form: VARMAForm, kronecker: tuple[int, ...] | None) -> VARMAFit:
    """Fit data that has been read."""
    with Progress("Searching for the highest peak") as report:
        estimates, loglik, nobs = core.fit(form, tables(data, exog), labels(data, exog), report)
    return VARMAFit(data, exog, form, kronecker, VARMAEstimates(*estimates, data.n), loglik, nobs)


def with_warnings(fit: VARMAFit) -> VARMAFit:
    """Warn the caller of a public function about a fit that is not to be taken at face value."""
    if not fit.converged:
        message = f"the search for the {fit._title} maximum gave up; lower the order, or use the echelon form"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    if not fit.identified:
        warnings.warn(fit._cancelling_note, stacklevel=3)
    return fit
