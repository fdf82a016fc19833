"""Ten times the rows may take at most twelve times as long, so the "peer" is twelve runs on a tenth."""

from functools import partial

import lagwise as lw
from harness import Contest, Peer, job
from jobs.var import series

CALLS = {
    "PACF": (1, lambda y: lw.pacf(y, 40)),
    "VAR": (5, lambda y: lw.fit_var(y, 8)),
    "ARIMA": (1, lambda y: lw.fit_arima(y, (1, 0, 1))),
    "GARCH": (1, lambda y: lw.fit_garch(y)),
}


def tenfold(n, k, call):
    y = series(n, k)
    return Contest(lambda: call(y), {"12 runs": Peer(lambda: call(y[: n // 10]), 12, lambda *_: None)})


for name, (k, call) in CALLS.items():
    for n in (200_000, 2_000_000) if name == "GARCH" else (200_000, 2_000_000, 20_000_000):
        job(f"Ten times the rows: {name}", f"{n:,} x {k}", ratio=1)(partial(tenfold, n, k, call))
