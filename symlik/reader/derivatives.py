"""Read derivatives in Leibniz's, prime and subscript notation, and the "evaluated at" bar."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product

from sympy import Basic, Expr, Le, S, Symbol, log, sqrt

from symlik.proof.families import Member
from symlik.proof.family_formulas import typical_member
from symlik.proof.nodes import (
    At,
    Density,
    Estimate,
    Lik,
    LogLik,
    Named,
    Nth,
    Partial,
    Prob,
    Square,
    evaluated_at,
    map_args,
    mle_of,
    symbols_in,
    unbound_symbols,
)
from symlik.reader.ambiguous_readings import Ambiguity
from symlik.reader.calculus_nodes import LimitFromAbove, LimitFromBelow
from symlik.reader.cursor import BRACKETS, Cursor, Factor, multiply_factors
from symlik.reader.errors import ReadError
from symlik.reader.formula_reader import Array, FormulaReader
from symlik.reader.indices import BoundIndex
from symlik.reader.size_limits import HIGHEST_DERIVATIVE
from symlik.reader.syntax import Syntax


def read_derivative(reader: FormulaReader, cursor: Cursor) -> Expr | None:
    """Read a derivative, if one starts at the cursor."""
    node = cursor.pieces[cursor.at]
    below = _denominator_pieces(node) if node.kind == "frac" else ()
    if below and is_derivative_sign(node.parts[0].pieces[0]) and _are_differentials(reader, below):
        cursor.take()
        sign, *body = node.parts[0].pieces
        if node.scripted and not (body and not node.sub and not node.primes):
            raise ReadError("a derivative needs brackets to take this script", node.start)
        return reader.apply_power(_read_leibniz(reader, sign, body, below, cursor), node)
    if node.is_operator("partial", "nabla") and (node.sub or node.text == "nabla"):
        cursor.take()
        under = [piece for item in node.sub.items for piece in item.pieces] if node.sub else []
        if node.text == "nabla" and len(reader.model.params) > 1 and equals_a_matrix(reader, node):
            return _read_gradient_or_hessian(reader, node, cursor)
        by = [reader.value(piece) for piece in under] or [_only_parameter(reader, node)]
        by *= _order(reader, node) if len(by) == 1 else 1
        return build_derivative(reader, _read_operand(reader, cursor, node), by, node)
    return _read_slash_derivative(reader, cursor) if is_derivative_sign(node) else None


def equals_a_matrix(reader: FormulaReader, node: Syntax) -> bool:
    return re.search(r"\\begin\{[pb]?matrix", reader.source[node.end :]) is not None


def choose_parameter_order(reader: FormulaReader, node: Syntax, named: Sequence[Expr] = ()) -> tuple[Expr, ...]:
    """Where the parameters are not listed, their order is open, and so is whether a scale or its square is meant."""
    params = tuple(reader.model.params)
    others = tuple(sqrt(p) if isinstance(p, Square) else p**2 if p.name == "sigma" else p for p in params)
    orders = [tuple(named)] if named else list(dict.fromkeys([params, others, params[::-1], others[::-1]]))
    return reader.reading.choose(Ambiguity("range", str(node.start)), orders)


def _read_gradient_or_hessian(reader: FormulaReader, node: Syntax, cursor: Cursor) -> Expr:
    """The first or second derivatives by all the parameters."""
    order = _order(reader, node)
    of_all = not node.sub or (node.sub.label() == "theta" and reader.vocabulary.find("theta") is None)
    if order not in (1, 2) or not of_all:
        raise ReadError("symlik reads a gradient or a Hessian only by all the parameters", node.start)
    body, by = _read_operand(reader, cursor, node), choose_parameter_order(reader, node)
    return Array(len(by), *(build_derivative(reader, body, each, node) for each in product(by, repeat=order)))


def _denominator_pieces(fraction: Syntax) -> tuple[Syntax, ...]:
    """`(d v)^2` is `d v d v`."""
    under = fraction.parts[1].core
    twice = under.text == "()" and under.parts and under.sup_label == "2"
    return under.parts[0].pieces * 2 if twice else under.pieces


def _read_slash_derivative(reader: FormulaReader, cursor: Cursor) -> Expr | None:
    sign, *rest = cursor.pieces[cursor.at :]
    slash = next((k for k, piece in enumerate(rest) if piece.kind == "joint" and piece.text == "/"), len(rest))
    length = 0
    most = min(2 * _order(reader, sign), len(rest) - slash - 2)
    while length < most and _are_differentials(reader, rest[slash + 1 : slash + length + 3]):
        length += 2
    if not length:
        return None
    cursor.at += slash + length + 2
    return _read_leibniz(reader, sign, rest[:slash], rest[slash + 1 : slash + length + 1], cursor)


def is_derivative_sign(node: Syntax) -> bool:
    return not node.sub and (node.bare.core.is_name("d", "delta") or node.is_operator("partial"))


def _are_differentials(reader: FormulaReader, pieces: Sequence[Syntax]) -> bool:
    """Whether these are `d theta` or `d mu d sigma`. A d that the model has may just be a factor."""
    if not pieces or len(pieces) % 2 or not all(map(is_derivative_sign, pieces[::2])):
        return False
    own = None if pieces[0].kind == "operator" else reader.vocabulary.find(pieces[0].bare.core.text)
    # Beside a count of deaths d, a text still writes dl/d(lambda).
    by_parameters = all(reader.vocabulary.find(piece.text) in reader.model.params for piece in pieces[1::2])
    return (
        own is None or (reader.model.varies(own) and reader.model.n != 1) or (by_parameters and isinstance(own, Named))
    )


def _read_leibniz(
    reader: FormulaReader, sign: Syntax, body: Sequence[Syntax], below: Sequence[Syntax], cursor: Cursor
) -> Expr:
    value = reader.product(body) if body else _read_operand(reader, cursor, sign)
    by = _variables(reader, below, _order(reader, sign))
    if len(body) == 1 and body[0].kind == "name" and not cursor.pushed_back and _is_point(reader, cursor, value):
        return build_derivative(reader, reader.product([body[0], cursor.take()]), by, sign)
    return build_derivative(reader, value, by, sign)


def _is_point(reader: FormulaReader, cursor: Cursor, function: Expr) -> bool:
    """The brackets of (dl/dθ)(θ) hold a point. A factor that needs brackets is a sum."""
    group = cursor.brackets()
    if group is None or group.text != "()" or group.scripted or not reader.model.depends_on_parameters(function):
        return False
    return all(item.core.kind in ("name", "accent") for item in group.parts[0].items)


def _read_operand(reader: FormulaReader, cursor: Cursor, node: Syntax) -> Expr:
    if not cursor.peek():
        raise ReadError("the derivative has nothing to act on", node.start)
    covered = reader.factors(cursor)
    # A derivative of l(theta) or log f(x) is a name in itself, and what follows multiplies it.
    reach = 1 if covered[0].multiplier.has(Lik, LogLik, Density) or _is_enclosed(reader, covered) else len(covered)
    cursor.pushed_back.extend(covered[reach:])
    return multiply_factors(covered[:reach])


def _is_enclosed(reader: FormulaReader, covered: list[Factor]) -> bool:
    """Whether the brackets after a derivative end it, as they do when the product rule is written out."""
    first, *rest = covered
    group = first.first
    bracketed = group.kind == "group" and group.text != "{}" and not group.scripted
    if not (bracketed and reader.model.depends_on_parameters(multiply_factors(rest))):
        return False
    needed = group.parts[0].core.kind == "sum" or group.text not in BRACKETS
    if group.text in ("[]", r"\{\}") and not needed:
        return True
    if needed and group.text != "[]" and rest[0].joint != "*":
        return False
    inside, after = reader.written(group), reader.written(rest[0].first, rest[-1].last)
    readings = f"{after} before the derivative", f"[{inside} {after}] after it"
    raise ReadError("the derivative may or may not end with its brackets", rest[0].first.start, readings)


def _order(reader: FormulaReader, sign: Syntax) -> int:
    order = reader.value(sign.sup) if sign.sup else S.One
    return int(order) if order.is_Integer and order > 0 else 0


def _variables(reader: FormulaReader, below: Sequence[Syntax], order: int) -> list[Expr]:
    """The order above the line tells whether the 2 of sigma^2 counts derivatives or belongs to the variable."""
    written = below[1::2]
    if len(written) == order:
        return [reader.value(piece) for piece in written]
    counts = [_order(reader, piece if piece.sup else sign) for sign, piece in zip(below[::2], written, strict=True)]
    by = [reader.value(replace(piece, sup=None)) for piece in written]
    if len(by) == 1 and counts[0] == 2 * order:
        by, counts = [by[0] ** 2], [order]
    elif below[0].sup and written[0].sup and len(by) == 1:
        by, counts = [reader.value(written[0])], [_order(reader, below[0])]
    if sum(counts) != order or not 0 < order <= HIGHEST_DERIVATIVE:
        raise ReadError("the orders above and below the line do not match", below[0].start)
    if any(
        count == 2 and v.is_Pow and isinstance(v.base, Square | Estimate) and v.exp < 1
        for v, count in zip(by, counts, strict=True)
    ):
        name = reader.written(written[0])
        readings = rf"\partial ({name})^2", rf"\partial {name[:-2]} \, \partial {name[:-2]}"
        raise ReadError("the variable may be the declared square or its root", below[0].start, readings)
    return [v for v, count in zip(by, counts, strict=True) for _ in range(count)]


def variable_and_scale(reader: FormulaReader, written: Expr, node: Syntax) -> tuple[Symbol, Expr]:
    """The symbol to differentiate by, and the chain rule's factor where its square or root is written."""
    base, power = written.as_base_exp()
    if not (base.is_Symbol or isinstance(base, Nth | Member)) or base == reader.model.n or power not in (1, 2, S.Half):
        raise ReadError(f"symlik cannot differentiate by {written}", node.start)
    return base, S.One if power == 1 else 1 / (2 * base) if power == 2 else 2 * sqrt(base)


def build_derivative(reader: FormulaReader, body: Expr, by: Sequence[Expr], node: Syntax) -> Expr:
    if len(by) > HIGHEST_DERIVATIVE:
        raise ReadError(f"the limit on a derivative's order is {HIGHEST_DERIVATIVE}", node.start)
    model = reader.model
    if isinstance(body, At) and [*body.args[2:]] == [*by[:1]] == [*model.support] and not model.discrete:
        is_cdf = body.body == Prob(Le(by[0], body.args[1], evaluate=False))
        body, by = (Density(by[0], *model.params), by[1:]) if is_cdf else (body, by)
    if len(by) == 1 and type(by[0]) is Named and len(own := symbols_in(by[0]) & model.support.keys()) == 1:
        return Partial(body, *own) / Partial(by[0], *own)  # The chain rule, for dx/dy after y = g(x).
    # A derivative by the estimate is that by the parameter, taken at the estimate.
    hats = {mle_of(p): p for p in reader.model.params if any(written.has(mle_of(p)) for written in by)}
    variables = [variable_and_scale(reader, written.xreplace(hats), node) for written in by]
    body, point = split_evaluation_point(reader, body.xreplace(hats), {symbol for symbol, _ in variables}, node)
    point |= {p: hat for hat, p in hats.items()}
    for symbol, scale in variables:
        body = scale * (Partial(*body.args, symbol) if isinstance(body, Partial) else Partial(body, symbol))
    return evaluated_at(body, point)


def split_evaluation_point(
    reader: FormulaReader, body: Expr, by: set[Symbol], node: Syntax
) -> tuple[Expr, dict[Symbol, Expr]]:
    """d l(theta_0)/d theta is the derivative at theta_0, and not that of a constant. Give l(theta), and that point."""
    params = list(reader.model.params)
    absent = [p for p in params if p in by and p not in unbound_symbols(body)]
    point: dict[Symbol, Expr] = {}

    def restored(parameter: Symbol, value: Expr) -> Expr:
        if parameter not in absent:
            return value
        if point.setdefault(parameter, value) != value:
            raise ReadError("this may be a derivative at a point, or that of a constant", node.start)
        return parameter

    def visit(part: Basic) -> Basic:
        if isinstance(part, Lik | LogLik | Density):
            observed = len(part.args) - len(params)
            return part.func(*part.args[:observed], *map(restored, params, part.args[observed:]))
        if isinstance(part, At):
            left = {symbol: value for symbol, value in part.pairs if restored(symbol, value) != symbol}
            return evaluated_at(part.body, left)
        return map_args(part, visit)

    return (visit(body) if absent else body), point


def read_primes(reader: FormulaReader, body: Expr, node: Syntax) -> Expr:
    parameter = _only_parameter(reader, node)
    if reader.vocabulary.in_document and body.has(Density) and parameter in symbols_in(body):
        reader.reading.guess("the prime is a derivative by the parameter")
    elif parameter not in symbols_in(body) or (reader.model.varies(body) and not body.has(Nth) and reader.model.n != 1):
        raise ReadError("this prime may be a transpose, or a derivative by the data", node.start)
    return build_derivative(reader, body, [parameter] * node.primes, node)


def _only_parameter(reader: FormulaReader, node: Syntax) -> Expr:
    if not reader.model.params:
        raise ReadError("the derivative must name its variable", node.start)
    if len(reader.model.params) != 1:
        raise ReadError("the model has several parameters, so the derivative must name one", node.start)
    return next(iter(reader.model.params))


def read_between_limits(reader: FormulaReader, body: Syntax, bar: Syntax) -> Expr:
    """[F]_a^b is F(b) - F(a), in the variable that the lower limit names or that the text integrates over."""
    ends = [end.core for end in (bar.sub, bar.sup) if end]
    letters = {end.parts[0].label() for end in ends if end.joints == ("=",)} or _integrated_letters(reader)
    if not letters:
        letters = {
            name for name in body.all_names() if reader.vocabulary.find(name) is None and name not in ("e", "pi")
        }
        letters = letters or {*body.all_names()} & {x.name for x in reader.model.support}
    if len(letters) > 1:
        letters = (letters & {*body.all_names()}) - {*reader.bound} or letters
    if len(letters) != 1:
        raise ReadError("the limits must name their variable, as x = 0 does", bar.start)
    letter = letters.pop()
    with reader.nested(body, letter):
        value = reader.value(body)
    low, high = (reader.value(end.parts[-1] if end.joints == ("=",) else end) for end in ends)
    variable = BoundIndex(letter)
    if variable not in symbols_in(value):
        raise ReadError(f"symlik needs a formula in {letter} here", bar.start)

    def at(end: Expr, limit: type[At]) -> Expr:
        singular = end.has(S.Infinity, S.NegativeInfinity) or (end == 0 and value.has(log))
        return (limit if singular else At)(value, variable, end)

    return at(high, LimitFromBelow) - at(low, LimitFromAbove)


def _integrated_letters(reader: FormulaReader) -> set[str]:
    tokens = reader.vocabulary.terminals(reader.source)
    if all(token.text != "int" for token in tokens):
        return set()
    return {letter.text for sign, letter in pairwise(tokens) if sign.text == "d" and letter.kind == "NAME"}


def read_evaluated_at(reader: FormulaReader, body: Expr, bar: Syntax) -> Expr:
    r"""The body at what the bar's subscript says: `\theta = \hat\theta`, or just `\hat\theta`."""
    if bar.sub is None or bar.sup or bar.primes:
        raise ReadError("a bar with two limits is not something that symlik reads", bar.start)
    parts: list[Expr] = []
    for item in bar.sub.items:
        item = item.core
        if item.kind == "relation" and item.joints == ("=",):
            symbol, value = map(reader.value, item.parts)
        else:
            symbol, value = _only_parameter(reader, bar), reader.value(item)
        letter = symbol.letter if isinstance(symbol, Member) else symbol
        if not letter.is_Symbol or letter not in (*reader.model.params, *reader.model.known, *symbols_in(body)):
            raise ReadError("a symbol of the formula is needed before this equals sign", item.start)
        if symbol == reader.model.n or symbol in reader.model.varying:
            raise ReadError("only a parameter or a constant can be set here", item.start)
        # An equation in the declared indices sets every member.
        parts += [letter if symbol == typical_member(reader.model, letter) else symbol, value]
    return At(body, *parts)
