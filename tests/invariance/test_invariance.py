"""No result depends on the data's units, level, column order or container, or on the threads that compute it."""

from concurrent.futures import ThreadPoolExecutor

import lagwise as lw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from invariance.cases import CASES
from invariance.views import View, sample
from numpy.testing import assert_allclose, assert_array_equal

# A few draws of a posterior are enough to compare, though they have not mixed.
pytestmark = pytest.mark.filterwarnings("ignore:.*not mixed")

ROWS = 300
#: As shares of a figure's largest entry. A float near 1e8 spreads is itself rounded by 1e-8 of a spread.
FORMULA, HIGH_LEVEL, OPTIMISER = 1e-9, 1e-6, 1e-4

few = settings(max_examples=4, phases=[Phase.generate])
seeds = st.integers(0, 10**6)


def free_of(change):
    return [name for name, case in CASES.items() if change not in case.depends_on]


def data_for(name, seed, rows=ROWS):
    case = CASES[name]
    return sample(seed, rows, case.k, case.shape, gaps=case.gaps and seed % 2 == 1)


def assert_unchanged(name, seed, tolerance, **change):
    case, data = CASES[name], data_for(name, seed)
    original, changed = case.figures(View(*data)), case.figures(View(*data, **change))
    for label, expected in original.items():
        size = np.nanmax(np.abs(expected), initial=0)
        allowed = size * (OPTIMISER if case.searched else tolerance)
        assert_allclose(changed[label], expected, rtol=0, atol=allowed, err_msg=label)


def assert_identical(first, second):
    for label in first:
        assert_array_equal(first[label], second[label], err_msg=label)


def scattered(seed, lowest, highest, signed=True):
    """A number for each series and regressor, between two powers of ten."""
    rng = np.random.default_rng(seed)
    return 10 ** rng.uniform(lowest, highest, 5) * (rng.choice([-1, 1], 5) if signed else 1)


@pytest.mark.parametrize("name", CASES)
@few
@given(seeds)
def test_units(name, seed):
    unit = scattered(seed, -12, 12, signed="sign" not in CASES[name].depends_on)
    assert_unchanged(name, seed, FORMULA, unit=unit)


@pytest.mark.parametrize("name", free_of("level"))
@few
@given(seeds)
def test_level(name, seed):
    assert_unchanged(name, seed, HIGH_LEVEL, level=scattered(seed, 8, 11).round())


@pytest.mark.parametrize("name", [name for name in free_of("order") if CASES[name].k > 1])
@few
@given(seeds, st.sampled_from([(1, 0, 2), (1, 2, 0), (2, 1, 0)]))
def test_column_order(name, seed, order):
    assert_unchanged(name, seed, FORMULA, order=order)


def in_columns(series, frame):
    def wrap(y):
        return series(y) if y.ndim == 1 else frame({f"c{j}": series(column) for j, column in enumerate(y.T)})

    return wrap


CONTAINERS = {
    "list": np.ndarray.tolist,
    "float32, Fortran": lambda y: np.asfortranarray(y, np.float32),
    "strided backwards": lambda y: np.repeat(y[::-1], 2, axis=0)[::-2],
    "masked integers": lambda y: np.ma.array(np.nan_to_num(y).astype(np.int32), mask=np.isnan(y)),
    "pandas": in_columns(pd.Series, pd.DataFrame),
    "polars": in_columns(lambda y: pl.Series(y, nan_to_null=True), pl.DataFrame),
    "pyarrow": in_columns(lambda y: pa.array(y, mask=np.isnan(y)), pa.table),
}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("seed", [0, 1], ids=["whole", "gaps"])
def test_container(name, seed):
    figures, data = CASES[name].figures, data_for(name, seed)
    original = figures(View(*data))
    for wrap in CONTAINERS.values():
        assert_identical(original, figures(View(*data, wrap=wrap)))


@pytest.mark.parametrize("name", CASES)
def test_thread_count(name):
    """The samples are long enough for their work to be shared out."""
    view = View(*data_for(name, 1, 1500 if CASES[name].searched else 50_000))
    with lw.threads(1):
        alone = CASES[name].figures(view)
    with lw.threads(3):
        assert_identical(alone, CASES[name].figures(view))


def test_python_threads():
    def figures(name):
        return CASES[name].figures(View(*data_for(name, 1)))

    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(figures, CASES))
    for name, found in zip(CASES, together, strict=True):
        assert_identical(figures(name), found)
