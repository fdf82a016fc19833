"""From a fit to its posterior."""

import warnings

from lagwise import _checks
from lagwise._errors import ConvergenceWarning
from lagwise._results.fit import Fit
from lagwise._types import Seed
from lagwise.arima import ARIMAFit
from lagwise.bayes.arima import sample_arima
from lagwise.bayes.result import SHORTEST_CHAIN, Plan, Posterior
from lagwise.bayes.var import sample_var
from lagwise.bayes.varma import sample_varma
from lagwise.var import VARFit
from lagwise.varma import VARMAFit


def posterior(fit: Fit, draws: int = 4000, chains: int = 4, seed: Seed = None) -> Posterior:
    """Draw from the posterior of an ARIMA, VAR or VARMA fit. This is what ``fit.posterior()`` calls.

    Parameters
    ----------
    fit : Fit
    draws : int
        The total over all chains.
    chains : int
    seed : int, Generator or None

    Examples
    --------
    >>> from lagwise.bayes import posterior
    >>> posterior(lw.fit_var(lw.datasets.lung_deaths(), 1), 1000, seed=0).draws.shape
    (4, 250, 9)
    """
    chains = _checks.count("chains", chains, 1)
    length = _checks.count("draws", draws, SHORTEST_CHAIN * chains) // chains
    result = _sample(fit, Plan(chains, length, _checks.seed(seed)))
    if not result.converged:
        warnings.warn(result._mixing_note(), ConvergenceWarning, stacklevel=3)
    return result


def _sample(fit: Fit, plan: Plan) -> Posterior:
    if isinstance(fit, VARFit):
        return sample_var(fit, plan)
    if isinstance(fit, ARIMAFit):
        return sample_arima(fit, plan)
    if isinstance(fit, VARMAFit):
        return sample_varma(fit, plan)
    raise TypeError(
        f"a {type(fit).__name__} has no posterior; the fits of fit_arima, fit_var and fit_varma have one, "
        "and fit_bvar gives one for wide data"
    )
