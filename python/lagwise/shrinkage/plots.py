"""The choice of a penalty."""

from lagwise._plots.canvas import ACCENT, INK, grid
from lagwise._types import Array, Axes


def plot_validation(penalties: Array, errors: Array, chosen: float, ax: Axes | None) -> Axes:
    """Draw the validation error against the penalty."""
    panel: Axes = grid(ax, 1, 1).item()
    panel.plot(penalties, errors, color=INK, marker=".")
    panel.axvline(chosen, color=ACCENT, linewidth=1, label=f"chosen: {chosen:.3g}")
    panel.set(xscale="log", xlabel="penalty", ylabel="error on later rows\n(share of the variance)")
    panel.legend(frameon=False)
    return panel
