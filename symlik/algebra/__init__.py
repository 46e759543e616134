"""Derivatives, fractions, logarithms, signs and sums over a sample. Nothing here knows any statistics."""
