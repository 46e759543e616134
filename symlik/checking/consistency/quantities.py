"""Give one name to each quantity that authors write in many ways: a likelihood, a density, a moment, a named law."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Protocol

from sympy import Expr, S, Symbol

from symlik.checking.consistency.terms import (
    DATA,
    INDEX,
    ONE,
    Term,
    add,
    base_of,
    function,
    is_parameter,
    letter,
    multiply,
    number,
    power,
    reciprocal,
    rewritten,
    walk,
)
from symlik.checking.scopes.law_mentions import Parametrisation
from symlik.laws import Family, family_named
from symlik.laws.family import POINT
from symlik.laws.table import AMBIGUOUS, is_a_law
from symlik.reader import ReadError
from symlik.reader.ambiguous_readings import Ambiguity, Reading
from symlik.reader.syntax import Syntax

LIKELIHOOD, LOG_LIKELIHOOD = "L", "ell"
GIVEN_THE_DATA = " | data"
_LIKELIHOODS = dict.fromkeys(["L", "calL", "LK", "Lik", "Likelihood", "likelihood"], LIKELIHOOD)
_LIKELIHOODS |= dict.fromkeys(["l", "ell", "LL", "LLK", "LogL", "LogLik", "logL", "logLik"], LOG_LIKELIHOOD)
_DENSITIES = frozenset(["f", "p", "P", "bbP", "Prob", "pi"])
_SAME_FUNCTION = {"calI": "I"}


class Reader(Protocol):
    reading: Reading
    is_general: bool

    def term(self, node: Syntax) -> Term: ...

    def is_bold(self, node: Syntax) -> bool: ...


def points_of(call: Term) -> tuple[Term, ...]:
    """The arguments of a density that are its own variables. Nothing, for any other term."""
    return call.parts[: call.name.split()[1].count(",") + 1] if call.name.startswith("density ") else ()


def bare_quantity(name: Syntax) -> Term | None:
    """An L with no arguments."""
    is_plain = name.text in _LIKELIHOODS and not name.sup and (not name.sub or name.sub.label() in ("n", "N"))
    return Term("call", _LIKELIHOODS[name.text]) if is_plain else None


def call(reader: Reader, name: Syntax, inside: Syntax) -> Term:
    cut = (
        next((k + 1 for k, joint in enumerate(inside.joints) if joint in "|;"), None) if inside.kind == "list" else None
    )
    first, given = list(inside.items[:cut]), list(inside.items[cut:] if cut else ())
    script = name.sub.label() if name.sub else ""
    if reader.is_general and ("or" in inside.joints or name.primes):
        raise ReadError("this is no margin of one law")
    if given and len(first) == 1 and (family := law_named(name.text)):
        return law_density(reader, family, reader.term(first[0]), given)
    is_a_density = name.text in _DENSITIES or (name.text in "gqh" and "|" in inside.joints)
    if is_a_density and reader.is_general:
        return _in_a_joint_law(reader, first, given)
    if name.text == "m" and not given and first[0].core.text.lower() in DATA:
        return Term("call", "evidence")
    if is_a_density:
        return _density(reader, name.text, script, first, given)
    if name.text in _LIKELIHOODS and (script in ("", "n", "N") or script.lower() in DATA):
        return Term("call", _LIKELIHOODS[name.text], _arguments(reader, inside.items))
    own = _SAME_FUNCTION.get(name.text, name.text)
    if name.sub and script.lower().rstrip("i1") in ("x", "y") and name.sub.core.kind == "name":
        script = script.lower().rstrip("i1")
    elif name.sub and name.sub.core.kind not in ("name", "number"):
        script = repr(name.sub.core.parts and _shape(name.sub))
    return Term("call", f"{own}_{script}" if script else own, _arguments(reader, inside.items))


def _in_a_joint_law(reader: Reader, first: Sequence[Syntax], given: Sequence[Syntax]) -> Term:
    """As a ratio of the margins of one law, so that only the rules of probability make a formula true."""

    def variable(item: Syntax) -> Term:
        item = item.core.parts[0].core if item.core.text == r"\{\}" and item.core.parts else item.core
        item = item.parts[1].core if item.joints == ("=",) and item.parts[1].core.kind == "name" else item
        return letter(item.text) if item.kind == "name" and not item.scripted else letter(repr(_shape(item)))

    def margin(items: Sequence[Syntax]) -> Term:
        if any(piece.kind == "dots" for item in items for piece in item.pieces):
            raise ReadError("a list with dots is no one variable")
        return Term("margin", "", tuple(sorted({*map(variable, items)})))

    return multiply(margin([*first, *given]), reciprocal(margin(given)))


def _shape(node: Syntax) -> object:
    return node.text, node.joints, node.primes, [part and _shape(part) for part in (*node.parts, node.sub, node.sup)]


def _is_a_sample(reader: Reader, item: Syntax) -> bool:
    item = item.core.parts[0].core if item.core.joints == ("=",) else item.core
    is_listed = any(piece.kind == "dots" for piece in item.pieces) or (item.sub and ":" in item.sub.core.joints)
    return bool(is_listed or item.is_name("data", "D", "calD") or (reader.is_bold(item) and item.text.lower() in DATA))


def _arguments(reader: Reader, items: Sequence[Syntax]) -> tuple[Term, ...]:
    """Without a sample, which is only recalled."""
    has_sample = any(_is_a_sample(reader, item) for item in items)
    kept = (each.core for each in items if not _is_a_sample(reader, each))
    values = (each.parts[1] if each.joints == ("=",) else each for each in kept)
    terms = (letter(each.text) if reader.is_bold(each) else reader.term(each) for each in values)
    return tuple(
        each for each in terms if not (has_sample and each.kind == "letter" and each.parts and not is_parameter(each))
    )


def _density(reader: Reader, name: str, script: str, first: list[Syntax], given: list[Syntax]) -> Term:
    """Named after its variables, whatever its letter. That of the whole sample is the likelihood."""
    if name == "f" and not given and len(first) > 1 and not is_parameter(letter(first[0].core.text)):
        given = [each for each in first if is_parameter(letter(each.core.text))]
        first = [each for each in first if each not in given]
    conditions = _arguments(reader, given)
    parameters = tuple(each for each in conditions if each.name not in DATA)
    if any(_is_a_sample(reader, each) for each in first):
        return Term("call", LIKELIHOOD if given or name == "f" or script else "evidence", parameters)
    names, points = [], []
    for item in (each.core for each in first):
        if item.kind == "relation" and (item.joints != ("=",) or item.parts[0].core.kind != "name"):
            return moment("P", [reader.term(each) for each in (*first, *given)])
        subject, point = map(reader.term, item.parts if item.kind == "relation" else (item, item))
        base = base_of(subject)
        names.append(base.name.lower() if len(base.name) == 1 else base.name if base.kind == "letter" else "")
        points.append(point)
    if len(names) == 1 and script and (script[0].isupper() or not is_parameter(letter(script)) or not names[0]):
        names = [script.lower().rstrip("i") if script[0].isupper() else script]
    names = [each if each.isidentifier() or " " in each else "x" for each in names]
    is_of_parameters = all(map(is_parameter, points))
    data = sorted({each.name for each in conditions if each.name in DATA or (each.name in "ktz" and is_of_parameters)})
    has_data = data or any(_is_a_sample(reader, each) for each in given)
    label = f"density {','.join(names)}"
    if has_data and not DATA & {*names}:
        others = sorted(
            min(walk(each), key=lambda part: part.kind != "letter").name for each in parameters if each.name not in data
        )
        return Term("call", f"{label}{GIVEN_THE_DATA}{''.join(f',{each}' for each in others)}", tuple(points))
    label += f" | {','.join(data) or 'data'}" if has_data else ""
    is_marginal = not given and name != "f" and not script and set(names) <= DATA and not points[0].parts
    return Term("call", label + " alone" * is_marginal, (*points, *parameters))


def moment(name: str, of: Sequence[Term]) -> Term:
    """Observations are taken to have one law, so a moment of the first is one of any."""
    whole = Term("moment", name, tuple(of))
    observed = {each for each in walk(whole) if each.kind == "letter" and each.parts and not is_parameter(each)}
    is_summed = any(each.kind in ("sum", "product") for each in walk(whole))
    if is_summed or {each.parts for each in observed} not in ({(INDEX,)}, {(ONE,)}):
        return whole
    return rewritten(whole, {each: letter(each.name, INDEX) for each in observed}.get)


def law_named(name: str) -> Family | None:
    is_clear = (len(name) > 1 or name == "N") and name.lower() not in AMBIGUOUS
    return family_named(name) if is_clear and is_a_law(name) else None


def law_density(reader: Reader, family: Family, point: Term, written: Sequence[Syntax]) -> Term:
    """On its support, under the parametrisation that the reading picks."""
    values = [reader.term(each.core.parts[1] if each.core.joints == ("=",) else each) for each in written]
    if len(values) != len(family.parameters):
        raise ReadError(f"{family.notation} takes {len(family.parameters)} arguments", written[0].start)
    options = _parametrisations(family)
    is_a_square = values[-1].kind == "power" and family.name == "normal"
    density, names = reader.reading.choose(Ambiguity("law", family.name), options[:1] if is_a_square else options)
    return rewritten(density, dict(zip(names, (point, *values), strict=True)).get)


def stated_density(law: Parametrisation, point: Term, arguments: Sequence[Term]) -> Term:
    """That of a law whose parametrisation is known."""
    symbols = {keyword: Symbol(keyword) for keyword, _ in law.arguments}
    density = from_sympy(family_named(law.family)(**symbols).density(POINT))
    return rewritten(
        density, dict(zip(map(from_sympy, (POINT, *symbols.values())), (point, *arguments), strict=True)).get
    )


@cache
def _parametrisations(family: Family) -> list[tuple[Term, tuple[Term, ...]]]:
    own = [POINT, *family.parameters]
    options = [(family.density, own)]
    options += [
        (
            family.density.xreplace({each.replaces: each.formula}),
            [each.symbol if s == each.replaces else s for s in own],
        )
        for each in family.conventions
    ]
    options += [(family.density.xreplace({POINT: POINT + 1}), own)] if family.name == "geometric" else []
    return [(from_sympy(density), tuple(map(from_sympy, names))) for density, names in options]


def from_sympy(formula: Expr) -> Term:
    if formula.is_Symbol:
        return letter(f"law's {formula.name}")
    if formula.is_Rational and not formula.is_Integer:
        return multiply(number(formula.p), reciprocal(number(formula.q)))
    if formula.is_Atom:
        return number({S.Pi: "pi", S.Exp1: "e"}.get(formula, formula))
    parts = [from_sympy(part) for part in formula.args]
    if formula.is_Add or formula.is_Mul or formula.is_Pow:
        return (add if formula.is_Add else multiply if formula.is_Mul else power)(*parts)
    return function(type(formula).__name__.lower(), *parts)
