"""What the posteriors that keep their fit have in common."""

from typing import TYPE_CHECKING

from lagwise._input import Data, read_future
from lagwise._types import Array, DataLike

if TYPE_CHECKING:
    from lagwise.arima import ARIMAFit
    from lagwise.varma import VARMAFit


class OfFit:
    """A posterior that takes its data and its title from the fit."""

    fit: "ARIMAFit | VARMAFit"

    @property
    def data(self) -> Data:
        """The series, as they were read."""
        return self.fit.data

    @property
    def _title(self) -> str:
        return self.fit._title

    @property
    def _nobs(self) -> int:
        return self.fit.nobs

    def _ahead(self, steps: int, exog: DataLike, seed: int) -> tuple[int, Array | None, int]:
        """Give the future as the core takes it."""
        return steps, read_future(exog, self.fit.exog, self.data, steps), seed
