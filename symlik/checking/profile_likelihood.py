"""Check a likelihood written in some parameters, as `L(mu)`, with the others fixed or profiled out."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr, S, Symbol

from symlik.checking import relations
from symlik.checking.assumptions import Assumptions
from symlik.checking.relations import ChainStep
from symlik.checking.verdict import Verdict, plain_text, undecided, weakest
from symlik.proof.nodes import Lik, LogLik, Partial, evaluated_at, mle_of
from symlik.reader.formula_reader import CONSTANT
from symlik.reader.parsed_text import ParsedText


def check_in_some_parameters(parsed: ParsedText, assumed: Assumptions, step: ChainStep) -> Verdict | None:
    """The verdict under such a reading, unless the step is false under each, or the usual one is enough."""
    model = assumed.model
    if not isinstance(step.head, Lik | LogLik) or step.sign not in ("=", "∝"):
        return None
    names = (parsed.vocabulary.find(token.text) for token in step.statement.sides[0] if token.kind == "NAME")
    written = {symbol for name in names if name is not None for symbol in name.free_symbols}
    free = [p for p in model.params if p in written]
    if not 0 < len(free) < len(model.params):
        return None
    profile = evaluated_at(step.left, {p: mle_of(p) for p in model.params if p not in free})
    has_constant = step.sign == "∝" or step.left.has(CONSTANT) or step.right.has(CONSTANT)
    if not has_constant:
        if relations.check_equal(assumed, step.left, step.right):
            return None
        if verdict := relations.check_equal(assumed, profile, step.right):
            return replace(verdict, reading=step.relation, reason="as a profile likelihood")
    for left in dict.fromkeys([step.left, profile]):
        derivatives = [[_score(side, p, isinstance(step.head, Lik)) for side in (left, step.right)] for p in free]
        if verdict := weakest(relations.check_equal(assumed, *pair) for pair in derivatives):
            left_out = f"it holds only up to what is constant in {', '.join(plain_text(model, p) for p in free)}"
            return replace(verdict, reading=step.right) if has_constant else step.undecided(model, left_out)
    if step.sign == "∝" and isinstance(step.head, LogLik):
        # Of a log-likelihood, "proportional" is said loosely: terms may be dropped as well as factors.
        ratios = [Partial(step.left, p) / Partial(step.right, p) for p in free]
        if all(relations.check_equal(assumed, Partial(ratio, p) + 1, S.One) for ratio in ratios for p in free):
            return undecided(model, "it holds only up to both a term and a factor", step.right)
    return None


def _score(side: Expr, parameter: Symbol, of_logarithm: bool) -> Expr:
    side = side.xreplace({CONSTANT: S.One})
    return Partial(side, parameter) / side if of_logarithm else Partial(side, parameter)
