"""Expectations: of one observation, from its density, and of statistics of the whole sample."""
