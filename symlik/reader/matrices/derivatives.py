"""Read gradients, Jacobians and Hessians, in either layout."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from sympy import Add, Expr, S

from symlik.proof.declaration import Declaration
from symlik.proof.matrices import Inverted, MatrixLetter, Tr, Transposed, UnitVector, is_matrix, shape_of, transpose
from symlik.proof.nodes import (
    At,
    Density,
    Estimate,
    Lik,
    LogLik,
    Named,
    Partial,
    evaluated_at,
    expand_names,
    is_inside_aggregate,
    mentions,
    mle_of,
    symbols_in,
)
from symlik.reader import derivatives
from symlik.reader.ambiguous_readings import Ambiguity
from symlik.reader.cursor import Cursor, multiply_factors
from symlik.reader.derivatives import is_derivative_sign
from symlik.reader.errors import ReadError
from symlik.reader.matrices.matrix_reader import MatrixReader
from symlik.reader.matrices.shapes import Blocks, diagonal_part
from symlik.reader.syntax import Syntax
from symlik.reader.vocabulary import FreeLetter


def read_derivative(reader: MatrixReader, cursor: Cursor) -> Expr | None:
    node = cursor.pieces[cursor.at]
    if node.kind == "operator" and (node.text == "nabla" or (node.text == "partial" and node.sub)):
        cursor.take()
        written = [piece for item in node.sub.items for piece in item.pieces] if node.sub else []
        call = cursor.pieces[cursor.at : cursor.at + 2]
        body = _operand(reader, cursor, node)
        if node.text == "nabla" and not written and (blocks := _by_every_parameter(reader, body, node)) is not None:
            return blocks
        by = [reader.value(piece) for piece in written] or [_sole_variable(reader, body, call, node)]
        return derivative_by(reader, body, by * (_order(reader, node) if len(by) == 1 else 1), node)
    if node.kind == "frac" and is_derivative_sign(node.parts[0].pieces[0]) and _are_differentials(node.parts[1].pieces):
        cursor.take()
        (sign, *above), below = node.parts[0].pieces, node.parts[1].pieces
        if node.sub or (node.scripted and not above):
            raise ReadError("a derivative needs brackets to take this script", node.start)
        body = reader.product(above) if above else _operand(reader, cursor, node)
        return reader.with_scripts(derivative_by(reader, body, _variables(reader, sign, below), node), node)
    rest = tuple(cursor.pieces[cursor.at + 1 :])
    slash = next((k for k, piece in enumerate(rest) if (piece.kind, piece.text) == ("joint", "/")), 0)
    if is_derivative_sign(node) and slash and _are_differentials(below := rest[slash + 1 : slash + 3]):
        if node.sup and _are_differentials(rest[slash + 3 : slash + 5]):
            below = rest[slash + 1 : slash + 5]
        cursor.at += slash + len(below) + 2
        return derivative_by(reader, reader.product(rest[:slash]), _variables(reader, node, below), node)
    return None


def _are_differentials(pieces: Sequence[Syntax]) -> bool:
    """Beside a dimension d, the fraction d/(d n) is rare, and a d before a letter is taken for a differential."""
    is_variable = all(piece.kind in ("name", "accent", "group") for piece in pieces[1::2])
    return len(pieces) in (2, 4) and all(map(is_derivative_sign, pieces[::2])) and is_variable


def _order(reader: MatrixReader, sign: Syntax) -> int:
    order = reader.value(sign.sup) if sign.sup else S.One
    if order not in (1, 2):
        raise ReadError("symlik reads only first and second derivatives beside matrices", sign.start)
    return int(order)


def _variables(reader: MatrixReader, sign: Syntax, below: Sequence[Syntax]) -> list[Expr]:
    order, written = _order(reader, sign), below[1::2]
    if len(written) == order:
        return [reader.value(piece) for piece in written]
    if order != 2 or not any(piece.sup_label == "2" for piece in below):
        raise ReadError("the orders above and below the line do not match", below[0].start)
    variable = reader.value(written[0] if below[0].sup else replace(written[0], sup=None))
    if variable.is_Pow and variable.exp == S.Half:
        raise ReadError("the variable may be the declared square or its root", below[0].start)
    return [variable] * 2


def _operand(reader: MatrixReader, cursor: Cursor, node: Syntax) -> Expr:
    if not cursor.peek():
        raise ReadError("the derivative has nothing to act on", node.start)
    covered = reader.factors(cursor)
    first = covered[0]
    is_call = first.first.kind == "name" and first.last.kind == "group"
    is_enclosed = first.first.kind == "group" and first.first.text in ("[]", r"\{\}") and not first.first.scripted
    reach = 1 if is_call or first.multiplier.has(Lik, LogLik, Density) else len(covered)
    if is_enclosed and len(covered) > 1:
        reach = reader.reading.choose(Ambiguity("range", str(node.start)), (1, len(covered)))
    cursor.pushed_back.extend(covered[reach:])
    return reader.shapes.fitted(multiply_factors(covered[:reach]), node.start)


def _by_every_parameter(reader: MatrixReader, body: Expr, node: Syntax) -> Expr | None:
    """A gradient or a Hessian that is equated to a matrix written out has a block for each parameter or pair."""
    params = tuple(p for p in reader.model.params if p in symbols_in(body))
    if len(params) < 2 or not derivatives.equals_a_matrix(reader, node):
        return None
    order = parameter_order(reader, params)
    blocks = [Partial(body, *by) for by in product(order, repeat=_order(reader, node))]
    return Blocks(len(order), len(blocks) // len(order), *blocks)


def parameter_order(reader: MatrixReader, params: tuple[Expr, ...]) -> tuple[Expr, ...]:
    return reader.reading.choose(Ambiguity("layout", "parameters"), (params, params[::-1]))


def _sole_variable(reader: MatrixReader, body: Expr, call: Sequence[Syntax], node: Syntax) -> Expr:
    """What a bare nabla is by: the function's one argument, or the one matrix that can be meant."""
    if call[0].kind == "name" and (defined := reader.vocabulary.defined.get((f"{call[0].text}()", ""))) is not None:
        candidates = [each for each in defined.args[1:] if each.is_Symbol]
    else:
        candidates = [p for p in reader.model.params if p in symbols_in(body) or body.has(Lik, LogLik)]
        named = {name for piece in call[1:] if piece.kind == "group" for name in piece.names()}
        candidates = [p for p in candidates if p.name in named] or candidates
        candidates = candidates or [s for s in symbols_in(expand_names(body)) if s.name == "x" and is_matrix(s)]
    if len(candidates) != 1:
        raise ReadError("the gradient must name its variable", node.start)
    return candidates[0]


def derivative_by(reader: MatrixReader, body: Expr, by: list[Expr], node: Syntax) -> Expr:
    if (own := reader.derivative(body, by, node)) is not None:
        return own
    if len(by) > 2:
        raise ReadError("symlik reads only first and second derivatives beside matrices", node.start)
    if len(by) == 2 and all(map(is_matrix, by)):
        letters = [each.body if isinstance(each, Transposed) else each for each in by]
        if is_matrix(body) or not all(reader.shapes.is_column(letter) for letter in letters):
            raise ReadError("symlik reads a second derivative only of a number, and by vectors", node.start)
        # The variable that is transposed counts the columns.
        letters = letters[::-1] if isinstance(by[0], Transposed) and not isinstance(by[1], Transposed) else letters
        body, symbols, point = _at_a_point(reader, body, letters, node)
        return evaluated_at(Partial(body, *symbols), point)
    for variable in reversed(by):
        body = _first_derivative(reader, body, variable, node)
    return body


def _at_a_point(
    reader: MatrixReader, body: Expr, by: list[Expr], node: Syntax
) -> tuple[Expr, list[Expr], dict[Expr, Expr]]:
    """A derivative by an estimate, or of l(beta_0), is that by the parameter, taken there."""
    hats = {each: estimated_letter(reader.model, each) for each in by if isinstance(each, Estimate)}
    symbols = [hats.get(each, each) for each in by]
    absent = {each.name: each for each in symbols if each.is_Symbol and each not in symbols_in(body)}
    hats |= {hat: absent[hat.label] for hat in body.atoms(Estimate) if hat.label in absent}
    if not all(symbol.is_Symbol for symbol in symbols):
        raise ReadError("symlik differentiates by a letter, its transpose, its inverse or an entry", node.start)
    body = reader.shapes.resolved(body.xreplace(hats))
    symbols = [*map(reader.shapes.resolved, symbols)]
    if isinstance(body, At) and set(body.args[1::2]) <= set(symbols):
        return body.body, symbols, dict(body.pairs)
    body, point = derivatives.split_evaluation_point(reader, body, set(symbols), node)
    is_data = symbols_in(body) <= {*reader.model.varying, reader.model.n}
    if reader.vocabulary.free_shapes is not None and not set(symbols) <= symbols_in(body) and not is_data:
        raise ReadError(f"this may be a function of {symbols[0]}, and the text does not say which", node.start)
    return body, symbols, point | {p: hat for hat, p in hats.items()}


def estimated_letter(model: Declaration, estimate: Estimate) -> Expr:
    """The parameter, or the free letter, under a hat."""
    shape = shape_of(estimate)
    free = MatrixLetter(estimate.label, *shape) if shape else FreeLetter(estimate.label)
    return next((s for s in (*model.params, *model.known) if s.name == estimate.label), free)


def _first_derivative(reader: MatrixReader, body: Expr, variable: Expr, node: Syntax) -> Expr:
    shapes = reader.shapes
    if type(variable) is Named and not isinstance(variable.body, Inverted) and body.has(variable):
        # A link in the chain rule: the name is a letter of its own, if the body holds its letters in no other way.
        shape = shapes.of(variable)
        letter = MatrixLetter(f"{variable.label}'", *shape) if shape else FreeLetter(f"{variable.label}'")
        outer, inner = (
            body.xreplace({variable: letter}),
            symbols_in(variable) - {reader.model.n, *reader.model.dimensions},
        )
        is_summed = reader.model.varies(variable) and is_inside_aggregate(letter, outer)
        if not (is_summed or mentions(outer, inner - reader.model.varying) or outer.has(Lik, LogLik, Density)):
            return At(_first_derivative(reader, expand_names(outer), letter, node), letter, variable)
    if isinstance(variable, Tr) and variable.has(UnitVector) and not is_matrix(body):
        (letter, *others) = [part for part in variable.body.args if not part.has(UnitVector)]
        if not others:
            return variable.xreplace({letter: _gradient(reader, body, letter, node)})
    if not is_matrix(variable):
        hats = {mle_of(p): p for p in reader.model.params if variable.has(mle_of(p))}
        symbol, scale = derivatives.variable_and_scale(reader, variable.xreplace(hats), node)
        body, _, point = _at_a_point(reader, body.xreplace(hats), [symbol], node)
        return evaluated_at(scale * Partial(body, symbol), point | {p: hat for hat, p in hats.items()})
    is_row = isinstance(variable, Transposed)
    letter = variable.body if is_row else variable
    if not is_matrix(body):
        gradient = _gradient(reader, body, letter, node)
        # A nabla, and a derivative by a row, have the variable's shape in every layout.
        is_open = not (is_row or node.text == "nabla" or getattr(letter, "symmetric", False))
        return transpose(gradient) if is_row or (is_open and _layout(reader) == "numerator") else gradient
    is_of_a_row = (shapes.of(body) or (0,))[0] == 1
    column = transpose(body) if is_of_a_row else body
    if not (shapes.is_column(column) and shapes.is_column(letter)):
        raise ReadError("this derivative has more than two indices, so it is no matrix", node.start)
    column, (letter,), point = _at_a_point(reader, column, [letter], node)
    jacobian = evaluated_at(Partial(column, letter), point)
    by_rows = is_row if is_row != is_of_a_row else _layout(reader) == "numerator"
    return jacobian if by_rows else Transposed(jacobian)


def _layout(reader: MatrixReader) -> str:
    return reader.reading.choose(Ambiguity("layout", "derivative"), ("denominator", "numerator"))


def _gradient(reader: MatrixReader, body: Expr, variable: Expr, node: Syntax) -> Expr:
    inverted = variable.body if isinstance(variable, Named) and not isinstance(variable, Estimate) else variable
    if isinstance(inverted, Inverted) and isinstance(letter := inverted.body, MatrixLetter):
        gradient = _gradient(reader, body, letter, node)
        return -transpose(letter) * gradient * transpose(letter)
    body, (letter,), point = _at_a_point(reader, body, [variable], node)
    gradient = Partial(body, letter)
    if letter.symmetric and reader.vocabulary.in_document:
        # Some authors count each pair of equal entries as one variable.
        convention = reader.reading.choose(Ambiguity("layout", "symmetric"), ("free entries", "tied entries"))
        if convention == "tied entries":
            resolved = reader.shapes.resolved(gradient)
            gradient = Add(2 * resolved, -diagonal_part(resolved, reader.shapes.size(letter.shape[0])))
    return evaluated_at(gradient, point)
