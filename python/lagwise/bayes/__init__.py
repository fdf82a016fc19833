"""Posterior distributions of fitted models."""

from lagwise.bayes.arima import ARIMAPosterior
from lagwise.bayes.dispatch import posterior
from lagwise.bayes.predictive import PredictiveForecast
from lagwise.bayes.result import Posterior
from lagwise.bayes.var import VARPosterior
from lagwise.bayes.varma import VARMAPosterior

__all__ = ["ARIMAPosterior", "Posterior", "PredictiveForecast", "VARMAPosterior", "VARPosterior", "posterior"]
