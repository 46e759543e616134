"""Read what a document says of an observation's law by name: its shape, entropy, mode, quantiles and hazard."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial

from sympy import Abs, Expr, Piecewise, S, Symbol, expand_log, log, solve, together

from symlik.algebra.calculus import derivative
from symlik.moments.recognition import observation_law
from symlik.proof.claims import Relation
from symlik.proof.nodes import Expect, Indicator, Var
from symlik.reader import densities
from symlik.reader.ambiguous_readings import Ambiguity
from symlik.reader.cursor import Cursor, arguments_in
from symlik.reader.errors import ReadError
from symlik.reader.formula_reader import FormulaReader
from symlik.reader.syntax import Syntax

_BASE = re.compile(r"\\log\s*_\s*\{?\s*(\d{1,2}|[a-df-z])")


def read_summary(reader: FormulaReader, cursor: Cursor) -> Expr | None:
    """Single letters have these meanings only where the text speaks of entropy or of lifetimes."""
    vocabulary, model, node, group = reader.vocabulary, reader.model, cursor.pieces[cursor.at], cursor.brackets(1)
    if not (vocabulary.in_document and vocabulary.has_model and model.identical and group):
        return None
    if "entropy" in vocabulary.conventions and (entropy := _entropy(reader, node, arguments_in(group))) is not None:
        cursor.at += 2
        return reader.apply_power(entropy, group)
    if len(model.support) != 1:
        return None
    if node.primes or vocabulary.knows(node.text) or (f"{node.text}()", "") in vocabulary.defined:
        return None
    (x,), inside = model.support, arguments_in(group)
    is_labelled = node.sub_label == x.name.upper()
    is_inverse = node.is_name("F") and node.sup_label == "-(1)"
    if (is_inverse and (is_labelled or not node.sub)) or (node.is_name("Q") and is_labelled and not node.sup):
        value = _quantile(reader, reader.value(inside.items[0]), node.start) if len(inside.items) == 1 else None
    elif node.sup:
        return None
    elif inside.kind == "name" and inside.text == x.name.upper() and not (inside.scripted or node.sub):
        value = _of_the_variable(reader, node, x)
    elif "survival" in vocabulary.conventions and node.is_name("S", "R", "h", "H") and not model.discrete:
        value = _of_a_time(reader, node, group)
    else:
        return None
    if value is not None:
        cursor.at += 2
    return None if value is None else reader.apply_power(value, group)


def _of_the_variable(reader: FormulaReader, node: Syntax, x: Symbol) -> Expr | None:
    model, name, choose = reader.model, node.text, partial(reader.reading.choose, Ambiguity("range", node.text))
    if name.lower() in ("skew", "skewness"):
        return Expect((x - Expect(x)) ** 3) / Var(x) ** (3 * S.Half)
    if name.lower() in ("kurt", "kurtosis"):
        return Expect((x - Expect(x)) ** 4) / Var(x) ** 2 - choose((0, 3))
    if name == "median" and model.n == 1:
        return _quantile(reader, S.Half, node.start)
    return _mode(reader, x) if name.lower() == "mode" and model.n == 1 else None


def _entropy(reader: FormulaReader, node: Syntax, inside: Syntax) -> Expr | None:
    """H(X), H(X, Y), H(Y | X), and the mutual information I(X; Y)."""
    model, vocabulary, items = reader.model, reader.vocabulary, [item.core for item in inside.items]
    variables = [vocabulary.find(item.text) if item.text.isupper() and not item.scripted else None for item in items]
    is_free = not (node.scripted or vocabulary.knows(node.text) or (f"{node.text}()", "") in vocabulary.defined)
    if not (is_free and node.is_name("H", "h", "I") and all(x in model.support for x in variables)):
        return None

    def of(kept: list[Expr]) -> Expr:
        density = densities.marginalise(model, {x: x for x in kept}, {}, node.start)
        return -Expect(log(density)) if kept else S.Zero

    if node.text != "I":
        value = of(variables) - of(variables[inside.joints.index("|") + 1 :] if "|" in inside.joints else [])
    elif len(variables) == 2 and "|" not in inside.joints:
        value = of(variables[:1]) + of(variables[1:]) - of(variables)
    else:
        return None
    # The unit is that of any logarithm in the display, or else the nat or the bit.
    written = [S(int(base)) if base.isdigit() else vocabulary.find(base) for base in _BASE.findall(reader.source)]
    bases = [*dict.fromkeys(filter(None, written))] or [S.Exp1, S(2)]
    return value / log(reader.reading.choose(Ambiguity("range", "entropy"), bases))


def _quantile(reader: FormulaReader, level: Expr, at: int) -> Expr:
    from symlik.inference.distributions.formulas import named_quantile

    model = reader.model
    law = None if model.discrete else observation_law(model)
    if law is None or model.varies(level) or (value := named_quantile(law, level)) is None:
        raise ReadError("symlik has no formula for this quantile", at)
    _assume(reader, Relation(S.Zero, "<", level), Relation(level, "<", S.One))
    return value


def _mode(reader: FormulaReader, x: Symbol) -> Expr | None:
    """The density's one stationary point, where that is a maximum in the support. With none, it is the lower end."""
    model, domain = reader.model, reader.model.support[x]
    if model.discrete or reader.vocabulary.posterior or model.density.has(Abs, Indicator, Piecewise):
        return None
    slope = together(derivative(expand_log(log(model.density), force=True), x))
    roots = solve(slope, x, check=False) if slope.has(x) else []
    if slope == 0 or len(roots) > 1 or (not roots and domain.low.is_infinite):
        return None
    if not roots:
        _assume(reader, Relation(slope, "<", S.Zero))
        return domain.low
    inside = (Relation(domain.low, "<", roots[0]), Relation(roots[0], "<", domain.high))
    _assume(reader, *inside, Relation(derivative(slope, x).xreplace({x: roots[0]}), "<", S.Zero))
    return roots[0]


def _assume(reader: FormulaReader, *conditions: Relation) -> None:
    """For this display alone, whose vocabulary is a copy."""
    needed = (each for each in conditions if each.symbols and not (each.left.is_infinite or each.right.is_infinite))
    reader.vocabulary.conditions = [*reader.vocabulary.conditions, *needed]


def _of_a_time(reader: FormulaReader, node: Syntax, group: Syntax) -> Expr | None:
    first = arguments_in(group).items[0].core
    if first.kind == "name" and reader.vocabulary.find(first.text) in reader.model.params:
        return None
    survival = 1 - densities.read_cdf(reader, node, group)
    if node.text == "h":
        return densities.read_density_call(reader, replace(node, text="f"), group) / survival
    return -log(survival) if node.text == "H" else survival
