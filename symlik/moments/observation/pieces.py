"""Moved to `symlik.algebra`."""

from symlik.algebra.analysis.pieces import on_side, switches

__all__ = ["on_side", "switches"]
