"""Likelihood, its maximum, information, and the properties of estimators."""
