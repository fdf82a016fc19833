"""Series in time: fits and forecasts."""

from typing import TYPE_CHECKING, Any

import numpy as np

from lagwise import _checks
from lagwise._input import Data
from lagwise._plots.canvas import (
    ACCENT,
    INK,
    chosen,
    grid,
    label_time,
    panels,
    returned,
    text,
    times,
    whole_ticks,
)
from lagwise._types import Array, Axes

if TYPE_CHECKING:
    from lagwise._results.forecast import Forecast
    from lagwise.many import Backtest


def plot_forecast(forecast: "Forecast", ax: Any, history: int | None, series: Any) -> Any:
    """Draw the recent past, the forecast, and nested intervals."""
    data, steps = forecast.data, len(forecast.mean)
    shown = max(4 * steps, 60) if history is None else _checks.count("history", history)
    start = max(data.n - shown, *data.trial_starts[-1:], 0)
    past, ahead = times(data, start, data.n), times(data, data.n - 1, data.n + steps)

    def from_last_row(values: Array) -> Array:
        return np.vstack([data.values[-1], values.reshape(steps, data.k)])

    levels = [level for level in (0.5, 0.8) if level < forecast.level] + [forecast.level]
    fans = [[from_last_row(bound) for bound in forecast.interval(level)] for level in levels]
    columns = chosen(data.names, series)
    axes, mean = panels(ax, len(columns)), from_last_row(forecast.mean)
    for j, panel in zip(columns, axes, strict=True):
        for lower, upper in fans:
            panel.fill_between(ahead, lower[:, j], upper[:, j], color=ACCENT, alpha=0.16, linewidth=0)
        panel.plot(past, data.values[start:, j], color=INK, linewidth=1.2)
        panel.plot(ahead, mean[:, j], color=ACCENT, linewidth=1.5)
        panel.set_title(text(data.names[j]), loc="left")
        label_time(panel, data)
    legend = ", ".join(f"{100 * level:g}%" for level in levels)
    axes[0].set_title(f"forecast with {legend} intervals", loc="right", fontsize="small", color=ACCENT)
    return returned(axes)


def plot_fit(data: Data, rows: Any, fitted: Array, ax: Any) -> Any:
    """Draw each series, and its one-step predictions at these rows."""
    axes, when = panels(ax, data.k), times(data, 0, data.n)
    width = 1.0 if data.n <= 500 else 0.3
    for panel, name, series, predictions in zip(
        axes, data.names, data.values.T, fitted.reshape(-1, data.k).T, strict=True
    ):
        panel.plot(when, series, color=INK, linewidth=1.2 * width)
        panel.plot(when[rows], predictions, color=ACCENT, linewidth=width)
        panel.set_title(text(name), loc="left")
        label_time(panel, data)
    axes[0].set_title("one-step predictions", loc="right", fontsize="small", color=ACCENT)
    return returned(axes)


def plot_backtest(result: "Backtest", ax: Any) -> Any:
    """Draw a row for each series: its forecasts from each origin, and their errors by horizon."""
    data, (windows, steps) = result.data, result.mean.shape[:2]
    axes = grid(ax, data.k, 2, (5.4, 2.8), width_ratios=(2, 1))
    start, horizons = max(result.origins[0] - max(2 * steps, 20), 0), np.arange(1, steps + 1)
    when, means = times(data, start, data.n), result.mean.reshape(windows, steps, data.k)
    mae, rmse, coverage = (
        score.reshape(steps, data.k) for score in (result.mae, result.rmse, result.coverage)
    )
    for j, (in_time, errors) in enumerate(axes):
        in_time.plot(when, data.values[start:, j], color=INK, linewidth=1.4)
        for origin, path in zip(result.origins, means[:, :, j], strict=True):
            in_time.plot(
                when[origin - start :][:steps],
                path,
                ".-" if steps == 1 else "-",
                color=ACCENT,
                alpha=0.5,
                linewidth=0.9,
            )
        in_time.set_title(f"{text(data.names[j])}, and its forecasts", loc="left")
        label_time(in_time, data)
        errors.plot(horizons, rmse[:, j], ".-", color=INK, label="RMSE")
        errors.plot(horizons, mae[:, j], ".-", color=ACCENT, label="MAE")
        errors.set_title(
            f"{np.nanmean(coverage[:, j]):.0%} inside the {100 * result.level:g}% interval", loc="left"
        )
        errors.update_datalim([(1, 0)])  # so that the margin above the points is a share of their height
        errors.autoscale_view()
        errors.set(xlabel="horizon", ylim=(0, None))
        errors.legend(frameon=False)
        whole_ticks(errors)
    return axes


def plot_criteria(criteria: dict[str, Array], ax: Axes | None) -> Axes:
    """Draw each criterion, less its minimum, against the order."""
    panel: Axes = grid(ax, 1, 1).item()
    for name, values in criteria.items():
        (line,) = panel.plot(values - values.min(), marker=".", label=f"{name} (best: {values.argmin()})")
        panel.plot(values.argmin(), 0, "o", color=line.get_color(), markersize=9, fillstyle="none")
    # Order 0 is often hundreds of points behind, which on a linear scale would flatten the contest.
    panel.set_yscale("symlog", linthresh=10)
    panel.yaxis.set_major_formatter("{x:g}")
    panel.set(xlabel="lags", ylabel="distance from the best", ylim=(-1, None))
    panel.set_title("VAR order selection", loc="left")
    panel.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    whole_ticks(panel)
    return panel
