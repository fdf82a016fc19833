"""`fit_arima` and `auto_arima` on a whole panel, in one call to the core."""

import inspect
from typing import Any, NamedTuple

from lagwise._core import many as core
from lagwise._input import tables
from lagwise._progress import Progress
from lagwise._types import Array
from lagwise.arima.estimate import auto_arima, fit_arima, from_search, period_of, read_search
from lagwise.arima.fit import ARIMAFit
from lagwise.arima.form import (
    ARIMAForm,
    SearchOptions,
    SearchResult,
    Tables,
    check_names,
    read_form,
    with_fixed,
)
from lagwise.many.calls import FitFunction
from lagwise.many.panel import Panel
from lagwise.many.report import attempt


class Batch(NamedTuple):
    """A panel, and the model for all its series or the search with each one's period."""

    panel: Panel
    recipe: ARIMAForm | tuple[SearchOptions, list[int]]

    @classmethod
    def plan(cls, fit: FitFunction, panel: Panel, options: dict[str, Any]) -> "Batch | None":
        """Check the options. ``None`` if the core has no batch for this call."""
        if (
            (fit is not fit_arima and fit is not auto_arima)
            or not panel.table.univariate
            or options.get("garch")
        ):
            return None
        parameters = inspect.signature(fit)
        parameters.bind_partial(
            None, **options
        )  # names a misspelt option, and not the one that it leaves missing
        call = parameters.bind(None, **options)
        call.apply_defaults()
        given = call.arguments
        if fit is auto_arima:
            search = read_search(
                *(given[name] for name in ("period", "d", "D", "criterion", "search", "boxcox"))
            )
            periods = {
                id(axis): period_of(search, axis) for axis in {id(axis): axis for axis in panel.axes}.values()
            }
            return cls(panel, (search, [periods[id(axis)] for axis in panel.axes]))
        form = read_form(*(given[name] for name in ("order", "seasonal_order", "trend", "method", "boxcox")))
        check_names(form, panel.exog)
        return cls(panel, form if given["fixed"] is None else with_fixed(form, panel.exog, given["fixed"]))

    def _arguments(self) -> tuple[Any, Tables, list[int], Any]:
        panel = self.panel
        return (
            self.recipe,
            tables(panel.table, panel.exog),
            panel.edges.tolist(),
            () if panel.exog is None else panel.exog.names,
        )

    def fit(self) -> list[ARIMAFit | Exception]:
        """Give each series' fit or exception."""
        with Progress("Fitting series") as report:
            outcomes = core.fit(*self._arguments(), report)
        return [
            outcome if isinstance(outcome, Exception) else self._wrap(index, outcome)
            for index, outcome in enumerate(outcomes)
        ]

    def _wrap(self, index: int, outcome: SearchResult) -> ARIMAFit | Exception:
        (data, exog), recipe = self.panel.series(index), self.recipe
        if isinstance(recipe, ARIMAForm):
            return ARIMAFit(data, exog, recipe, *outcome[1], len(data.values), None, None)
        return attempt(lambda: from_search(data, exog, recipe[0], outcome))

    def forecast(self, steps: int, level: float) -> tuple[Array, dict[int, Exception], list[int]]:
        """Give the bounds of the series that succeeded, the others' errors, and those that did not converge."""
        with Progress("Forecasting series") as report:
            bounds, failures, unconverged = core.forecast(*self._arguments(), steps, level, report)
        return bounds, dict(failures), unconverged
