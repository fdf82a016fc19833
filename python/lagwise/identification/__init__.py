"""What to fit: unit-root tests, how often to difference, and tentative orders."""

from lagwise.identification.unit_roots import UnitRootTest, adf, kpss, ndiffs, nsdiffs, seasonal_strength

__all__ = ["UnitRootTest", "adf", "kpss", "ndiffs", "nsdiffs", "seasonal_strength"]
