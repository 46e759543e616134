"""Formulas at numbers. This layer does no algebra, so the verifier may use it."""
