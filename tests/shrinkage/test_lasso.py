import pickle
from itertools import pairwise

import lagwise as lw
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose


def series(seed, n, k, persistence=0.6):
    ar = persistence * np.roll(np.eye(k), 1, axis=0)
    return lw.Process(ar=[ar], noise_cov=0.7 * np.eye(k) + 0.3).simulate(n, seed=seed)


def design(y, lags):
    """The complete rows of the lags and of the targets."""
    x = np.hstack([y[lags - lag : len(y) - lag] for lag in range(1, lags + 1)])
    complete = ~np.isnan(np.hstack([x, y[lags:]])).any(axis=1)
    return x[complete], y[lags:][complete]


def standardized(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def assert_is_minimum(fit, y):
    """The subgradient conditions, which only the minimum of a convex problem meets."""
    x, targets = design(y, fit.lags)
    weights = np.hstack(fit.ar) * x.std(axis=0) / targets.std(axis=0)[:, None]
    errors = standardized(targets) - standardized(x) @ weights.T
    l1, l2 = fit.penalty * fit.l1_ratio, fit.penalty * (1 - fit.l1_ratio)
    slopes = errors.T @ standardized(x) / len(x) - l2 * weights
    expected = np.where(weights == 0, slopes.clip(-l1, l1), l1 * np.sign(weights))
    assert fit.converged
    assert_allclose(slopes, expected, atol=1e-10 + 1e-7 * fit.penalty, rtol=0)
    assert_allclose(fit.const, targets.mean(axis=0) - np.hstack(fit.ar) @ x.mean(axis=0), atol=1e-8)


@given(
    st.integers(14, 120),
    st.integers(1, 25),
    st.integers(1, 4),
    st.sampled_from([1, 0.5, 0.02, 0]),
    st.sampled_from(["auto", 0.3, 1e-2, 1e-6]),
    st.sampled_from([0.6, 1]),
)
def test_the_fit_is_the_minimum(n, k, lags, l1_ratio, penalty, persistence):
    y = series(n, n, k, persistence)
    assert_is_minimum(lw.fit_lasso_var(y, lags, penalty=penalty, l1_ratio=l1_ratio), y)


def test_smooth_trending_levels_reach_the_minimum():
    y = series(0, 300, 8).cumsum(axis=0).cumsum(axis=0)
    fit = lw.fit_lasso_var(y, 6)
    assert_is_minimum(fit, y)
    assert (fit.resid.std(axis=0) < 0.5 * np.diff(y, axis=0).std(axis=0)).all()


@pytest.mark.parametrize("n", [33, 400])
def test_validation_predicts_later_rows_from_earlier_ones(n):
    y = series(1, n, 6)
    y[20, 1] = np.nan
    fit, (x, targets) = lw.fit_lasso_var(y, 3, l1_ratio=0), design(y, 3)
    x, targets, edges = standardized(x), standardized(targets), len(x) * np.arange(5, 11) // 10

    def error(penalty):
        errors = []
        for start, stop in pairwise(edges):
            a, b = x - x[:start].mean(axis=0), targets - targets[:start].mean(axis=0)
            ridge = np.linalg.solve(
                a[:start].T @ a[:start] + start * penalty * np.eye(18), a[:start].T @ b[:start]
            )
            errors.append((b - a @ ridge)[start:stop])
        return np.exp(np.log(np.mean(np.vstack(errors) ** 2, axis=0)).mean())

    assert_allclose(fit.validation_errors, [error(penalty) for penalty in fit.penalties], rtol=1e-8)
    assert fit.penalty == fit.penalties[fit.validation_errors.argmin()]


@pytest.mark.parametrize("l1_ratio", [1, 0.3, 0])
def test_units_and_levels_do_not_matter(l1_ratio):
    y, units = series(2, 60, 4), np.array([1e-90, 1, 1e5, 1e90])
    fit, other = (lw.fit_lasso_var(data, 20, l1_ratio=l1_ratio) for data in (y, (y + 1e4) * units))
    assert other.penalty == pytest.approx(fit.penalty)
    assert_allclose(other.ar * units / units[:, None], fit.ar, atol=1e-7)
    assert_allclose(other.forecast(3).upper / units - 1e4, fit.forecast(3).upper, atol=1e-6)


def test_no_penalty_is_least_squares():
    y = series(3, 80, 3)
    fit, plain = lw.fit_lasso_var(y, 2, penalty=0), lw.fit_var(y, 2)
    for name in ("params", "noise_cov", "resid", "npar"):
        assert_allclose(getattr(fit, name), getattr(plain, name), atol=1e-9)
    assert fit.param_names == plain.param_names


def test_trials_are_series_with_gaps_between_them():
    trials = [series(seed, 30 + seed, 3) for seed in range(4)]
    joined = np.vstack([np.vstack([trial, np.full((1, 3), np.nan)]) for trial in trials])
    assert_allclose(lw.fit_lasso_var(lw.Trials(trials), 2).ar, lw.fit_lasso_var(joined, 2).ar, atol=1e-8)


def test_more_series_than_rows_still_have_responses():
    fit = lw.fit_lasso_var(series(4, 30, 50), 1)
    assert np.isfinite(fit.irf(2).values).all()
    assert np.isfinite(fit.loglik)


def test_threads_change_nothing():
    y = series(5, 100, 30)
    with lw.threads(1):
        alone = lw.fit_lasso_var(y, 3)
    with lw.threads(3):
        assert np.array_equal(lw.fit_lasso_var(y, 3).ar, alone.ar)


def test_append_save_and_reports(tmp_path):
    y = series(6, 90, 3)
    fit = lw.fit_lasso_var(y[:70], 2)
    assert_allclose(fit.append(y[70:], refit=True).ar, lw.fit_lasso_var(y, 2).ar)
    assert_allclose(fit.append(y[70:]).forecast(1).mean[0], fit.const + fit.ar[0] @ y[-1] + fit.ar[1] @ y[-2])
    fit.save(tmp_path / "fit")
    for copy in (lw.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))):
        assert str(copy.summary()) == str(fit.summary())
    assert str(fit.summary()).startswith("Lasso VAR(2)")
    assert len(fit.to_frame()) == 21
    assert fit.plot_validation().get_xscale() == "log"
    with pytest.raises(AttributeError, match="fit_bvar"):
        _ = fit.pvalues
    with pytest.raises(ValueError, match="fit_bvar"):
        fit.irf(3, draws=10)


@pytest.mark.parametrize("fit", [lw.fit_lasso_var, lw.fit_bvar])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda y: y[:4], "too few rows"),
        (lambda y: np.c_[y, np.ones(40)], "is constant"),
        (lambda y: np.c_[y, 2 * y[:, 0]], "linear combination"),
        (lambda y: np.c_[y, np.full(40, np.nan)], "no observed values"),
        (lambda y: np.r_[y, [[np.inf, 0]]], "infinite"),
        (lambda y: 1e200 * y, "rescale"),
    ],
)
def test_bad_data_is_named(fit, spoil, message):
    with pytest.raises(lw.DataError, match=message):
        fit(spoil(series(7, 40, 2)), 2)


@pytest.mark.parametrize("options", [{"penalty": -1}, {"penalty": "cv"}, {"l1_ratio": 1.5}, {"lags": 0}])
def test_bad_arguments_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        lw.fit_lasso_var(series(8, 40, 2), **{"lags": 1} | options)
