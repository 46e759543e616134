"""Formulas as plain trees that keep the author's grouping, since nothing here simplifies."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from symlik.reader.commands import GREEK


class Term(NamedTuple):
    """
    | kind | name | parts |
    | --- | --- | --- |
    | `number` | its digits | |
    | `letter` | `x`, `hat theta` | its indices |
    | `add`, `multiply`, `power`, `negative`, `reciprocal` | | the operands |
    | `function` | `log`, `<`, `cases` | the arguments |
    | `sum`, `product`, `integral` | | the body, the variable and its two ends |
    | `mean` | `density`, or `kernel` if the mass is not 1 | the body, the variable and its density |
    | `derivative`, `maximiser` | | the body and the variable |
    | `at` | `limit`, for an end that is only approached | the body, the variable and its value |
    | `call` | `L`, `density x`, `g` | the arguments |
    | `moment` | `E`, `Var`, `P` | what it is of |
    | `margin` | | the variables of a joint density, of any law |
    | `defined` | | a letter and its formula |
    | `unknown` | that of a call or a moment with no formula | what it depends on |
    """

    kind: str
    name: str = ""
    parts: tuple[Term, ...] = ()


def number(digits: object) -> Term:
    return Term("number", str(digits))


def letter(name: str, *indices: Term) -> Term:
    return Term("letter", name, indices)


def function(name: str, *arguments: Term) -> Term:
    return Term("function", name, arguments)


def add(*terms: Term) -> Term:
    return terms[0] if len(terms) == 1 else Term("add", "", terms)


def multiply(*factors: Term) -> Term:
    return ONE if not factors else factors[0] if len(factors) == 1 else Term("multiply", "", factors)


def power(base: Term, exponent: Term) -> Term:
    return Term("power", "", (base, exponent))


def negative(term: Term) -> Term:
    return Term("negative", "", (term,))


def reciprocal(term: Term) -> Term:
    return Term("reciprocal", "", (term,))


def at(body: Term, variable: Term, value: Term) -> Term:
    return body if variable == value else Term("at", "", (body, variable, value))


ZERO, ONE, TWO, INFINITY = number(0), number(1), number(2), number("inf")
INDEX = letter("i")
CONSTANT = letter("const")
"""An unnamed term or factor."""
BINDERS = ("sum", "product", "integral", "at", "mean", "maximiser")
DATA = frozenset(["x", "y", "data", "D", "calD"])


def walk(term: Term) -> Iterator[Term]:
    """It and all its parts."""
    pending = [term]
    while pending:
        yield (each := pending.pop())
        pending += each.parts


def has(term: Term, *kinds: str) -> bool:
    return any(each.kind in kinds for each in walk(term))


def rewritten(term: Term, rule: Callable[[Term], Term | None]) -> Term:
    """With the outermost parts that the rule changes."""
    if (found := rule(term)) is not None:
        return found
    return term._replace(parts=tuple(rewritten(part, rule) for part in term.parts)) if term.parts else term


def free_letters(term: Term) -> set[Term]:
    """Those that no sum, integral or substitution binds, with their indices among them."""
    if term.kind in BINDERS:
        body, variable, *ends = term.parts
        if term.kind == "mean":
            return (free_letters(body) | free_letters(ends[0])) - {variable}
        inside = free_letters(body)
        is_used = term.kind != "at" or variable in inside or has(body, "unknown")
        return (inside - {base_of(variable)}).union(*map(free_letters, ends if is_used else ()))
    if term.kind == "defined":
        return free_letters(term.parts[1])
    return ({term} if term.kind == "letter" else set[Term]()).union(*map(free_letters, term.parts))


def names_of(term: Term) -> set[str]:
    """Those of its free letters. A subscript 0 makes another letter."""
    return {each.name + "_0" * (each.parts == (ZERO,)) for each in free_letters(term)}


def without_hat(name: str) -> str:
    return name.removeprefix("hat ")


def base_of(term: Term) -> Term:
    """The sigma of a parameter sigma^2."""
    return term.parts[0] if term.kind == "power" else term


def is_parameter(term: Term) -> bool:
    """By custom."""
    base = base_of(term)
    name = without_hat(base.name).partition("_")[0]
    return base.kind == "letter" and (name == "p" or (name in GREEK and name != "epsilon"))
