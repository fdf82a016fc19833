import re

import lagwise as lw
import numpy as np
import pytest
from matplotlib import pyplot
from oracles import var_sample

AWKWARD = ["<b>&co", r"$\frac{$ 5%", "_a#[1]"]
DATA = lw.Trials(var_sample(0, 80)[None], names=AWKWARD)
FIT = lw.fit_var(DATA, 1)


def test_labels_stay_text_in_html_and_latex():
    html, latex = FIT.summary()._repr_html_(), FIT.summary().to_latex()
    assert "&lt;b&gt;&amp;co" in html
    assert "<b>&co" not in html
    assert r"\$\textbackslash{}frac\{\$ 5\%" in latex
    assert not re.search(r"(?<!\\)[_#%]", latex)


def test_the_summary_shows_the_estimates():
    text = str(lw.fit_var(lw.datasets.sunspots(), 2).summary())
    # statsmodels' AutoReg(sunspots, 2) gives 1.3918 and -0.6903.
    assert re.search(r"sunspots\.L1 +1\.392 ", text)
    assert re.search(r"sunspots\.L2 +-0\.6903 ", text)


PLOTS = {
    "fit": FIT.plot,
    "forecast": FIT.forecast(5).plot,
    "responses": FIT.irf(4, draws=20, seed=0).plot,
    "shares": FIT.fevd(4).plot,
    "diagnosis": FIT.diagnose().plot,
    "network": lw.granger_matrix(DATA, 1).plot,
    "spectra": lambda ax=None: lw.plot_spectra(FIT, ax=ax),
    "acf": lambda ax=None: lw.plot_acf(DATA, ax=ax),
    "pacf": lambda ax=None: lw.plot_pacf(DATA, ax=ax),
    "backtest": lw.backtest(DATA, lw.fit_var, 3, windows=4, lags=1).plot,
}


@pytest.mark.parametrize("name", PLOTS)
def test_plots_draw_labels_as_they_are_and_take_the_callers_axes(name):
    axes = np.ravel(PLOTS[name]())
    figure = axes[0].figure
    figure.canvas.draw()
    texts = [text.get_text().replace(r"\$", "$") for text in figure.findobj(pyplot.Text)]
    assert all(any(label in text for text in texts) for label in AWKWARD)
    mine = pyplot.subplots(1, len(axes), squeeze=False)[1]
    assert np.ravel(PLOTS[name](ax=mine)).tolist() == mine.ravel().tolist()


def test_the_ccf_plot_says_which_side_leads():
    deaths = lw.datasets.lung_deaths()
    assert "positive: female leads" in lw.plot_ccf(deaths["male"], deaths["female"]).get_xlabel()
