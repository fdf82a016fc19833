"""Identify, fit, check and forecast on bundled data: ``python -m lagwise.demo [figure.png]``."""

import sys
from typing import Any

import numpy as np

import lagwise as lw
from lagwise import _checks


def _heading(text: str) -> None:
    print(f"\n\n### {text}\n")


def airline_model(axes: Any) -> None:
    """Take the airline passengers through the Box-Jenkins cycle, on three axes."""
    passengers = lw.datasets.airline()
    changes = lw.diff(np.log(passengers), seasonal=1)
    _heading("Identify: log airline passengers")
    print(lw.identify(np.log(passengers)), end="\n\n")
    print("Differenced, the ACF at lags 1 and 12: ", lw.acf(changes, 12)[[1, 12]].round(2))
    print("Differenced, the PACF at lags 1 and 12:", lw.pacf(changes, 12)[[1, 12]].round(2))
    lw.plot_acf(changes, 36, ax=axes[0]).set_title("ACF of the differenced log passengers", loc="left")
    lw.plot_pacf(changes, 36, ax=axes[1]).set_title("PACF of the differenced log passengers", loc="left")

    _heading("Fit the airline model")
    fit = lw.fit_arima(passengers, (0, 1, 1), (0, 1, 1, 12), boxcox=0)
    print(fit.summary())
    _heading("Check")
    print(fit.diagnose())
    _heading("Forecast")
    print(fit.forecast(6).summary())
    fit.forecast(24).plot(axes[2]).set_title("Airline passengers, thousands", loc="left")


def macro_var(axes: Any) -> None:
    """Fit, test and forecast a VAR of US growth rates, and model their volatility, on three axes."""
    growth = 400 * lw.diff(np.log(lw.datasets.us_macro()[["gdp", "consumption", "investment"]]))
    _heading("A VAR of US growth, in percent a year")
    print(lw.select_order(growth, 8))
    for lags in (1, 2, 3):
        fit = lw.fit_var(growth, lags)
        print(f"VAR({lags}): the test for white residuals has p = {fit.diagnose().whiteness.pvalue:.3f}")
    print("", fit.summary().compact(), lw.granger_matrix(growth, fit.lags).summary(), sep="\n\n")

    fit.forecast(12).plot(axes[0], series="gdp").set_title(
        "US GDP growth, % a year, from a VAR(3)", loc="left"
    )
    responses = fit.irf(12, draws=500, seed=0)
    responses.plot(axes[1], responses="investment", shocks="consumption")
    axes[1].set(title="", xlabel="quarters", ylabel="")
    axes[1].set_title("Investment growth after a shock to consumption, with a 95% band", loc="left")
    lw.fit_garch(growth["gdp"]).plot(axes[2]).set_title(
        "US GDP growth, with GARCH(1,1) volatility", loc="left"
    )


def main(path: str = "lagwise-demo.png") -> None:
    """Print both analyses, and save their figure."""
    figure = _checks.optional_module("matplotlib.figure", "the demo").Figure((13, 8), layout="constrained")
    axes = figure.subplots(3, 2)
    airline_model(axes[:, 0])
    macro_var(axes[:, 1])
    for panel in axes.flat:
        panel.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=90)
    print(f"\nSaved the figure to {path}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
