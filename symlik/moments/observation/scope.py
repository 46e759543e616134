"""Moved to `symlik.algebra`."""

from symlik.algebra.analysis.scope import Scope
from symlik.algebra.conditions import condition, merged
from symlik.algebra.finishing import finished

__all__ = ["Scope", "condition", "finished", "merged"]
