"""Exact moments of statistics of the whole sample."""

from symlik.moments.statistic.rules import expectation, moment_proof, variance

__all__ = ["expectation", "moment_proof", "variance"]
