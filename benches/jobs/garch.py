"""GARCH fits with their standard errors."""

from functools import partial

import lagwise as lw
import numpy as np
from harness import Contest, job


def returns(n: int, alpha: float, beta: float, nu: float) -> np.ndarray:
    values, variance = [], 1.0
    for shock in np.random.default_rng(0).standard_t(nu, n) * np.sqrt(1 - 2 / nu):
        values.append(shock * np.sqrt(variance))
        variance = 1 - alpha - beta + alpha * values[-1] ** 2 + beta * variance
    return np.array(values) + 0.05


def as_likely(ours: float, theirs: float) -> str:
    """Check roughly: the peers start the variance from the first squares, so their likelihood is another."""
    assert ours > theirs - 3, f"log-likelihood {ours} is below {theirs}"
    return f"loglik {theirs - ours:+.3f}"


def fitting(
    n: int, order: tuple[int, int] = (1, 1), dist: str = "normal", alpha: float = 0.08, beta: float = 0.9
) -> Contest:
    import tsecon
    from arch import arch_model

    y, (p, q) = returns(n, alpha, beta, 6 if dist == "t" else 1e6), order

    def arch() -> float:
        fit = arch_model(y, p=p, q=q, dist=dist).fit(disp="off", cov_type="classic")
        assert len(fit.std_err)
        return fit.loglikelihood

    peers = {
        "arch": arch,
        "tsecon": lambda: tsecon.garch_fit(y, mean="constant", dist=dist, p=p, q=q)["loglik"],
    }
    return Contest(lambda: lw.fit_garch(y, order, dist=dist).loglik, peers, as_likely)


job("GARCH(1,1) with standard errors", "25,000 points", ratio=10)(partial(fitting, 25_000))
job("GARCH(1,1), small", "500 points")(partial(fitting, 500))
job("GARCH(1,1), Student-t", "10,000 points")(partial(fitting, 10_000, dist="t"))
job("GARCH(1,1) of white noise", "10,000 points")(partial(fitting, 10_000, alpha=0, beta=0))
job("GARCH(2,2)", "5,000 points")(partial(fitting, 5000, (2, 2)))
