import lagwise as lw
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

FREQS = (np.arange(200) + 0.5) / 400


def random_process(seed, k, p, q):
    rng = np.random.default_rng(seed)
    ar, ma = (rng.uniform(-0.8, 0.8, (order, k, k)) / (k * max(order, 1)) for order in (p, q))
    root = rng.uniform(-1, 1, (k, k)) + 3 * np.eye(k)
    return lw.Process(ar, ma, noise_cov=root @ root.T)


processes = st.builds(
    random_process, st.integers(0, 999), st.integers(2, 4), st.integers(0, 3), st.integers(0, 2)
)


@given(processes)
def test_measures_match_a_long_autoregression_without_the_cause(process):
    k, noise, acov = len(process.names), process.noise_cov, process.acovf(80)
    powers = np.exp(-2j * np.pi * np.outer(FREQS, np.arange(200)))
    transfer = np.einsum("fl,lij->fij", powers, process.psi(199))
    in_time, by_frequency = lw.geweke(process), lw.spectral_granger(process, FREQS)
    for cause in range(k):
        rest = np.delete(np.arange(k), cause)
        reduced = lw.levinson_durbin(acov[:, rest][:, :, rest])
        assert_allclose(
            in_time[rest, cause], np.log(np.diag(reduced.sigma2) / np.diag(noise)[rest]), atol=1e-8
        )
        errors = (np.eye(k - 1) - np.einsum("fl,lij->fij", powers[:, 1:81], reduced.ar)) @ transfer[:, rest]
        own = np.abs(np.einsum("fij,ji->fi", errors, noise[:, rest])) ** 2 / np.diag(noise)[rest]
        assert_allclose(by_frequency[:, rest, cause], np.log(np.diag(reduced.sigma2) / own), atol=1e-7)


@given(processes)
def test_shares_follow_the_transfer_function(process):
    transfer = np.einsum(
        "fl,lij->fij", np.exp(-2j * np.pi * np.outer(FREQS, np.arange(200))), process.psi(199)
    )
    sent, received = np.abs(np.linalg.inv(transfer)) ** 2, np.abs(transfer) ** 2
    assert_allclose(lw.pdc(process, FREQS), sent / sent.sum(axis=1, keepdims=True), atol=1e-9)
    assert_allclose(
        lw.dtf(process, 250 * FREQS, fs=250), received / received.sum(axis=2, keepdims=True), atol=1e-9
    )


def test_units_do_not_matter():
    process, units = random_process(0, 3, 2, 0), np.array([1e12, 1e-3, 1])
    scaled = lw.Process(
        process.ar * np.outer(units, 1 / units), noise_cov=process.noise_cov * np.outer(units, units)
    )
    for measure in (lw.spectral_granger, lw.coherence, lw.new_causality):
        assert_allclose(measure(scaled, FREQS), measure(process, FREQS), atol=1e-10)


def test_new_causality_matches_a_long_simulation():
    process = random_process(1, 3, 2, 0)
    y = process.simulate(400_000, seed=0)
    parts = (y[1:-1, None] * process.ar[0] + y[:-2, None] * process.ar[1]).var(axis=0)
    expected = parts / (parts.sum(axis=1) + np.diag(process.noise_cov))[:, None]
    assert_allclose(lw.new_causality(process), expected, rtol=0.02)


def test_an_ma_root_on_the_circle_is_the_limit_of_roots_near_it():
    on, near = (lw.Process(ma=[[[-root, 0.5], [0, 0.3]]]) for root in (1, 1 - 1e-7))
    assert_allclose(lw.geweke(on), lw.geweke(near), atol=1e-5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lw.spectral_granger(lw.Process([np.eye(2)]), FREQS), "not stationary"),
        (lambda: lw.coherence(lw.Process([np.eye(2)]), FREQS), "not stationary"),
        (lambda: lw.geweke(lw.Process(ma=[2 * np.eye(2)])), "not invertible"),
        (lambda: lw.new_causality(random_process(0, 2, 1, 1)), "MA terms"),
        (lambda: lw.pdc(random_process(0, 2, 1, 0), [10, 40]), "pass fs"),
    ],
)
def test_an_undefined_measure_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
