"""Read elementary and special functions, with or without brackets, binomial coefficients and indicators."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr, S, sqrt

from symlik.proof.nodes import Indicator, Lik, LogLik, Partial, evaluated_at
from symlik.reader import arithmetic, densities, moments, operators
from symlik.reader.ambiguous_readings import Ambiguity
from symlik.reader.cursor import Cursor, arguments_in
from symlik.reader.errors import ReadError
from symlik.reader.formula_reader import FormulaReader
from symlik.reader.indices import BoundIndex
from symlik.reader.named_densities import read_moment_under_a_law
from symlik.reader.size_limits import HIGHEST_DERIVATIVE
from symlik.reader.syntax import Syntax

_TWO_ARGUMENTS = frozenset(["binomial", "Beta", "polygamma", "besseli", "besselk", "atan2", "Cov", "Corr"])
_INVERSES = {
    "erf": "erfinv",
    "sin": "asin",
    "cos": "acos",
    "tan": "atan",
    "tanh": "atanh",
    "logit": "expit",
    "Phi": "probit",
}
_SYMPY_NAMES = {"abs": "Abs", "Beta": "beta"}
# f(a)^2 is f(a^2) to some authors and (f(a))^2 to others: for these always, and for those if a is a sum.
_UNCLEAR_POWERS = frozenset(["log", "sum", "prod"])
_UNCLEAR_POWERS_OF_SUMS = frozenset(["E", "exp", "sin", "cos", "tan"])


def read_function(reader: FormulaReader, node: Syntax, cursor: Cursor) -> Expr:
    """The function that `node` names, of the brackets or the factor after it."""
    if node.text in ("lim", "partial", "nabla"):
        raise ReadError(f"{reader.written(node)} is not used in a way that symlik reads", node.start)
    following = cursor.peek()
    if node.text == "exp" and node.sup and not (node.sub or node.primes or cursor.brackets()) and any(node.sup.names()):
        return arithmetic.power(S.Exp1, reader.value(node.sup), node.start)
    if following is None or following.kind == "joint":
        raise ReadError(f"{reader.written(node)} has nothing to act on", node.start)
    if following.kind == "factorial" and Cursor(following.parts).brackets() and node.text == "log":
        error = _ambiguous_order_error(reader, node, following.parts[0], following)
        reader.reading.either(f"factorial {node.start}", ["inside"], error)
    group = cursor.brackets()
    if group is None:
        return _apply_scripts(reader, node, _apply_named(reader, node, [_unbracketed_argument(reader, node, cursor)]))
    cursor.take()
    if node.text in ("E", "Var") and (moment := read_moment_under_a_law(reader, node, group)) is not None:
        return moment
    if group.sub or group.primes:
        raise ReadError("a function's brackets take no subscript or prime", group.start)
    inside = arguments_in(group)
    if node.text in ("Phi", "phi") and 0 < node.primes <= HIGHEST_DERIVATIVE and not (node.sub or node.sup):
        t = BoundIndex("t'")
        slope = Partial(_apply_named(reader, node, [t]), *[t] * node.primes)
        return reader.apply_power(evaluated_at(slope, {t: reader.value(inside)}), group)
    if group.text == "{}" and group.sup and inside.kind == "name" and inside is group.parts[0].core:
        return _apply_scripts(reader, node, _apply_named(reader, node, [reader.value(group)]))
    if (
        group.sup
        and node.text == "E"
        and reader.vocabulary.in_document
        and inside.kind not in ("name", "accent", "list")
    ):
        # E(X - m)^2 is a mean square in the textbooks, but the square of a bias is written so too.
        if reader.reading.choose(Ambiguity("range", str(node.start)), ("inside", "outside")) == "inside":
            return _apply_scripts(reader, node, _apply_named(reader, node, [reader.value(group)]))
    elif group.sup and _power_is_unclear(node, inside):
        error = _ambiguous_order_error(reader, node, group.bare, group)
        if reader.reading.either(f"power {node.start}", ("inside", "outside"), error) == "inside":
            return _apply_scripts(reader, node, _apply_named(reader, node, [reader.value(group)]))
    return reader.apply_power(_apply_scripts(reader, node, _apply_to_brackets(reader, node, inside)), group)


def read_plain_call(reader: FormulaReader, node: Syntax) -> Expr:
    """A call in plain text, such as `sum(x)`, which covers just its brackets."""
    group = node.parts[0]
    has_arguments = group.text == "()" and group.parts
    if node.sub or node.primes or not has_arguments or node.text in ("int", "lim", "partial", "nabla"):
        raise ReadError(f"{node.text} is not called in a way that symlik reads", node.start)
    if node.sup and _power_is_unclear(node, group.parts[0].core):
        raise _ambiguous_order_error(reader, replace(node, end=group.start), group, node)
    if node.text in operators.AGGREGATES:
        value = operators.aggregate_arguments(reader, operators.AGGREGATES[node.text], group.parts[0], node)
        return reader.apply_power(value, node)
    return reader.apply_power(_apply_to_brackets(reader, node.bare, group.parts[0].core), node)


def _power_is_unclear(function: Syntax, inside: Syntax) -> bool:
    return function.text in _UNCLEAR_POWERS or (function.text in _UNCLEAR_POWERS_OF_SUMS and inside.kind == "sum")


def _ambiguous_order_error(reader: FormulaReader, function: Syntax, group: Syntax, whole: Syntax) -> ReadError:
    name, scripted = reader.written(function), reader.written(group, whole)
    closing = max(scripted.rfind("^"), scripted.rfind("!")) if scripted[-1:].isascii() else len(scripted) - 1
    readings = f"{name}({scripted})", f"({name}{scripted[:closing]}){scripted[closing:]}"
    return ReadError("it is ambiguous whether the function comes first", group.start, readings)


def _unbracketed_argument(reader: FormulaReader, node: Syntax, cursor: Cursor) -> Expr:
    """One factor, or 2 pi. Only a sign, a dot or another operator may come after it."""
    first = cursor.pieces[cursor.at]
    value = reader.factor(cursor)
    following = cursor.peek()
    if first.kind == "number" and following and following.is_name("pi") and not following.scripted:
        value *= reader.factor(cursor)
        following = cursor.peek()
    if cursor.pushed_back:
        following, joint = cursor.pushed_back[0].first, cursor.pushed_back[0].joint
        joint = "/" if first.text == "sum" else joint
    else:
        joint = following.text if following and following.kind == "joint" else ""
    if joint == "*" and node.text == "log" and not cursor.pushed_back and _continues_a_density(first, cursor.peek(1)):
        joint = "unclear"
    if following is None or joint == "*" or (node.text == "sqrt" and joint == "/"):
        return value
    divisor = cursor.peek(1)
    if node.text == "E" and joint == "/" and not (divisor and any(map(reader.vocabulary.column, divisor.names()))):
        return value
    if not joint and (following.kind in ("operator", "call", "dots") or following.is_name("at", "bbE", "E")):
        return value
    name, argument = reader.written(node), reader.source[first.start : following.start].strip().rstrip("/")
    slash = "/" if joint == "/" and following.kind != "joint" else ""
    rest = slash + reader.written(following, cursor.pieces[-1])
    readings = f"{name}({argument} {rest})", f"({name} {argument}) {rest}"
    error = ReadError(f"how far {name} reaches is ambiguous", following.start, readings)
    if cursor.pushed_back or node.text == "sqrt":
        raise error
    if reader.reading.either(f"reach {node.start}", ("far", "near"), error) == "near":
        return value
    while (piece := cursor.peek()) and piece.kind not in ("operator", "call", "dots") and not cursor.pushed_back:
        divides = piece.kind == "joint" and cursor.take().text == "/"
        if cursor.peek() is None:
            raise error
        value = (
            arithmetic.quotient(value, reader.factor(cursor), piece.start) if divides else value * reader.factor(cursor)
        )
    return value


def _continues_a_density(first: Syntax, after: Syntax | None) -> bool:
    r"""The dots of \log\lambda \cdot e^{-\lambda x} and \log 2\pi \cdot \sigma^2 are likely inside the logarithm."""
    if after is None or after.text == "sum":
        return False
    is_power = after.sup is not None and (first.kind == "number" or any(after.sup.names()))
    return after.text == "exp" or (is_power and after.kind != "operator")


def _is_inverted(reader: FormulaReader, node: Syntax) -> bool:
    """In a document, a power of -1 on these names always marks the inverse."""
    return node.sup_label == "-(1)" and node.text in _INVERSES and reader.vocabulary.in_document


def _apply_scripts(reader: FormulaReader, node: Syntax, value: Expr) -> Expr:
    """Apply the scripts on the function's own name."""
    if node.primes:
        raise ReadError(f"a prime on {node.text} is not something that symlik reads", node.start)
    if node.sub and node.text == "log":
        base = arithmetic.apply_function("log", [reader.value(node.sub)], node.start)
        value = arithmetic.quotient(value, base, node.start)
    elif node.text in moments.NAMES:
        value = moments.apply_subscript(reader, node, value)
    elif node.sub:
        raise ReadError(f"this subscript on {node.text} is not one that symlik reads", node.sub.start)
    if _is_inverted(reader, node):
        return value
    if node.sup and node.text not in moments.NAMES | {"gamma"} and reader.value(node.sup) == -1:
        raise ReadError("this may be the inverse function or the reciprocal", node.sup.start)
    return reader.apply_power(value, node)


def _apply_to_brackets(reader: FormulaReader, node: Syntax, inside: Syntax) -> Expr:
    if node.text == "Prob" and not moments.contains_relation(inside.items[0]):
        # P(x | theta) is the density.
        group = Syntax("group", "()", inside.start, inside.end, (inside,))
        return densities.read_density_call(reader, replace(node.bare, text="P"), group)
    if node.text in moments.NAMES:
        return moments.read_moment(reader, node, inside)
    items = inside.items
    if set(inside.joints if inside.kind == "list" else ()) - {","}:
        raise ReadError("commas must part a function's arguments", inside.start)
    return _apply_named(reader, node, [reader.value(item) for item in items])


def _apply_named(reader: FormulaReader, node: Syntax, arguments: list[Expr]) -> Expr:
    name, at, first = node.text, node.start, arguments[0]
    name = _INVERSES[name] if _is_inverted(reader, node) else name
    wanted = 2 if name in _TWO_ARGUMENTS else 1
    if len(arguments) != wanted or name == "Prob":
        raise ReadError(f"{name} takes {('one argument', 'two arguments')[wanted - 1]}", at)
    if name in moments.NAMES:
        return moments.build_moment(reader, node, arguments)
    if name == "log" and isinstance(first, Lik):
        return LogLik(*first.args)
    if name in ("exp", "sqrt"):
        return arithmetic.power(S.Exp1, first, at) if name == "exp" else arithmetic.power(first, S.Half, at)
    if name in ("digamma", "trigamma"):
        return arithmetic.apply_function("polygamma", [S(int(name == "trigamma")), first], at)
    if name == "logit":
        return arithmetic.apply_function("log", [arithmetic.quotient(first, 1 - first, at)], at)
    if name == "probit":
        return sqrt(2) * arithmetic.apply_function("erfinv", [2 * first - 1], at)
    if name == "expit":
        return 1 / (1 + arithmetic.power(S.Exp1, -first, at))
    if name == "Phi":
        return (1 + arithmetic.apply_function("erf", [first / sqrt(2)], at)) / 2
    if name == "phi":
        return arithmetic.power(S.Exp1, -arithmetic.power(first, S(2), at) / 2, at) / sqrt(2 * S.Pi)
    return arithmetic.apply_function(_SYMPY_NAMES.get(name, name), arguments, at)


def read_prefixed_binomial(reader: FormulaReader, cursor: Cursor) -> Expr | None:
    """`{}_mC_x` and `{}^mC_x`."""
    empty, letter = cursor.pieces[cursor.at], cursor.peek(1)
    if empty.kind != "group" or empty.parts or letter is None or not letter.bare.core.is_name("C"):
        return None
    whole = empty.sub or empty.sup
    if whole is None or letter.sub is None or (empty.sub and empty.sup) or letter.sup:
        return None
    cursor.at += 2
    return arithmetic.apply_function("binomial", [reader.value(whole), reader.value(letter.sub)], empty.start)


def read_indicator(reader: FormulaReader, cursor: Cursor) -> Expr | None:
    """`1{x > 0}`, `1_{x > 0}` and `1_{(0, t)}(x)`, with 1 or I in any font."""
    node, group = cursor.pieces[cursor.at], cursor.peek(1)
    if not (node.is_name("indicator", "bbI", "I", "chi") or (node.kind == "number" and node.text == "1")) or node.sup:
        return None
    inside = group.parts[0] if group and group.kind == "group" and group.parts and not group.scripted else None
    if node.sub is None:
        if inside is None or inside.items[0].core.kind != "relation":
            return None
        cursor.at += 2
        return Indicator(reader.event(inside))
    under = node.sub.core
    event = under.parts[0] if under.kind == "group" and under.parts else under
    if event.items[0].core.kind == "relation":
        cursor.at += 1
        return Indicator(reader.event(event))
    if inside is None or under.kind != "group" or len(event.items) != 2:
        return None
    cursor.at += 2
    return Indicator(reader.membership(reader.value(inside), under))
