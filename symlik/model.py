"""The model: declare a density, and ask it questions."""

from __future__ import annotations

from typing import Any

from sympy import Symbol

from symlik.proof.declare import Sets, declare


class Model:
    """A sample from a density with unknown parameters."""

    def __init__(
        self,
        density: Any,
        *,
        support: Sets,
        params: Sets,
        known: Sets | None = None,
        covariates: Sets | None = None,
        index: Symbol | None = None,
        previous: Sets | None = None,
        size: int | Symbol | None = None,
    ) -> None:
        self.declaration = declare(density, support, params, known, covariates, index, previous, size)
