"""Vector autoregressions."""

import lagwise as lw
import numpy as np
import pandas as pd
import polars as pl
import tsecon
from harness import Contest, Peer, close, job
from scipy import linalg


def series(n, k):
    ar = 0.5 * np.eye(k) + 0.2 * np.eye(k, k=1)
    return lw.Process(ar=[ar], const=1, noise_cov=0.7 * np.eye(k) + 0.3).simulate(n, seed=0)


def lagged_design(y, lags):
    """A constant, the lags, and then the series."""
    n, k = y.shape
    design = np.empty((n - lags, 1 + k * (lags + 1)))
    design[:, 0] = 1
    for slot, lag in enumerate([*range(1, lags + 1), 0]):
        design[:, 1 + slot * k : 1 + (slot + 1) * k] = y[lags - lag : n - lag]
    return design


def normal_equations(y, lags):
    """The coefficients, the inverse Gram matrix, each equation's squared error, and its degrees of freedom."""
    design, m = lagged_design(y, lags), 1 + y.shape[1] * lags
    gram = design.T @ design
    inverse = np.linalg.inv(gram[:m, :m])
    coefficients = inverse @ gram[:m, m:]
    return coefficients, inverse, np.diag(gram[m:, m:] - gram[m:, :m] @ coefficients), len(design) - m


def fit_contest(y, lags, wrap=np.asarray):
    data = wrap(y)

    def ours():
        fit = lw.fit_var(data, lags)
        return fit.params, fit.stderr

    def by_numpy():
        coefficients, inverse, squares, df = normal_equations(np.asarray(data, float), lags)
        return coefficients.T.ravel(), np.sqrt(np.outer(squares / df, np.diag(inverse))).ravel()

    def same_coefficients(ours, theirs):
        close()(ours[0], np.transpose(theirs["params"]).ravel())

    peers = {"NumPy": by_numpy}
    if y.size * lags < 1e6:
        peers["tsecon"] = Peer(lambda: tsecon.var_fit(y, lags), check=same_coefficients)
    return Contest(ours, peers, close(1e-6))


def dated(y):
    return pd.DataFrame(y, pd.date_range("2000", periods=len(y), freq="min")).copy()


job("VAR with standard errors, small", "125 x 3, 2 lags")(lambda: fit_contest(series(125, 3), 2))
job("VAR, long", "1,000,000 x 5, 8 lags", ratio=10, max_megabytes=45)(
    lambda: fit_contest(series(1_000_000, 5), 8)
)
job("VAR, wide", "20,000 x 100, 6 lags", ratio=3)(lambda: fit_contest(series(20_000, 100), 6))
job("VAR, long, from pandas", "700,000 x 7, 5 lags")(lambda: fit_contest(series(700_000, 7), 5, dated))
job("VAR, long, from polars", "700,000 x 7, 5 lags")(lambda: fit_contest(series(700_000, 7), 5, pl.DataFrame))


@job("VAR, very wide", "10,000 x 500, 4 lags", max_megabytes=1000)
def very_wide():
    return fit_contest(np.random.default_rng(0).standard_normal((10_000, 500)), 4)


@job("VAR, trending levels", "300,000 x 4, 12 lags")
def trending():
    y = series(300_000, 4).cumsum(axis=0)

    def by_qr():  # normal equations keep few digits here
        factor = linalg.qr(lagged_design(y - y.mean(axis=0), 12), mode="raw", overwrite_a=True)[1]
        return linalg.solve_triangular(factor[:49, :49], factor[:49, 49:])[1:5].T

    return Contest(lambda: lw.fit_var(y, 12).ar[0], {"NumPy QR": by_qr})


@job("VAR order selection", "100,000 x 10, up to 20 lags", ratio=10)
def order_selection():
    y = series(100_000, 10)

    def by_numpy():
        design = lagged_design(y, 20)
        tail, n = np.linalg.cholesky(design.T @ design)[-10:], len(design)
        log_dets = [
            np.linalg.slogdet(rest @ rest.T / n)[1] for rest in (tail[:, 1 + 10 * p :] for p in range(21))
        ]
        return n * (np.array(log_dets) + 10 * np.log(2 * np.pi * np.e)) + 2 * (100 * np.arange(21) + 65)

    return Contest(lambda: lw.select_order(y, 20).aic, {"NumPy": by_numpy})


@job("Bootstrap responses", "300 x 6, 4 lags, 1,000 draws", ratio=5)
def bootstrap():
    y = series(300, 6)
    peers = {
        "tsecon": lambda: tsecon.var_irf_bands(y, 4, 10, method="bootstrap", alpha=0.05, n_boot=1000)["upper"]
    }
    return Contest(lambda: lw.fit_var(y, 4).irf(10, draws=1000, seed=0).upper, peers, close(0.08))
