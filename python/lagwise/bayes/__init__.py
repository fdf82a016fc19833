"""Posterior distributions of fitted models."""

from lagwise.bayes.dispatch import posterior
from lagwise.bayes.predictive import PredictiveForecast
from lagwise.bayes.result import Posterior
from lagwise.bayes.var import VARPosterior

__all__ = ["Posterior", "PredictiveForecast", "VARPosterior", "posterior"]
