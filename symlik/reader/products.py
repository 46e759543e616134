"""Group the pieces of a term into factors, and pass each to the module that reads its kind."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sympy import Expr, Max, S

from symlik.proof.nodes import Total
from symlik.reader import (
    arithmetic,
    bayes,
    defined_functions,
    derivatives,
    ellipsis,
    families,
    functions,
    generic_functions,
    integrals,
    law_summaries,
    maxima,
    moments,
    named_densities,
    names,
    operators,
    quantiles,
    special_functions,
    symbols,
)
from symlik.reader.ambiguous_readings import Ambiguity
from symlik.reader.cursor import Cursor, Factor, multiply_factors
from symlik.reader.errors import ReadError
from symlik.reader.formula_reader import FormulaReader, TermReader
from symlik.reader.indices import ANY_INDEX, unbound_indices
from symlik.reader.syntax import Syntax


def read_product(reader: FormulaReader, pieces: Sequence[Syntax]) -> Expr:
    last = pieces[-1]
    if last.is_name("at") and len(pieces) > 1:
        with reader.nested(last):
            if last.sub and last.sup and not last.primes:
                body = Syntax("term", "", pieces[0].start, last.start, tuple(pieces[:-1]))
                return derivatives.read_between_limits(reader, body, last)
            return derivatives.read_evaluated_at(reader, read_product(reader, pieces[:-1]), last)
    for before, piece in zip([None, *pieces], pieces, strict=False):
        # A typist who braces the body of a sum or a product shows how far it reaches.
        if not (reader.vocabulary.in_document and before and before.text in ("sum", "prod")):
            reader.refuse_unseen_brackets(piece)
    found = reader.factors(Cursor(pieces))
    return found[0].multiplier if len(found) == 1 else multiply_factors(found)


def read_factors(reader: FormulaReader, cursor: Cursor) -> list[Factor]:
    """Everything from the cursor to the end of the term."""
    found: list[Factor] = []
    while cursor.pushed_back or cursor.peek():
        new = cursor.pushed_back.popleft() if cursor.pushed_back else _read_next_factor(reader, cursor)
        if found and not new.joint and found[-1].joint == "/" and reader.reading.offers_slashes:
            # The likelier reading comes first, since only so many combinations are tried.
            # An author means the same by the same divisor throughout a step.
            divisor = Ambiguity("slash", reader.written(found[-1].first, new.last).replace(" ", ""))
            joint = reader.reading.choose(divisor, "*/" if new.first.kind == "operator" else "/*")
            new = new._replace(joint=joint)
        if found and not new.joint:
            _refuse_unclear_neighbours(reader, found, new, cursor.pieces[-1])
        if new.joint and not found:
            raise ReadError("an operator has nothing to act on", new.first.start)
        found.append(new)
    return ellipsis.expand_in_product(reader.model, found)


def _read_next_factor(reader: FormulaReader, cursor: Cursor) -> Factor:
    joint = cursor.take().text if cursor.pieces[cursor.at].kind == "joint" else ""
    first = cursor.peek()
    if first is None:
        raise ReadError(f"nothing follows this {joint}", cursor.last.start)
    if first.kind == "dots":
        return Factor(None, joint, cursor.take(), first)
    value = reader.factor(cursor)
    if joint == "/" and cursor.pushed_back and first.text == "sum":
        whole, rest = reader.written(first, cursor.last), reader.written(cursor.pushed_back[0].first, cursor.last)
        readings = f"/({whole})", f"/({reader.written(first)} …) {rest}"
        raise ReadError("a sum after a slash may or may not cover its last factor", first.start, readings)
    if joint == "/" and value is S.Zero:
        raise ReadError("this divides by zero", first.start)
    return Factor(value, joint, first, cursor.last)


def _refuse_unclear_neighbours(reader: FormulaReader, found: list[Factor], new: Factor, end: Syntax) -> None:
    before = found[-1]
    if before.joint == "/":
        top = reader.written(found[0].first, found[-2].last)
        bottom, rest = reader.written(before.first, before.last), reader.written(new.first, end)
        readings = f"{top}/({bottom} {rest})", f"({top}/{bottom}) {rest}"
        raise ReadError("a product after a slash is ambiguous", new.first.start, readings)
    if before.last.kind == "number" and not before.last.scripted and before.first is before.last:
        whole, rest = reader.written(before.first), reader.written(new.first)
        mixed = new.first.kind == "frac" and all(part.core.kind == "number" for part in new.first.parts)
        if (mixed and not new.first.sup) or (new.first.kind == "number" and new.first is new.last):
            readings = f"{whole} + {rest}" if mixed else whole + rest, rf"{whole} \cdot {rest}"
            raise ReadError("two numbers side by side are ambiguous", new.first.start, readings)


def read_factor(reader: FormulaReader, cursor: Cursor) -> Expr:
    """The next piece, with whatever it acts on."""
    with reader.nested(cursor.pieces[cursor.at]):
        for special in (
            families.read_member,
            quantiles.read_quantile,
            maxima.read_maximum,
            _inner_product,
            named_densities.read_named_density,
            defined_functions.read_call,
            law_summaries.read_summary,
            derivatives.read_derivative,
            generic_functions.read_differential,
            generic_functions.read_generic_call,
            bayes.read_bayesian_density,
            functions.read_prefixed_binomial,
            special_functions.read_special_function,
            functions.read_indicator,
        ):
            if (value := special(reader, cursor)) is not None:
                return value
        node = strip_braces(cursor.take())
        if node.kind == "operator":
            if node.text == "lim":
                return integrals.read_limit(reader, node, cursor)
            read = operators.read_large_operator if node.text in operators.LARGE else functions.read_function
            return read(reader, node, cursor)
        if node.kind == "call":
            return functions.read_plain_call(reader, node)
        if node.kind == "accent":
            return names.read_accent(reader, node, cursor)
        if node.kind == "name":
            return names.read_name(reader, node, cursor)
        return _read_scripted_atom(reader, node)


def _inner_product(reader: FormulaReader, cursor: Cursor) -> Expr | None:
    r"""x^T y and (x - \mu)^\top (x - \mu) are sums over the sample."""
    model, first, second = reader.model, strip_braces(cursor.pieces[cursor.at]), cursor.peek(1)
    if model.n == 1 or first.sub or not (first.sup and first.sup.core.is_name("T", "top")) or second is None:
        return None
    if not all(node.kind in ("name", "group") and not node.primes for node in (first, second)) or second.scripted:
        return None
    if not all(any(map(reader.vocabulary.column, node.names())) for node in (first, second)):
        return None
    with reader.nested(first, ANY_INDEX):
        columns = [reader.value(node.bare) for node in (first, second)]
    if not all(model.varies(column) and not unbound_indices(column) for column in columns):
        return None
    cursor.at += 2
    return Total(columns[0] * columns[1])


def strip_braces(node: Syntax) -> Syntax:
    r"""Braces around one letter, as in `{x}_i` or `\mathbf{E}`, change nothing."""
    inner = node.bare.core
    if node.text != "{}" or inner.kind not in ("name", "accent", "operator") or (inner.sub and node.sub):
        return node
    if inner.sup and node.sup:
        return node
    return inner.with_scripts_of(node)


def _read_scripted_atom(reader: FormulaReader, node: Syntax) -> Expr:
    if node.kind == "group" and node.text == "[]" and node.parts and node.sub and node.sup and not node.primes:
        return derivatives.read_between_limits(reader, node.parts[0], node)
    if node.kind == "group" and node.text == "⟨⟩":
        return reader.apply_power(moments.read_angle_brackets(reader, node), node)
    value = reader.atom(node)
    if node.sup and node.sup.is_name("+") and not (node.sub or node.primes):
        return Max(0, arithmetic.require_real(value, node.start), evaluate=False)
    if node.sub and node.sub.is_name("+"):
        value = Max(0, arithmetic.require_real(value, node.start), evaluate=False)
    elif node.sub:
        value = _apply_subscript(reader, node, node.sub, value)
    if node.primes:
        value = derivatives.read_primes(reader, value, node)
    return reader.apply_power(value, node)


def _apply_subscript(reader: FormulaReader, node: Syntax, sub: Syntax, value: Expr) -> Expr:
    if node.kind == "group" and sub.core.kind == "relation":
        return derivatives.read_evaluated_at(reader, value, replace(node, sup=None))
    if node.kind == "group" and not node.sup and sub.core.text == "()" and reader.model.varies(value):
        return symbols.read_observation(reader, value, sub)
    raise ReadError("this takes no subscript", sub.start)


TERM_READER = TermReader(read_product, read_factors, read_factor)
