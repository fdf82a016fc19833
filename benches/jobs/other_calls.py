"""The smaller public calls, each beside its fastest peer or plain NumPy, on odd shapes and options."""

import tempfile
from pathlib import Path

import lagwise as lw
import numpy as np
import tsecon
from harness import Contest, close, job
from jobs.var import fit_contest, lagged_design, series
from scipy import linalg, signal
from statsmodels.tsa.api import VAR
from statsmodels.tsa.arima_process import arma_acovf


def at_sizes(name, *sizes):
    """Register a job for each size. The function takes the size's numbers."""

    def register(setup):
        for size in sizes:
            job(name, " x ".join(f"{number:,}" for number in size))(lambda size=size: setup(*size))

    return register


def no_check(ours, theirs):
    """For random draws, whose law the tests check."""


@at_sizes("ACF", (300,), (700_000,))
def acf(n):
    y = series(n, 1)[:, 0].copy()

    def by_dots():
        z = y - y.mean()
        return np.array([z[h:] @ z[: n - h] for h in range(25)]) / (z @ z)

    return Contest(lambda: lw.acf(y, 24), {"tsecon": lambda: tsecon.acf(y, 24)["acf"], "NumPy": by_dots})


@at_sizes("CCF", (300,), (300_000,))
def ccf(n):
    x, y = series(n, 2).T.copy()

    def by_dots():
        a, b = (x - x.mean()) / x.std(), (y - y.mean()) / y.std()
        return (
            np.array([a[max(h, 0) : n + min(h, 0)] @ b[max(-h, 0) : n - max(h, 0)] for h in range(-24, 25)])
            / n
        )

    return Contest(lambda: lw.ccf(x, y, 24).values, {"NumPy": by_dots})


@at_sizes("Partial correlation", (300, 5), (300_000, 5))
def partial_corr(n, k):
    y = series(n, k)

    def by_inverse():
        precision = np.linalg.inv(np.cov(y.T))
        return -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])

    first, second, given = y[:, 0].copy(), y[:, 1].copy(), y[:, 2:].copy()
    return Contest(lambda: lw.partial_corr(first, second, given=given), {"NumPy": by_inverse})


@at_sizes("Levinson-Durbin", (20,), (2000,))
def levinson(order):
    acov = lw.Process([0.9], [0.9]).acovf(order)
    return Contest(
        lambda: lw.levinson_durbin(acov).ar, {"SciPy": lambda: linalg.solve_toeplitz(acov[:-1], acov[1:])}
    )


@at_sizes("Ljung-Box", (300,), (700_000,))
def ljung_box(n):
    y = series(n, 1)[:, 0].copy()
    return Contest(
        lambda: lw.ljung_box(y, 20).statistic, {"tsecon": lambda: tsecon.ljung_box(y, 20)["lb_stat"][-1]}
    )


@at_sizes("Jarque-Bera", (300,), (700_000,))
def jarque_bera(n):
    y = series(n, 1)[:, 0].copy()
    return Contest(
        lambda: lw.jarque_bera(y).statistic, {"tsecon": lambda: tsecon.jarque_bera(y)["statistic"]}
    )


@at_sizes("ARCH LM", (300,), (200_000,))
def arch_lm(n):
    y = lw.Process().simulate(n, seed=0)
    y -= y.mean()
    return Contest(lambda: lw.arch_lm(y, 6).statistic, {"tsecon": lambda: tsecon.arch_lm(y, 6)["statistic"]})


@at_sizes("Simulate an ARMA(2,1)", (300,), (2_000_000,))
def simulate(n):
    process, rng = lw.Process([0.5, 0.2], [0.4]), np.random.default_rng(0)
    peers = {"SciPy": lambda: signal.lfilter([1, 0.4], [1, -0.5, -0.2], rng.standard_normal(n))}
    return Contest(lambda: process.simulate(n, seed=0), peers, no_check)


@at_sizes("Theoretical ACF of an ARMA(2,1)", (40,))
def theoretical(nlags):
    peers = {"statsmodels": lambda: arma_acovf([1, -0.5, -0.2], [1, 0.4], nlags + 1)}
    return Contest(lambda: lw.Process([0.5, 0.2], [0.4]).acovf(nlags), peers)


@at_sizes("Spectrum of a VAR(3), frequencies x series", (500, 1), (500, 3), (500, 33))
def spectrum(count, k):
    process, freqs = lw.fit_var(series(2000, k), 3).process, np.linspace(0, 0.5, count)

    def by_numpy():
        lags = np.exp(-2j * np.pi * np.outer(freqs, [1, 2, 3])) @ process.ar.reshape(3, -1)
        transfer = np.linalg.inv(np.eye(k) - lags.reshape(count, k, k))
        return transfer @ process.noise_cov @ transfer.conj().swapaxes(1, 2)

    return Contest(lambda: process.spectrum(freqs), {"NumPy": by_numpy})


FORMS = {
    "Fortran order": np.asfortranarray,
    "float32": lambda y: y.astype(np.float32),
    "a strided view": lambda y: np.repeat(y, 2, axis=1)[:, ::2],
}
for form, wrap in FORMS.items():
    job(f"VAR from {form}", "123,457 x 13, 3 lags")(
        lambda wrap=wrap: fit_contest(series(123_457, 13), 3, wrap)
    )


@at_sizes("VAR with 1% of rows missing, 4 lags", (200_000, 7))
def gaps(n, k):
    y = series(n, k)
    y[np.random.default_rng(0).integers(0, n, n // 100)] = np.nan

    def by_numpy():
        design = lagged_design(y, 4)
        design = design[~np.isnan(design).any(axis=1)]
        gram = design.T @ design
        return np.linalg.solve(gram[:-k, :-k], gram[:-k, -k:]).T.ravel()

    return Contest(lambda: lw.fit_var(y, 4).params, {"NumPy": by_numpy})


@at_sizes("VAR with a mask, 4 lags", (300, 5), (20_000, 41))
def masked(n, k):
    y, mask = series(n, k), np.random.default_rng(0).random((4, k, k)) < 0.5

    def by_numpy():
        design, ar = lagged_design(y, 4), np.zeros((k, 1 + 4 * k))
        gram = design.T @ design
        for i, free in enumerate(np.c_[np.ones(k, bool), np.hstack(mask)]):
            kept = np.flatnonzero(free)
            ar[i, kept] = np.linalg.inv(gram[np.ix_(kept, kept)]) @ gram[kept, i - k]
        return ar.ravel()

    return Contest(lambda: lw.fit_var(y, 4, mask=mask).params, {"NumPy": by_numpy})


@at_sizes("VAR and its residuals, 4 lags", (300, 3), (300_000, 7))
def residuals(n, k):
    y = series(n, k)

    def by_numpy():
        design = lagged_design(y, 4)
        gram = design.T @ design
        return design[:, -k:] - design[:, :-k] @ np.linalg.solve(gram[:-k, :-k], gram[:-k, -k:])

    return Contest(lambda: lw.fit_var(y, 4).resid, {"NumPy": by_numpy})


@at_sizes("VAR(2) and its forecast, rows x series x steps", (200, 3, 8), (2000, 21, 500))
def forecast(n, k, steps):
    y = series(n, k)
    peers = {"tsecon": lambda: tsecon.var_forecast(y, 2, steps)["upper"]}
    return Contest(lambda: lw.fit_var(y, 2).forecast(steps).upper, peers)


@at_sizes("VAR(2) and its responses, rows x series x steps", (200, 3, 20), (2000, 21, 200))
def responses(n, k, steps):
    y = series(n, k)
    return Contest(
        lambda: lw.fit_var(y, 2).irf(steps).values, {"tsecon": lambda: tsecon.var_irf(y, 2, steps)}
    )


@at_sizes("VAR(3) and its summary", (200, 3), (2000, 21))
def summary(n, k):
    y = series(n, k)
    peers = {"statsmodels": lambda: str(VAR(y).fit(3).summary())}
    return Contest(lambda: str(lw.fit_var(y, 3).summary()), peers, no_check)


@at_sizes("VAR(3) and its checks", (200, 3), (100_000, 7))
def diagnose(n, k):
    y = series(n, k)
    peers = {"statsmodels": lambda: VAR(y).fit(3).test_whiteness(10, adjusted=True).test_statistic}
    return Contest(lambda: lw.fit_var(y, 3).diagnose(10).whiteness.statistic, peers)


@at_sizes("Load a VAR(3)", (200, 3), (500_000, 7))
def load(n, k):
    y, folder = series(n, k), tempfile.TemporaryDirectory()
    fit = lw.fit_var(y, 3)
    fit.save(Path(folder.name, "fit"))
    np.savez(
        Path(folder.name, "fit.npz"),
        y=y,
        ar=fit.ar,
        noise_cov=fit.noise_cov,
        const=fit.const,
        stderr=fit.stderr,
    )
    peers = {"NumPy": lambda: dict(np.load(Path(folder.name, "fit.npz")))["ar"]}
    return Contest(lambda: lw.load(Path(folder.name, "fit")).ar, peers, close(0))
