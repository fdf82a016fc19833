import lagwise as lw
import numpy as np
import pandas as pd
import polars as pl
import pytest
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
