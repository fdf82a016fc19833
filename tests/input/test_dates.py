import subprocess
import sys
from datetime import timedelta, timezone

import lagwise as lw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from dateutil import tz
from numpy.testing import assert_allclose
from oracles import var_sample

Y = var_sample(0, 120, 2)
GRIDS = ["YS", "YE", "QS", "QE", "2MS", "MS", "ME", "BMS", "BME", "W", "4W", "D", "h", "15min", "s", "4ms"]


@pytest.mark.parametrize("zone", [None, "America/New_York"])
@pytest.mark.parametrize("freq", GRIDS)
def test_an_absent_stamp_is_a_gap_and_the_grid_goes_on(freq, zone):
    dates = pd.date_range("1921-01-31" if freq[0] == "Y" else "2021-01-31", periods=130, freq=freq, tz=zone)
    fit = lw.fit_var(pd.DataFrame(Y, dates[:120]).drop(dates[40]).sample(frac=1, random_state=0), 2)
    assert_allclose(fit.params, lw.fit_var(np.where(np.arange(120)[:, None] == 40, np.nan, Y), 2).params)
    assert fit.forecast(10).index.tolist() == dates[120:].tolist()


@pytest.mark.parametrize("freq", ["Y", "Q-MAR", "M", "W", "D", "h"])
def test_periods_stay_periods(freq):
    periods = pd.period_range("1901-01-01", periods=123, freq=freq)
    assert lw.fit_var(pd.DataFrame(Y, periods[:120]), 1).forecast(3).index.equals(periods[120:])


@pytest.mark.parametrize("freq", ["B", "bh"])
def test_trading_time_is_consecutive_and_skips_the_weekend(freq):
    dates = pd.date_range("2024-01-01 09:00", periods=141, freq=freq).delete(7)
    fit = lw.fit_var(pd.DataFrame(Y, dates[:120]), 2)
    assert fit.nobs == 118
    assert fit.forecast(20).index.tolist() == dates[120:].tolist()


def test_polars_keeps_its_date_column_and_zone():
    dates = pd.date_range("2021-01-01", periods=123, tz="Europe/Paris")
    frame = pl.DataFrame({"when": dates[:120], "sales": Y[:, 0]}).reverse()
    table = lw.fit_var(frame, 1).forecast(3).to_frame()
    assert table.columns == ["when", "mean", "stderr", "lower", "upper"]
    assert table["when"].to_list() == dates[120:].tolist()


def test_regressors_follow_the_rows_that_they_came_with():
    dates = pd.date_range("2000", periods=125, freq="MS")
    frame, x = pd.DataFrame(Y, dates[:120]), pd.Series(np.cos(np.arange(125.0)), dates, name="price")
    expected = lw.fit_var(Y, 1, exog=x.to_numpy()[:120])
    by_position, by_date = (
        lw.fit_var(frame[::-1], 1, exog=x.to_numpy()[119::-1]),
        lw.fit_var(frame, 1, exog=x[::-1]),
    )
    assert_allclose([by_position.params, by_date.params], [expected.params] * 2)
    assert_allclose(
        by_date.forecast(3, exog=x[::-1]).mean, expected.forecast(3, exog=x.to_numpy()[120:123]).mean
    )
    with pytest.raises(lw.DataError, match="no row for 2010-06"):
        by_date.forecast(6, exog=x)


@pytest.mark.parametrize(
    ("stamp", "message"), [("2000-03-01", "2000-03-01 appears more than once"), (None, "row 0 has no date")]
)
def test_a_bad_stamp_is_located(stamp, message):
    dates = [pd.Timestamp(stamp), *pd.date_range("2000-02", periods=119, freq="MS")]
    with pytest.raises(lw.DataError, match=message):
        lw.acf(pd.DataFrame(Y, pd.DatetimeIndex(dates)))


@pytest.mark.parametrize(
    "zone", [tz.tzutc(), tz.tzoffset(None, -3600), timezone(timedelta(hours=5.5), "IST")]
)
def test_fixed_offsets_of_any_make(zone):
    dates = pd.date_range("2021", periods=123, freq="MS", tz=zone)
    assert lw.fit_var(pd.DataFrame(Y, dates[:120]), 1).forecast(3).index.tolist() == dates[120:].tolist()


@pytest.mark.parametrize("n", [8, 9, 10, 11])
def test_two_weeks_of_trading_days_have_no_gap(n):
    dates = pd.bdate_range("2024-01-01", periods=n + 6)
    fit = lw.fit_var(pd.Series(Y[:n, 0], dates[:n]), 1)
    assert (fit.nobs, fit.forecast(6).index.tolist()) == (n - 1, dates[n:].tolist())


@pytest.mark.parametrize(("freq", "absent"), [("SMS", 0), ("SME", 0), ("MS", 40), ("QE", 40), ("W", 40)])
def test_sparse_and_twice_monthly_dates_go_on(freq, absent):
    dates = pd.date_range("2000", periods=125 + absent, freq=freq).delete(list(range(1, 2 * absent, 2)))
    assert lw.fit_var(pd.DataFrame(Y, dates[:120]), 1).forecast(5).index.tolist() == dates[120:].tolist()


@pytest.mark.parametrize(
    ("dates", "zone"),
    [
        (pd.date_range("2000", periods=120, freq="WOM-3FRI"), None),
        (pd.date_range("2000", periods=120, freq="h"), "Asia/Tokyo"),
        (pd.bdate_range("2000", periods=121).delete(111), None),
    ],
    ids=["wandering day", "one side has a zone", "holiday ahead"],
)
def test_regressors_and_new_rows_find_their_dates(dates, zone):
    x = np.cos(np.arange(120.0))
    frame, dated = pd.DataFrame(Y, dates.tz_localize(zone)), pd.Series(x, dates)
    fit = lw.fit_var(frame[:100], 1, exog=dated).append(
        frame[100:110].tz_localize(None), exog=dated, refit=True
    )
    expected = lw.fit_var(Y[:110], 1, exog=x[:110])
    assert_allclose(fit.forecast(4, exog=dated).mean, expected.forecast(4, exog=x[110:114]).mean)
    with pytest.raises(lw.DataError, match="no row for"):
        fit.forecast(4, exog=dated[:4])


@pytest.mark.parametrize(("freq", "finer"), [("MS", "D"), ("D", "h")])
@pytest.mark.parametrize("skipped", [1, 40])
def test_new_rows_on_a_finer_grid_are_refused(freq, finer, skipped):
    dates = pd.date_range("2000", periods=120, freq=freq)
    fit = lw.fit_var(pl.DataFrame({"day": dates.date.tolist(), "y": Y[:, 0]}), 1)
    with pytest.raises(lw.DataError, match="spacing"):
        fit.append(pd.Series(Y[:3, 0], pd.date_range(dates[-1], periods=skipped + 3, freq=finer)[skipped:]))


def test_a_date_level_is_the_time_axis():
    dates = pd.date_range("2000", periods=120)
    one = pd.DataFrame(Y, pd.MultiIndex.from_product([["a"], dates]))
    assert_allclose(lw.acf(one.sample(frac=1, random_state=0)), lw.acf(Y))
    with pytest.raises(lw.DataError, match="fit_many"):
        lw.acf(pd.DataFrame(Y, pd.MultiIndex.from_product([["a", "b"], dates[:60]])))


def test_differences_keep_days_that_wander_in_the_month():
    y = pd.Series(Y[:, 0], pd.date_range("2000", periods=120, freq="WOM-3FRI"))
    pd.testing.assert_series_equal(lw.diff(y[::-1]), y.diff()[1:], check_freq=False)


@pytest.mark.parametrize("freq", ["YS", "YE", "400D"])
def test_nanosecond_dates_go_on_past_2262(freq):
    dates = pd.date_range("1900", periods=520, freq=freq, unit="s")
    fit = lw.fit_var(pd.DataFrame(Y, dates[:120].as_unit("ns")), 1)
    assert fit.forecast(400).index.tolist() == dates[120:].tolist()


def test_periods_may_be_older_than_nanoseconds_reach():
    periods = pd.period_range("1659-01", periods=123, freq="M")
    assert lw.fit_var(pd.DataFrame(Y, periods[:120]), 1).forecast(3).index.equals(periods[120:])


def test_row_numbers_of_32_bits_do_not_wrap():
    dates = pd.date_range("2020", periods=120, freq="s", unit="ns")
    axis = lw.fit_var(pd.DataFrame(Y, dates), 1).data.time
    assert np.array_equal(axis.at(np.arange(120, dtype=np.int32)), dates)


def test_pyarrow_dates_of_64_bits():
    days = pa.array(np.arange("2020-01-01", "2020-04-30", dtype="M8[D]")).cast(pa.date64())
    assert lw.fit_var(pa.table({"day": days, "y": Y[:, 0]}), 1).forecast(1).index[0] == np.datetime64(
        "2020-04-30"
    )


ZONES_WITHOUT_PANDAS = """
import sys

class NoPandas:
    def find_spec(self, name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, NoPandas())
import lagwise as lw, numpy as np, polars, pyarrow as pa

for zone in ("Europe/London", "+05:30"):
    midnights = pa.array(np.arange("2024-02-01", "2024-03-31", dtype="M8[D]").astype("M8[s]"))
    table = pa.table({"day": midnights.cast(pa.timestamp("s", zone)), "y": np.sin(np.arange(59) ** 2)})
    print(lw.fit_var(table, 1).forecast(2).index[1])
"""


def test_zones_need_no_pandas():
    output = subprocess.check_output([sys.executable, "-c", ZONES_WITHOUT_PANDAS], text=True)
    # London's clocks went forward on 31 March.
    assert output.split() == ["2024-03-31T23:00:00", "2024-04-01T00:00:00"]
