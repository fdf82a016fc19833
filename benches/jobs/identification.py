"""Unit-root tests, the rules for differencing, and tentative orders."""

import warnings
from functools import partial

import lagwise as lw
import numpy as np
from harness import Contest, close, job


def walk(n: int) -> np.ndarray:
    return lw.Process(ar=[1.3, -0.3], ma=[0.4]).simulate(n, seed=0)


def numpy_adf(y: np.ndarray) -> float:
    """One Cholesky factor of the longest design for the search, and normal equations for the refit."""

    def factor(lags: int) -> tuple[np.ndarray, int]:
        changes = np.lib.stride_tricks.sliding_window_view(np.diff(y), lags + 1)
        design = np.column_stack(
            [np.ones(len(changes)), y[lags:-1] - y.mean(), changes[:, -2::-1][:, :lags], changes[:, -1]]
        )
        return np.linalg.cholesky(design.T @ design), len(design)

    lower, nobs = factor(int(np.ceil(12 * (len(y) / 100) ** 0.25)))
    squares = np.cumsum(lower[-1, :1:-1] ** 2)[::-1]
    lower, nobs = factor(int(np.argmin(nobs * np.log(squares) + 2 * np.arange(len(squares)))))
    weights = np.linalg.solve(lower[:-1, :-1], np.eye(len(lower) - 1)[1])
    return lower[-1, :-1] @ weights / lower[-1, -1] / np.sqrt(weights @ weights / (nobs - len(weights)))


def adf(n: int) -> Contest:
    import tsecon
    from statsmodels.tsa.stattools import adfuller

    y = walk(n)
    peers = {"tsecon": lambda: tsecon.adf(y)["statistic"], "NumPy": lambda: numpy_adf(y)}
    if n <= 5000:
        peers["statsmodels"] = lambda: adfuller(y)[0]
    return Contest(lambda: lw.adf(y).statistic, peers, close(1e-6))


def kpss(n: int) -> Contest:
    import tsecon
    from statsmodels.tsa.stattools import kpss

    def statsmodels() -> float:
        with warnings.catch_warnings(action="ignore"):
            return kpss(y)[0]

    y = walk(n)
    return Contest(
        lambda: lw.kpss(y).statistic,
        {"tsecon": lambda: tsecon.kpss(y)["statistic"], "statsmodels": statsmodels},
    )


def ndiffs(n: int) -> Contest:
    import tsecon

    y = walk(n)
    return Contest(lambda: lw.ndiffs(y), {"tsecon": lambda: tsecon.ndiffs(y)["d"]})


def nsdiffs(n: int) -> Contest:
    import tsecon

    y = walk(n) + 20 * np.sin(np.arange(n) * np.pi / 6)
    return Contest(lambda: lw.nsdiffs(y, 12), {"tsecon": lambda: tsecon.nsdiffs(y, 12)["d"]})


job("ADF with lag search", "50,000 points", ratio=100)(partial(adf, 50_000))
job("ADF, small", "250 points")(partial(adf, 250))
for name, setup in {"KPSS": kpss, "ndiffs": ndiffs, "nsdiffs": nsdiffs}.items():
    job(f"{name}, small", "250 points")(partial(setup, 250))
    job(f"{name}, long", "50,000 points")(partial(setup, 50_000))
