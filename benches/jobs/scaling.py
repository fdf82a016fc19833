"""Ten times the rows may take at most twelve times as long, so the "peer" is twelve runs on a tenth."""

import lagwise as lw
from harness import Contest, Peer, job
from jobs.var import series

CALLS = {
    "PACF": (1, lambda y: lw.pacf(y, 40)),
    "VAR": (5, lambda y: lw.fit_var(y, 8)),
    "ARIMA": (1, lambda y: lw.fit_arima(y, (1, 0, 1))),
    "GARCH": (1, lambda y: lw.fit_garch(y)),
}


def tenfold(k, call):
    y = series(2_000_000, k)
    return Contest(lambda: call(y), {"12 runs": Peer(lambda: call(y[:200_000]), 12, lambda *_: None)})


for name, (k, call) in CALLS.items():
    job(f"Ten times the rows: {name}", f"2,000,000 x {k}", ratio=1)(lambda k=k, call=call: tenfold(k, call))
