"""Refute a row that is in doubt if one change of sign makes it an identity: no context explains such a coincidence."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from sympy import Basic, Expr, Tuple

from symlik.checking.algebra_steps import NO_SUCH_RANGE
from symlik.checking.assumptions import Assumptions
from symlik.checking.named_quantities import try_symbolic
from symlik.checking.relations import check_equal
from symlik.checking.verdict import Verdict, plain_text
from symlik.proof.claims import Relation
from symlik.proof.nodes import Density, Info, Lik, LogLik, Maximiser, Mean, Moment, Named, expand_names, is_one_formula
from symlik.reader.calculus_nodes import Antiderivative, Argmax
from symlik.reader.formula_reader import CONSTANT, PLUS_OR_MINUS

_NOT_ASSERTED = re.compile(
    r"(?i)\b(?:solv\w+|satisf\w+|such that|suppos\w+|requir\w+|not|never|mistake|wrong\w*|incorrect\w*|false|modulo"
    r"|convention)\b|\b(?:where|when|if|iff|whenever)\W*$|満たす|誤"
)
_MOST_EDITS = 16
_SHARE = 0.05


def with_a_wrong_sign(verdict: Verdict, lead: str) -> Verdict | None:
    """A letter alone may be taking a new meaning, and a likelihood may be given with either sign."""
    read = verdict.reading
    if _NOT_ASSERTED.search(lead):
        return None
    if not isinstance(read, Relation) or read.op != "=" or NO_SUCH_RANGE in verdict.reason:
        return None
    sides, assumed = Tuple(read.left, read.right), Assumptions(verdict.model)
    roots = (side.as_base_exp()[0] for side in sides if is_one_formula(side))
    is_plain = sum(not (root.is_Atom or isinstance(root, Named)) for root in roots) == 2
    if not is_plain or sides.has(Lik, LogLik, Info, Maximiser, Argmax, Antiderivative, CONSTANT, PLUS_OR_MINUS):
        return None

    def search() -> Verdict | None:
        example = (refuted := check_equal(assumed, *sides)).counterexample
        if example is None or not (example.claimed.is_finite and example.right.is_finite):
            return None
        edits = ((k, total, term) for k in (1, 0) for total in _sums_in(sides[k]) for term in total.args)
        for k, total, term in islice(edits, _MOST_EDITS):
            mended = sides[k].xreplace({total: total - 2 * term})
            if expand_names(mended) == expand_names(sides[1 - k]):
                return None  # The two sides were meant to differ by that sign.
            if check_equal(assumed, sides[1 - k], mended):
                shown = plain_text(verdict.model, -term if term.could_extract_minus_sign() else term)
                return replace(refuted.with_slip(f"the term {shown} has the wrong sign"), expected=None)
        return None

    return try_symbolic(search, _SHARE)


def _sums_in(expr: Basic) -> Iterator[Expr]:
    """Inside a moment or a function of the author's, the law may have a symmetry that makes either sign right."""
    if not isinstance(expr, Moment | Mean | Density | Named):
        yield from [expr] if expr.is_Add else []
        yield from (total for part in expr.args for total in _sums_in(part))
