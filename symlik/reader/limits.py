"""How much the reader takes."""

MOST_CHARACTERS = 20_000
"""In one formula or display, before and after its macros are expanded."""
MOST_DEPTH = 30
"""Brackets, arguments and operators inside one another."""
MOST_DIGITS = 100
"""In a number as it is typed."""
MOST_BITS = 10_000
"""In a number that a power or a factorial builds: about 3,000 digits."""
LARGEST_EXPONENT = 1_000_000
LARGEST_FACTORIAL = 1000
HIGHEST_DERIVATIVE = 6
