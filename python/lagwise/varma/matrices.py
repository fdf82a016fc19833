"""A VARMA model's coefficients by name."""

from typing import TYPE_CHECKING

from lagwise._types import Array, Shaped
from lagwise.process import Process


class Matrices:
    """The coefficients of a fit or a posterior, read off its process."""

    if TYPE_CHECKING:

        @property
        def process(self) -> Process:
            """The model without its regressors."""

    @property
    def ar(self) -> Array:
        """The AR matrices."""
        return self.process.ar

    @property
    def ma(self) -> Array:
        """The MA matrices, which take a plus sign."""
        return self.process.ma

    @property
    def const(self) -> Shaped:
        """Each equation's constant."""
        return self.process.const

    @property
    def noise_cov(self) -> Shaped:
        """The noise covariance."""
        return self.process.noise_cov
