"""Moved to `symlik.algebra`."""

from symlik.algebra.analysis.growth import Approach, Growth, Unclear, limit

__all__ = ["Approach", "Growth", "Unclear", "limit"]
