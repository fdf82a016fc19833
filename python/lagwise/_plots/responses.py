"""A model's dynamics: responses, variance shares and roots."""

from typing import TYPE_CHECKING, Any

import numpy as np

from lagwise._plots.canvas import ACCENT, INK, MUTED, chosen, grid, returned, text, whole_ticks
from lagwise._types import Axes, Complexes

if TYPE_CHECKING:
    from lagwise._results.responses import Responses


def plot_responses(result: "Responses", ax: Any, responses: Any, shocks: Any) -> Any:
    """Draw a row of panels for each response and a column for each shock."""
    names, k = result.names, len(result.names)
    rows, columns = chosen(names, responses), chosen(names, shocks)
    size = (3.0, 2.1) if len(rows) * len(columns) > 1 else (6.0, 3.2)
    axes = grid(ax, len(rows), len(columns), size, sharex=True, sharey="row")
    values, *bands = (
        a.reshape(-1, k, k) for a in (result.values, result.lower, result.upper) if a is not None
    )
    for (row, column), panel in np.ndenumerate(axes):
        i, j = rows[row], columns[column]
        if bands:
            panel.fill_between(
                result.horizons, bands[0][:, i, j], bands[1][:, i, j], color=INK, alpha=0.18, linewidth=0
            )
        panel.axhline(0, color=MUTED, linewidth=0.8)
        panel.plot(result.horizons, values[:, i, j], color=INK)
        if result.kind == "shares":
            panel.set_ylim(-0.02, 1.02)
        whole_ticks(panel)
    measure = (
        "variance share of"
        if result.kind == "shares"
        else "cumulative response of"
        if result.cumulative
        else "response of"
    )
    for panel, i in zip(axes[:, 0], rows, strict=True):
        panel.set_ylabel(f"{measure}\n{text(names[i])}")
    for top, bottom, j in zip(axes[0], axes[-1], columns, strict=True):
        top.set_title(f"shock to {text(names[j])}", fontsize="medium")
        bottom.set_xlabel("horizon")
    if ax is None:
        axes[0, 0].figure.suptitle(_heading(result), wrap=True)
    return returned(axes)


def _heading(result: "Responses") -> str:
    shocks = "Cholesky" if result.kind in ("shares", "cholesky") else result.kind
    what = "Variance shares of" if result.kind == "shares" else "Responses to"
    bands = "" if result.level is None else f", with {100 * result.level:g}% bands"
    return f"{what} {shocks} shocks{bands}"


def plot_roots(ar: Complexes, ma: Complexes, ax: Axes | None) -> Axes:
    """Draw inverse roots, which lie inside the circle for a stationary and invertible model."""
    panel: Axes = grid(ax, 1, 1, (5.2, 4.0)).item()
    angles = np.linspace(0, 2 * np.pi, 200)
    panel.plot(np.cos(angles), np.sin(angles), color=MUTED, linewidth=0.8)
    for label, roots, marker, color in (("AR", ar, "x", INK), ("MA", ma, "o", ACCENT)):
        if len(roots):
            panel.plot(roots.real, roots.imag, marker, color=color, fillstyle="none", label=label)
    panel.set(aspect="equal", xlabel="real", ylabel="imaginary", title="Inverse roots")
    if len(ar) or len(ma):  # outside the axes, where its markers cannot pass for roots
        panel.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return panel
