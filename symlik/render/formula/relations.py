"""LaTeX for the claims that are formulas, and for sets. Claims that need words are in `prose/*/claim.toml`."""

from __future__ import annotations

from typing import NamedTuple

from sympy import Basic, Expr, Integer, S, Sum, Symbol

from symlik.proof.claims import (
    Claim,
    Covers,
    Equivalent,
    HasDistribution,
    Relation,
    SameSign,
    Tends,
    TendsInProbability,
    TendsToChiSquare,
    TendsToNormal,
)
from symlik.proof.domain import Domain
from symlik.proof.families import FamilyLetter, Member
from symlik.proof.matrices import MatrixLetter, entry_of, shape_of
from symlik.proof.nodes import Estimate, ExpectGiven, contains_node
from symlik.render.formula.algebra import OPERATORS, PrintContext
from symlik.render.formula.laws import law_of
from symlik.render.formula.letters import script
from symlik.render.formula.numbers import number_latex
from symlik.render.formula.printer import Printer

_MOST_MEMBERS_SHOWN = 5


class Sides(NamedTuple):
    """A formula, split where rows are aligned."""

    left: str
    sign: str
    right: str

    def __str__(self) -> str:
        return " ".join(filter(None, [self.left, self.sign, self.right]))


def is_about_random(claim: Claim | None) -> bool:
    """Whether the observations in it are random variables even outside E and Var."""
    if not isinstance(claim, Relation):
        return False
    sides = S(claim.left), S(claim.right)
    return isinstance(claim.left, Estimate) or any(contains_node(side, ExpectGiven) for side in sides)


def sides_of(printer: Printer, claim: Claim, at: PrintContext) -> Sides | None:
    """None for a claim that takes words."""
    show = printer.formula
    match claim:
        case Relation(left, op, right):
            at = at._replace(random=at.random or is_about_random(claim))
            head = show(left, at)
            value = (
                _chance(printer, S(right), at) if head.startswith(r"\Prob") else printer.meaning(S(left), S(right), at)
            )
            return Sides(head, printer.order_sign(OPERATORS[op], left, right), value)
        case Equivalent(first, second, _):
            return Sides(str(sides_of(printer, first, at)), r"\iff", str(sides_of(printer, second, at)))
        case SameSign(first, second):
            left, right = (r"\operatorname{sign}" + printer.bracketed(show(side, at), at) for side in (first, second))
            return Sides(left, "=", right)
        case Tends(expr, variable, to, side, limit):
            mark = "" if S(to).is_infinite or not side else "^+" if side > 0 else "^-"
            end = printer.base(S(to), at.small) if mark else show(to, at.small)
            body = printer.bracketed(show(expr, at), at) if printer.is_sum(expr) else show(expr, at)
            return Sides(f"\\lim_{{{show(variable, at)} \\to {end}{mark}}} {body}", "=", show(limit, at))
        case HasDistribution(statistic, named):
            at = at._replace(random=True)
            return Sides(show(statistic, at), r"\sim", law_of(printer, named, at))
        case Covers(low, target, high, level, exactly):
            at = at._replace(random=True)
            event = r" \le ".join(show(part, at) for part in (low, target, high))
            return Sides(
                r"\Prob" + printer.bracketed(event, at), "=" if exactly else r"\ge", _chance(printer, level, at)
            )
        case TendsInProbability(statistic, limit):
            arrow = printer.sign(r"\xrightarrow{p}", "in_probability")
            return Sides(show(statistic, at._replace(random=True)), arrow, show(limit, at))
        case TendsToNormal(statistic, variance):
            law = r"\mathcal{N}" + printer.bracketed(f"0, {show(variance, at)}", at)
            return Sides(show(statistic, at._replace(random=True)), printer.sign(r"\xrightarrow{d}", "in_law"), law)
        case TendsToChiSquare(statistic, degrees, _):
            law = r"\chi^2" + script("_", show(S(degrees), at.small._replace(inline=True)))
            return Sides(show(statistic, at._replace(random=True)), printer.sign(r"\xrightarrow{d}", "in_law"), law)
    return None


def _chance(printer: Printer, value: Expr, at: PrintContext) -> str:
    """A level or a tail area as tables give it: 0.025 and not 1/40."""
    is_level = value.is_Rational and value.q % 5 == 0 and 1000 % value.q == 0 and value.q >= 10
    return number_latex(printer, value) if is_level else printer.formula(value, at)


def set_of(printer: Printer, domain: Domain, at: PrintContext) -> str:
    def show(*members: Basic | None) -> str:
        return ", ".join(r"\dots" if member is None else printer.formula(member, at.small) for member in members)

    low, high = domain.low, domain.high
    if domain.values is not None and (len(domain.values) <= _MOST_MEMBERS_SHOWN or not domain.integer):
        return f"\\{{{show(*domain.values)}\\}}"
    if low.is_infinite and high.is_infinite:
        return r"\mathbb{Z}" if domain.integer else r"\mathbb{R}"
    if not domain.integer:
        return f"{'(' if domain.low_open else '['}{show(low, high)}{')' if domain.high_open else ']'}"
    if low.is_infinite:
        return f"\\{{{show(None, high - 1, high)}\\}}"
    rest: list[Expr | None] = [low + Integer(2), None] if high.is_infinite and low.is_Integer else [None]
    return f"\\{{{show(low, low + 1, *rest, *([] if high.is_infinite else [high]))}\\}}"


def range_of(printer: Printer, symbol: Symbol, domain: Domain, at: PrintContext) -> str:
    """Inequalities in increasing order, where they can say it."""
    if isinstance(symbol, MatrixLetter | FamilyLetter):
        return _range_of_entries(printer, symbol, domain, at)
    name, low, high = (printer.formula(part, at.small) for part in (symbol, domain.low, domain.high))
    if domain.discrete or (domain.low.is_infinite and domain.high.is_infinite):
        return f"{name} \\in {set_of(printer, domain, at)}"
    if domain.high.is_infinite:
        return f"{name} {OPERATORS['>' if domain.low_open else '>=']} {low}"
    upper = f"{name} {OPERATORS['<' if domain.high_open else '<=']} {high}"
    return upper if domain.low.is_infinite else f"{low} {OPERATORS['<' if domain.low_open else '<=']} {upper}"


def _range_of_entries(printer: Printer, letter: Expr, domain: Domain, at: PrintContext) -> str:
    if isinstance(letter, FamilyLetter):
        indices = [Symbol(index.name) for index in printer.model.originals[letter].as_base_exp()[0].indices]
        member = Member(letter, *indices)
        if letter.member_shape:
            return _range_of_entries(printer, member, domain, at)
        if domain.constraint is None:
            return range_of(printer, member, domain, at)
        total = printer.formula(Sum(member, (indices[-1], *letter.ranges[-1])), at.small)
        return rf"{printer.formula(member, at)} \ge 0,\ {total} = 1"
    shape = shape_of(letter) or ()
    name, sizes = printer.formula(letter, at.small), shape[: 1 if shape[1:] == (1,) else 2]
    power = script("^", r" \times ".join(printer.base(size, at.small) for size in sizes))
    text = rf"{name} \in {set_of(printer, domain, at)}{power}"
    if domain.constraint == "positive_definite":
        return rf"{text},\ {sides_of(printer, Relation(letter, '>', S.Zero), at)}"
    if domain.constraint == "simplex":
        place = printer.model.unused("k", "j")
        summed = entry_of(letter, place) if len(sizes) == 1 else entry_of(letter, printer.model.unused("r"), place)
        return rf"{text},\ {printer.formula(Sum(summed, (place, 0, sizes[-1] - 1)), at.small)} = 1"
    return text
