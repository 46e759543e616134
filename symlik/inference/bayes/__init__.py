"""Posteriors, by recognising the kernel of the likelihood times the prior."""
