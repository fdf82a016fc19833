"""The library's own exception and warning."""


class DataError(ValueError):
    """The data cannot answer the question. The message names the place, the cause and the remedy.

    Examples
    --------
    >>> lw.acf([3.0, 3.0, 3.0])
    Traceback (most recent call last):
    lagwise.DataError: column 'y' is constant, so it has no variation to analyse; drop it
    """

    __module__ = "lagwise"


class ConvergenceWarning(UserWarning):
    """An optimiser gave up, or a sampler's chains did not mix. The result has ``converged == False``.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", lw.ConvergenceWarning)
    ...     fit = lw.fit_var(lw.datasets.lung_deaths(), 2)
    """

    __module__ = "lagwise"
