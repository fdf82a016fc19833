import lagwise as lw
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats


def series(seed, n, k):
    return lw.Process(ar=[0.6 * np.eye(k)], noise_cov=0.7 * np.eye(k) + 0.3).simulate(n, seed=seed) + 3


def textbook(y, lags, tightness, decay, own):
    """The posterior means and the evidence from the normal equations, with a wide prior on the constant."""
    k, wide = y.shape[1], 1e10
    x = np.hstack([np.ones((len(y) - lags, 1))] + [y[lags - lag : -lag] for lag in range(1, lags + 1)])
    targets, order = y[lags:], min(lags, max(len(x) // 4, 1))
    own_lags = [x[:, [0, *range(1 + j, 1 + order * k, k)]] for j in range(k)]
    squares = [np.linalg.lstsq(a, b, rcond=None)[1][0] for a, b in zip(own_lags, targets.T, strict=True)]
    noise = np.array(squares) / (len(x) - order - 1)
    variances = np.r_[wide, tightness**2 / np.outer(np.arange(1, lags + 1) ** (2.0 * decay), noise).ravel()]
    prior = own * np.eye(len(variances), k, -1)
    precision = x.T @ x + np.diag(1 / variances)
    mean = np.linalg.solve(precision, x.T @ targets + prior / variances[:, None])
    errors, moves = targets - x @ mean, mean - prior
    scale = np.diag(noise) + errors.T @ errors + moves.T @ (moves / variances[:, None])

    # Bayes' rule at any one point gives the evidence. The constant's prior density is taken as 1.
    df = k + 1 + len(x)
    cov = scale / (df - k - 1)
    at_mean = 0.5 * (k * np.linalg.slogdet(precision)[1] - len(mean) * np.linalg.slogdet(2 * np.pi * cov)[1])
    evidence = (
        stats.multivariate_normal(cov=cov).logpdf(errors).sum()
        + stats.multivariate_normal(cov=cov).logpdf(moves[1:] / variances[1:, None] ** 0.5).sum()
        - 0.5 * k * np.log(variances[1:]).sum()
        + stats.invwishart(k + 2, np.diag(noise)).logpdf(cov)
        - stats.invwishart(df, scale).logpdf(cov)
        - at_mean
    )
    return mean, cov, evidence


@given(
    st.integers(12, 80),
    st.integers(1, 14),
    st.integers(1, 4),
    st.floats(0.01, 3),
    st.floats(0, 2),
    st.floats(0, 1),
)
def test_the_posterior_is_the_textbook_one(n, k, lags, tightness, decay, own):
    y = series(n, n, k)
    posterior = lw.fit_bvar(y, lags, tightness=tightness, decay=decay, own_lag_mean=own)
    mean, cov, evidence = textbook(y, lags, tightness, decay, own)
    assert_allclose(posterior.coefficients, mean.T, atol=1e-6)
    assert_allclose(posterior.noise_cov, cov, atol=1e-7)
    assert posterior.log_marginal_likelihood == pytest.approx(evidence, abs=1e-5)


@pytest.mark.parametrize(("n", "k", "lags"), [(200, 3, 2), (40, 30, 3), (25, 40, 1), (100, 1, 4)])
def test_automatic_tightness_is_the_maximum(n, k, lags):
    y = series(0, n, k)
    best = lw.fit_bvar(y, lags)
    for tightness in best.tightness * np.array([0.01, 0.99, 1.01, 100]):
        assert (
            lw.fit_bvar(y, lags, tightness=tightness).log_marginal_likelihood < best.log_marginal_likelihood
        )


def test_bands_do_not_collapse_on_data_that_looks_like_the_prior():
    y = np.random.default_rng(0).standard_normal((60, 3))[:, 0]
    chosen, tight = lw.fit_bvar(y, 3, seed=0), lw.fit_bvar(y, 3, tightness=1e-4)
    assert 0 < tight.log_marginal_likelihood - chosen.log_marginal_likelihood < 1
    assert chosen.std[1] > 0.5 * lw.fit_var(y, 3).stderr[1]


def test_units_and_levels_do_not_matter():
    y, units = series(1, 50, 3), np.array([1e-90, 1, 1e90])
    first, second = lw.fit_bvar(y, 3, seed=0), lw.fit_bvar((y + 1e5) * units, 3, seed=0)
    assert second.tightness == pytest.approx(first.tightness, rel=1e-3)
    assert_allclose(second.forecast(4).upper / units - 1e5, first.forecast(4).upper, atol=1e-3)
    assert_allclose(second.irf(4).lower / units[:, None], first.irf(4).lower, atol=1e-3)
    assert_allclose(second.std[-1] / 1e180, first.std[-1], rtol=1e-3)


def test_each_series_gets_its_own_prior_mean():
    noise = np.random.default_rng(2).standard_normal((200, 2))
    frame = pd.DataFrame({"level": noise[:, 0].cumsum(), "growth": noise[:, 1]})
    for own in ("auto", [1, 0], {"level": 1}):
        assert lw.fit_bvar(frame, 2, own_lag_mean=own).own_lag_mean.tolist() == [1, 0]


def test_it_saves_and_reports(tmp_path):
    posterior = lw.fit_bvar(series(3, 50, 2), 2, draws=101)
    posterior.save(tmp_path / "bvar")
    copy = lw.load(tmp_path / "bvar")
    assert np.array_equal(copy.draws, posterior.draws)
    assert copy.draws.shape == (1, 101, 13)
    assert "Tightness" in str(copy.summary())


@pytest.mark.parametrize(
    "options",
    [{"tightness": 0}, {"tightness": "ml"}, {"decay": -1}, {"own_lag_mean": [1, 1, 1]}, {"draws": 1}],
)
def test_bad_arguments_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        lw.fit_bvar(series(4, 40, 2), 1, **options)


def test_a_labelled_own_lag_mean_is_matched_by_name():
    y = pd.DataFrame(series(0, 80, 3), columns=["a", "b", "c"])
    means = pd.Series({"c": 1, "b": 0, "a": 0.5})
    assert_allclose(lw.fit_bvar(y, 1, own_lag_mean=means).own_lag_mean, [0.5, 0, 1])
    with pytest.raises(ValueError, match="no column 'C'"):
        lw.fit_bvar(y, 1, own_lag_mean=means.rename({"c": "C"}))
