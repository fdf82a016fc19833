import lagwise as lw
import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import var_sample
from statsmodels.stats import diagnostic, stattools
from statsmodels.tsa.api import VAR

Y = var_sample(0, 300)


def test_column_tests_match_statsmodels():
    for ours, peer in [
        (
            lw.ljung_box(Y, 7, model_df=2),
            lambda y: diagnostic.acorr_ljungbox(y, [7], model_df=2).to_numpy()[0],
        ),
        (lw.jarque_bera(Y), lambda y: stattools.jarque_bera(y)[:2]),
        (lw.arch_lm(Y, 3), lambda y: diagnostic.het_arch(y - y.mean(), 3)[:2]),
    ]:
        assert_allclose(np.c_[ours.statistic, ours.pvalue], [peer(column) for column in Y.T], rtol=1e-8)


def test_a_vars_checks_match_statsmodels():
    checks, peer = lw.fit_var(Y, 2).diagnose(9), VAR(Y).fit(2)
    for ours, theirs in [
        (checks.whiteness, peer.test_whiteness(9, adjusted=True)),
        (checks.normality, peer.test_normality()),
    ]:
        assert_allclose(
            [ours.statistic, ours.pvalue, ours.df], [theirs.test_statistic, theirs.pvalue, theirs.df]
        )


def test_far_tails_keep_their_digits():
    test = lw.portmanteau(Y, 2)
    exact = mpmath.gammainc(test.df / 2, test.statistic / 2, regularized=True)
    assert exact < 1e-40
    assert test.pvalue == pytest.approx(float(exact), rel=1e-9, abs=0)


@pytest.mark.parametrize("form", ["gaps", "trials"])
def test_whiteness_keeps_its_size_with_gaps_and_trials(form):
    rng, pvalues = np.random.default_rng(0), []
    for _ in range(400):
        noise = rng.standard_normal((300, 2))
        y = (
            lw.Trials(noise.reshape(30, 10, 2))
            if form == "trials"
            else np.where(rng.random((300, 1)) < 0.3, np.nan, noise)
        )
        pvalues.append([lw.ljung_box(y, 6).pvalue[0], lw.portmanteau(y, 6).pvalue])
    assert_allclose(np.mean(np.array(pvalues) < 0.1, axis=0), 0.1, atol=0.04)


def test_too_few_lags_for_the_model_are_refused():
    with pytest.raises(ValueError, match="at least 3 lags"):
        lw.fit_var(Y, 2).diagnose(2)
