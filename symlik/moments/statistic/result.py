"""What a rule returns, and the record in which it gathers the pieces."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sympy import Expr

from symlik.moments.found import Found
from symlik.proof.declaration import Declaration
from symlik.proof.steps import Proof

Solver = Callable[[Declaration, Expr], Found]
"""How a rule asks for the moment of a simpler statistic."""

Prover = Callable[[Declaration, Any, Expr], Proof]
"""The same as a lemma, with `Expect` or `Var` to say which moment."""
