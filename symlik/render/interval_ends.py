"""State an interval as a centre give or take a margin, or with the special cases of its ends apart."""

from __future__ import annotations

from sympy import Add, Expr, Piecewise, S

from symlik.proof.steps import Phrase, phrase
from symlik.render.catalogue import Catalogue


def centre_and_margin(low: Expr, high: Expr) -> tuple[Expr, Expr] | None:
    centre = Add(*set(Add.make_args(low)).intersection(Add.make_args(high)))
    margin = high - centre
    is_one_term = not (margin.is_Add or margin.could_extract_minus_sign())
    return (centre, margin) if centre != 0 and low == centre - margin and is_one_term else None


def with_plain_ends(statement: Phrase, words: Catalogue) -> Phrase:
    terms, symmetric = dict(statement.terms), f"{statement.key}_symmetric"
    if statement.key not in ("interval.exact", "interval.conservative", "bayes.credible"):
        return statement
    if words.get(symmetric) and (found := centre_and_margin(terms["low"], terms["high"])):
        return phrase(symmetric, centre=found[0], margin=found[1], **terms)
    cases = []
    for side in ("low", "high"):
        if isinstance(end := terms[side], Piecewise) and len(end.args) == 2 and end.args[1].cond is S.true:
            (value, case), (terms[side], _) = end.args
            cases.append(phrase(f"interval.{side}_end_if", value=value, case=case))
    usual = phrase(statement.key, **terms)
    return phrase("interval.with_cases", statement=usual, cases=tuple(cases)) if cases else statement
