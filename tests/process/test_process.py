import lagwise as lw
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from statsmodels.tsa.arima_process import ArmaProcess


def random_process(seed, k, p, q):
    rng = np.random.default_rng(seed)
    ar, ma = (rng.uniform(-0.8, 0.8, (order, k, k)) / (k * max(order, 1)) for order in (p, q))
    root = rng.standard_normal((k, k)) + 3 * np.eye(k)
    return lw.Process(ar, ma, rng.standard_normal(k), root @ root.T)


processes = st.builds(
    random_process, st.integers(0, 999), st.integers(1, 4), st.integers(0, 3), st.integers(0, 3)
)


def weights(process, count):
    psi = [np.eye(len(process.names))]
    for j in range(1, count):
        past = sum(a @ psi[j - 1 - i] for i, a in enumerate(process.ar[:j]))
        psi.append(past + (process.ma[j - 1] if j <= len(process.ma) else 0 * psi[0]))
    return np.array(psi)


@given(processes)
def test_weights_moments_and_spectrum_follow_their_definitions(process):
    psi, noise = weights(process, 400), process.noise_cov
    assert_allclose(process.psi(10), psi[:11], atol=1e-12)
    acov = [np.einsum("jab,bc,jdc->ad", psi[h:], noise, psi[: 400 - h]) for h in range(7)]
    assert_allclose(process.acovf(6), acov, atol=1e-9)
    transfer = np.einsum("j,jab->ab", np.exp(-2j * np.pi * 0.13 * np.arange(400)), psi)
    assert_allclose(process.spectrum([0.13])[0], transfer @ noise @ transfer.conj().T, atol=1e-9)
    assert_allclose(process.mean, process.const + process.ar.sum(axis=0) @ process.mean, atol=1e-12)


@given(processes)
def test_inverse_autocorrelations_belong_to_the_inverse_spectrum(process):
    inverse = np.fft.ifft(np.linalg.inv(process.spectrum(np.fft.fftfreq(512))), axis=0).real[:4]
    scale = np.sqrt(inverse[0].diagonal())
    assert_allclose(process.iacf(3), inverse / np.outer(scale, scale), atol=1e-9)


@given(processes)
def test_units_only_rescale(process):
    units = 10.0 ** (7 * np.arange(len(process.names)) - 9)
    ratios, products = np.outer(units, 1 / units), np.outer(units, units)
    scaled = lw.Process(
        process.ar * ratios, process.ma * ratios, process.const * units, process.noise_cov * products
    )
    assert_allclose(np.abs(scaled.eigenvalues()), np.abs(process.eigenvalues()), atol=1e-8)
    assert_allclose(scaled.acf(3), process.acf(3), atol=1e-10)
    assert_allclose(scaled.mean / units, process.mean, atol=1e-10)
    assert_allclose(scaled.spectrum([0.2]) / products, process.spectrum([0.2]), atol=1e-9)
    assert_allclose(scaled.fevd(4).values, process.fevd(4).values, atol=1e-10)


def test_one_series_matches_statsmodels():
    ours, theirs = lw.Process([0.6, -0.4], [0.3, 0.5]), ArmaProcess([1, -0.6, 0.4], [1, 0.3, 0.5])
    assert_allclose(ours.acovf(9), theirs.acovf(10))
    assert_allclose(ours.pacf(9), theirs.pacf(10))
    assert_allclose(ours.pi(9), theirs.arma2ar(10))
    assert_allclose(np.sort_complex(ours.ma_roots()), np.sort_complex(theirs.maroots))


@pytest.mark.parametrize(
    ("ar", "stationary"),
    [
        ([0.7, 0.3], False),
        ([1 - 1e-9], True),
        ([[[1, 0], [0.5, 0.2]]], False),
        ([[[0.9999, 50], [0, 0.9999]]], True),
    ],
)
def test_stationarity_at_the_edge(ar, stationary):
    assert lw.Process(ar).is_stationary == stationary


def test_responses_of_each_kind():
    process = random_process(0, 3, 2, 1)
    psi, noise = weights(process, 5), process.noise_cov
    assert_allclose(process.irf(4).values, psi @ np.linalg.cholesky(noise))
    assert_allclose(process.irf(4, kind="generalized").values, psi @ noise / np.sqrt(noise.diagonal()))
    assert_allclose(process.irf(4, kind="unit", cumulative=True).values, psi.cumsum(axis=0))


def test_simulations_start_from_the_stationary_law():
    process = random_process(1, 2, 2, 2)
    rows = np.array([process.simulate(2, seed=seed) for seed in range(6000)]) - process.mean
    size = process.acovf(0).max()
    assert_allclose(rows[:, 0].T @ rows[:, 0] / 6000, process.acovf(0)[0], atol=0.08 * size)
    assert_allclose(rows[:, 1].T @ rows[:, 0] / 6000, process.acovf(1)[1], atol=0.08 * size)


@pytest.mark.parametrize(("k", "q"), [(1, 3), (3, 2), (40, 450)])
def test_a_simulation_is_its_noise_through_the_model(k, q):
    """The noise is drawn in pieces, and the longest lag here reaches across a whole piece."""
    n, rng = 60_000 // k, np.random.default_rng(k)
    ma = np.zeros((q, k, k))
    ma[[0, -1]] = rng.normal(size=(2, k, k))
    noise = lw.Process(noise_cov=np.eye(k)).simulate(n, seed=1)
    y = lw.Process([np.eye(k)], ma, const=2).simulate(n, seed=1)
    expected = 2 + noise
    for lag in (1, q):
        expected[lag:] += noise[:-lag] @ ma[lag - 1].T
    assert_allclose(y, expected.cumsum(axis=0), rtol=1e-9, atol=1e-9)


def test_a_long_simulation_has_the_moments_and_ignores_the_thread_count():
    process = random_process(2, 3, 1, 2)
    y = process.simulate(300_000, seed=5)
    assert_allclose(lw.ccm(y, 3), process.acf(3), atol=0.012)
    with lw.threads(1):
        assert np.array_equal(process.simulate(300_000, seed=5), y)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lw.Process([1]).mean, "not stationary"),
        (lambda: lw.Process([1.5]).simulate(5000), "explosive"),
        (lambda: lw.Process(ma=[2]).iacf(3), "not invertible"),
        (lambda: lw.Process(noise_cov=[[1, 2], [2, 1]]), "negative variance"),
        (lambda: lw.Process(np.eye(2)), "shapes must be"),
        (lambda: lw.Process([np.nan]), "finite"),
    ],
)
def test_what_does_not_exist_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
