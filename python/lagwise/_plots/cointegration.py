"""The tests of a cointegrating rank."""

from lagwise._plots.canvas import ACCENT, INK, grid, whole_ticks
from lagwise._types import Array, Axes


def plot_rank_test(trace: Array, critical: Array, rank: int, ax: Axes | None) -> Axes:
    """Draw each rank's trace statistic as a bar, with its critical value across it."""
    panel: Axes = grid(ax, 1, 1).item()
    ranks = range(len(trace))
    panel.bar(ranks, trace, width=0.6, color=INK, label="trace statistic")
    starts, ends = ([r + side for r in ranks] for side in (-0.42, 0.42))
    panel.hlines(critical, starts, ends, color=ACCENT, linewidth=2, label="critical value at 5%")
    panel.set_xlabel("null: at most this many relations")
    panel.set_title(f"Johansen's trace test: rank {rank}", loc="left")
    panel.legend(frameon=False)
    whole_ticks(panel)
    return panel
