"""A function of one variable on a range: its terms, its limits at the ends, and its kinks."""
