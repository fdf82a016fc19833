"""Vector autoregressions by least squares."""

from lagwise.var.estimate import OrderSelection, fit_var, select_order
from lagwise.var.fit import VARFit

__all__ = ["OrderSelection", "VARFit", "fit_var", "select_order"]
