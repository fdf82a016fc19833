"""Series in time: fits and forecasts."""

from typing import TYPE_CHECKING, Any

import numpy as np

from lagwise import _checks
from lagwise._input import Data
from lagwise._plots.canvas import ACCENT, INK, grid, label_time, panels, returned, text, times, whole_ticks
from lagwise._types import Array, Axes

if TYPE_CHECKING:
    from lagwise._results.forecast import Forecast


def plot_forecast(forecast: "Forecast", ax: Any, history: int | None) -> Any:
    """Draw the recent past, the forecast, and nested intervals."""
    data, steps = forecast.data, len(forecast.mean)
    shown = max(4 * steps, 60) if history is None else _checks.count("history", history)
    start = max(data.n - shown, *data.trial_starts[-1:], 0)
    past, ahead = times(data, start, data.n), times(data, data.n - 1, data.n + steps)

    def from_last_row(values: Array) -> Array:
        return np.vstack([data.values[-1], values.reshape(steps, data.k)])

    levels = [level for level in (0.5, 0.8) if level < forecast.level] + [forecast.level]
    fans = [[from_last_row(bound) for bound in forecast.interval(level)] for level in levels]
    axes, mean = panels(ax, data.k), from_last_row(forecast.mean)
    for j, panel in enumerate(axes):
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
    for panel, name, series, predictions in zip(
        axes, data.names, data.values.T, fitted.reshape(-1, data.k).T, strict=True
    ):
        panel.plot(when, series, color=INK, linewidth=1.2)
        panel.plot(when[rows], predictions, color=ACCENT, linewidth=1)
        panel.set_title(text(name), loc="left")
        label_time(panel, data)
    axes[0].set_title("one-step predictions", loc="right", fontsize="small", color=ACCENT)
    return returned(axes)


def plot_criteria(criteria: dict[str, Array], ax: Axes | None) -> Axes:
    """Draw each criterion, less its minimum, against the order."""
    panel: Axes = grid(ax, 1, 1).item()
    for name, values in criteria.items():
        (line,) = panel.plot(values - values.min(), marker=".", label=f"{name} (best: {values.argmin()})")
        panel.plot(values.argmin(), 0, "o", color=line.get_color(), markersize=9, fillstyle="none")
    panel.set(xlabel="lags", ylabel="distance from the best")
    panel.legend(frameon=False)
    whole_ticks(panel)
    return panel
