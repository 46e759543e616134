"""Exact moments of statistics of the whole sample."""

from symlik.moments.statistic.result import Result
from symlik.moments.statistic.rules import covariance, expectation, moment_proof, variance

__all__ = ["Result", "covariance", "expectation", "moment_proof", "variance"]
