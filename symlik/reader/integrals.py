"""Read integrals, antiderivatives and limits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sympy import Expr, Integral, Mul, S, Sum

from symlik.proof.named_functions import FunctionRole, is_named_function
from symlik.proof.nodes import Density, Named, Partial, symbols_in
from symlik.reader import arithmetic
from symlik.reader.ambiguous_readings import Ambiguity
from symlik.reader.calculus_nodes import Antiderivative, LimitAt, LimitFromAbove, LimitFromBelow
from symlik.reader.cursor import Cursor, multiply_factors
from symlik.reader.errors import ReadError
from symlik.reader.formula_reader import FormulaReader
from symlik.reader.indices import BoundIndex
from symlik.reader.statements import split_statements
from symlik.reader.syntax import Syntax, term_of
from symlik.reader.vocabulary import FreeLetter

_LINE, _HALF_LINE = (S.NegativeInfinity, S.Infinity), (S.Zero, S.Infinity)


def read_integral(reader: FormulaReader, node: Syntax, cursor: Cursor) -> Expr:
    inside, variable = _lacking_a_differential(reader, cursor) or _split_at_differential(node, cursor)
    letter = variable.text if variable.kind == "name" else _letter_of_the_integrator(reader, variable)
    with reader.nested(node, letter):
        body = reader.product(inside) if inside else S.One
        if variable.kind == "term":
            body *= reader.product([replace(variable.parts[0], text="f"), variable.parts[1]])
        elif variable.kind != "name":
            reader.reading.guess(f"the limits are those of {letter}")
            body *= Partial(reader.value(variable), BoundIndex(letter))
    own = reader.model.support.get(reader.vocabulary.find(letter))
    if "arbitrary" in reader.vocabulary.conventions and own and own.discrete and variable.kind == "name":
        return Sum(body, (BoundIndex(letter), own.low, own.high))
    if node.sub and node.sup:
        return Integral(body, (BoundIndex(letter), *(_end(reader, end) for end in (node.sub, node.sup))))
    if (
        not node.scripted
        and variable.kind != "term"
        and letter not in reader.bound
        and _is_antiderivative(reader, letter)
    ):
        symbol = reader.value(replace(variable, kind="name", text=letter, parts=()))
        if not symbol.is_Symbol:
            raise ReadError("symlik cannot integrate by this letter, which stands for a formula", variable.start)
        return Antiderivative(body.xreplace({BoundIndex(letter): symbol}), symbol)
    return Integral(body, (BoundIndex(letter), *_whole_range(reader, node, letter, body)))


def _lacking_a_differential(reader: FormulaReader, cursor: Cursor) -> tuple[list[Syntax], Syntax] | None:
    """In a document, an integral with no dx at all runs to the end of its term, over the observation."""
    rest = list(cursor.pieces[cursor.at :])
    names = {name for piece in rest for name in piece.all_names()}
    own = [x.name for x in reader.model.support if x.name in names]
    if not reader.vocabulary.in_document or "d" in names or len(own) != 1 or not cursor.last.sup:
        return None
    if any(token.text == "d" for token in reader.vocabulary.terminals(reader.source)):
        return None
    cursor.at = len(cursor.pieces)
    return rest, Syntax("name", own[0], rest[-1].end, rest[-1].end)


def _letter_of_the_integrator(reader: FormulaReader, integrator: Syntax) -> str:
    """In d(g(u)), the first letter that is no parameter or constant of the model."""
    model, find = reader.model, reader.vocabulary.find
    names = [name for name in integrator.all_names() if name not in ("e", "pi", "F")]
    letters = [name for name in names if find(name) is None or find(name) in model.support]
    letters += [name for name in names if isinstance(find(name), FreeLetter | Named)]
    if not letters:
        raise ReadError("the variable of this integral is not clear", integrator.start)
    return min(letters, key=names.index)


def _end(reader: FormulaReader, written: Syntax) -> Expr:
    """A substitution may leave an infinite end shifted and scaled."""
    end = arithmetic.require_real(reader.value(written), written.start)
    if not end.has(S.Infinity, S.NegativeInfinity) or end.is_Atom:
        return end
    value = end.xreplace(dict.fromkeys(symbols_in(end), S.One))
    return value if value in _LINE else end


def _split_at_differential(node: Syntax, cursor: Cursor) -> tuple[list[Syntax], Syntax]:
    r"""The integrand and the variable. The differential ends the integral, or stands above a line: `\frac{dx}{x}`."""
    rest, depth = cursor.pieces[cursor.at :], 0
    for place, piece in enumerate(rest):
        depth += piece.is_operator("int")
        top = piece.parts[0].pieces if piece.kind == "frac" else ()
        length = _length_of_differential(rest[place:])
        if length and (depth := depth - 1) < 0:
            cursor.at += place + length
            inside, after = list(rest[:place]), rest[place + 1 : place + length]
            if (
                not inside
                and after[0].kind == "name"
                and any(after[0].text in each.all_names() for each in rest[length:])
            ):
                inside, cursor.at = list(rest[length:]), len(cursor.pieces)  # The differential comes first.
            variable = term_of(after).core
            return inside[:-1] if inside and inside[-1].kind == "joint" else inside, variable
        if _is_differential(top[-2:]) and not depth and not piece.parts[1].pieces[0].is_name("d"):
            cursor.at += place + 1
            above = Syntax(
                "term", "", piece.start, piece.end, top[:-2] or (Syntax("number", "1", piece.start, piece.start),)
            )
            return [*rest[:place], replace(piece, parts=(above, piece.parts[1]))], top[-1]
    raise ReadError("an integral needs a differential such as dx at its end", node.start)


def _length_of_differential(pieces: Sequence[Syntax]) -> int:
    """The number of pieces in a leading `dx`, `d(g(x))` or `dF(x)`, or 0."""
    if len(pieces) < 2 or not pieces[0].core.is_name("d") or pieces[0].scripted:
        return 0
    is_bracketed = [
        piece.kind == "group" and piece.text in ("()", "[]") and not piece.scripted for piece in pieces[1:3]
    ]
    if pieces[1].is_name("F") and is_bracketed[1:] == [True]:
        return 3
    return 2 if _is_differential(pieces[:2]) or (is_bracketed[0] and len(pieces) == 2) else 0


def _is_differential(pieces: Sequence[Syntax]) -> bool:
    if len(pieces) != 2 or any(piece.scripted for piece in pieces):
        return False
    return pieces[0].core.is_name("d") and pieces[1].kind == "name"


def _is_antiderivative(reader: FormulaReader, letter: str) -> bool:
    """Whether the variable also stands outside every integral, and is no argument of a density there."""
    for statement in split_statements(reader.vocabulary.terminals(reader.source)):
        if any(
            token.kind == "SEPARATOR" or token.text in "∝|"
            for side in (*statement.sides, statement.signs)
            for token in side
        ):
            continue
        for side in statement.sides if not statement.is_side_remark else ():
            depth, previous = 0, ""
            for token in side:
                depth += token.text == "int"
                if token.text == letter and not depth:
                    return True
                depth -= bool(depth) and previous == "d" and token.kind == "NAME"
                previous = token.text
    return False


def _whole_range(reader: FormulaReader, node: Syntax, letter: str, body: Expr) -> tuple[Expr, Expr]:
    """With no limits, an integral is over the whole of its variable's set."""
    label = node.sub_label
    if label == "bbR":
        return _LINE
    model, variable = reader.model, reader.vocabulary.find(letter)
    domain = (model.support | model.params).get(variable)
    is_own_set = not node.sub or (
        node.sub.core.kind == "name" and label.lower() in (letter.lower(), "omega", "theta", "s")
    )
    if node.sup or not is_own_set or (domain and (domain.discrete or domain.symbols & model.varying)):
        raise ReadError("this integral needs both its limits", node.start)
    weighted = any(isinstance(f, Density) or is_named_function(f, FunctionRole.PRIOR) for f in Mul.make_args(body))
    if domain and (weighted or node.sub):
        return domain.low, domain.high
    own = [(domain.low, domain.high)] if domain else []
    weighted |= "algebra" in reader.vocabulary.conventions and body.has(Named)
    ranges = [_LINE] if weighted else list(dict.fromkeys([*own, _LINE, _HALF_LINE, (S.Zero, S.One)]))
    return reader.reading.choose(Ambiguity("range", str(node.start)), ranges)


def read_limit(reader: FormulaReader, node: Syntax, cursor: Cursor) -> Expr:
    under = node.sub.core if node.sub else node
    if under.joints != ("→",) or under.parts[0].core.kind != "name" or under.parts[0].core.scripted or node.sup:
        raise ReadError(r"a limit needs its variable and its end, as in \lim_{t \to 0}", node.start)
    letter, end = under.parts[0].core.text, under.parts[1].core
    kind: type[LimitAt] = LimitAt
    written = reader.written(under)
    if end.sup and end.sup.core.is_name("above", "below"):
        kind, end = LimitFromAbove if end.sup.core.text == "above" else LimitFromBelow, replace(end, sup=None)
    elif "downarrow" in written or "uparrow" in written:
        kind = LimitFromAbove if "downarrow" in written else LimitFromBelow
    own = reader.vocabulary.find(letter)
    # A limit in the size or in a parameter moves the model's quantities with it.
    moves_the_model = own is not None and own.is_Symbol and (own == reader.model.n or own in reader.model.params)
    with reader.nested(node, *([] if moves_the_model else [letter])):
        factors = reader.factors(cursor)
    if not factors:
        raise ReadError("the limit has nothing to act on", node.start)
    return kind(multiply_factors(factors), own if moves_the_model else BoundIndex(letter), reader.value(end))
