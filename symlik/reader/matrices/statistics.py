"""Read the moments of random vectors, the multivariate normal density, and the density of the whole sample."""

from __future__ import annotations

import re
from dataclasses import replace

from sympy import Expr, S, exp, sqrt

from symlik.proof.matrices import DetOf, Inverted, Tr, is_matrix, scalar_of, transpose
from symlik.proof.nodes import Cov, Density, Estimate, Expect, Info, Lik, Named, Nth, Var, mentions, outermost
from symlik.reader import arguments, moments
from symlik.reader.ambiguous_readings import Ambiguity
from symlik.reader.cursor import Cursor, argument_groups, arguments_in
from symlik.reader.errors import ReadError
from symlik.reader.indices import observation, unbound_indices
from symlik.reader.matrices.derivatives import parameter_order
from symlik.reader.matrices.matrix_reader import MatrixReader
from symlik.reader.matrices.shapes import Blocks, Shapes
from symlik.reader.named_densities import law_named
from symlik.reader.syntax import Syntax

_MOMENTS = {"E": "E", "bbE": "E", "V": "Var", "bbV": "Var", "Var": "Var", "Cov": "Cov", "Bias": "Bias", "MSE": "MSE"}


def read_moment(reader: MatrixReader, cursor: Cursor) -> Expr | None:
    """Covariates and parameters may be given, since they are fixed anyway. Cov of one vector is its Var."""
    node = cursor.pieces[cursor.at]
    group = node.parts[0] if node.kind == "call" else cursor.brackets(1)
    if node.text not in _MOMENTS or node.kind not in ("name", "operator", "call") or not (group and group.parts):
        return None
    is_upright = reader.source[: node.start].endswith((r"\mathrm{", r"\operatorname{"))
    own = reader.vocabulary.find(node.text) if node.kind == "name" and not is_upright else None
    is_free = node.text == "V" and node.text in (reader.vocabulary.free_shapes or ())
    if (own is not None and (node.text, "") in reader.vocabulary.declared | reader.vocabulary.defined) or is_free:
        return None
    written, *given = argument_groups(arguments_in(group))
    pieces = (piece for part in given for item in part for piece in item.pieces if piece.kind != "dots")
    if node.primes or group.sub or not all(_is_fixed(reader, piece) for piece in pieces):
        return None
    name = _MOMENTS[node.text]
    moments.require_a_model(reader, node)
    if len(written) > 1 + (name == "Cov"):
        raise ReadError(f"{name} has too many arguments", node.start)
    cursor.at += 1 if node.kind == "call" else 2
    values = [reader.value(item) for item in written]
    if name == "E" and group.text == "()" and isinstance(values[0], Estimate) and values[0].body.is_Symbol:
        raise ReadError("E may be a function here, and the text gives no formula for it", node.start)
    if name == "E" and node.kind != "call" and _may_go_on(reader, group, cursor):
        values = [reader.product([group, *cursor.pieces[cursor.at :]])]
        group, cursor.at = group.bare, len(cursor.pieces)
    value = _moment(reader, replace(node, text="Var" if name == "Cov" and len(values) == 1 else name), values)
    value = moments.apply_subscript(reader, node, value)
    return (
        reader.apply_power(value, node)
        if node.kind == "call"
        else reader.with_scripts(reader.apply_power(value, node), group)
    )


def _is_fixed(reader: MatrixReader, item: Syntax) -> bool:
    node, model = item.core, reader.model
    value = reader.vocabulary.find(node.text) if node.kind == "name" else None
    return value is not None and value.as_base_exp()[0] in (*model.covariates, *model.known, *model.params)


def _may_go_on(reader: MatrixReader, group: Syntax, cursor: Cursor) -> bool:
    """E(x - m)(x - m)' and E(x - m)^2 are means of the whole product, in the textbooks."""
    rest = cursor.pieces[cursor.at :]
    found = [reader.vocabulary.find(name) for piece in rest for name in piece.names()]
    is_random = any(value is not None and mentions(value, reader.model.random) for value in found)
    is_random |= any(part.kind == "accent" for piece in rest for inside in piece.parts for part in inside.walk())
    is_square = group.sup_label == "2"
    has_moments = any(piece.text in _MOMENTS for piece in rest)
    if group.text != "()" or arguments_in(group).kind != "sum" or has_moments or not (is_random or is_square):
        return False
    return reader.reading.choose(Ambiguity("range", str(group.start)), (True, False))


def _moment(reader: MatrixReader, node: Syntax, values: list[Expr]) -> Expr:
    if not any(map(is_matrix, values)):
        return moments.build_moment(reader, node, values)
    first = values[0]
    if node.text == "E":
        return Expect(first)
    if node.text in ("Var", "Cov"):
        if not all(reader.shapes.is_column(value) for value in values if is_matrix(value)):
            raise ReadError(f"{node.text} takes columns, and is given {reader.shapes.text(first)}", node.start)
        return Var(first) if node.text == "Var" else Cov(*values)
    targets = {p.name: p for p in reader.model.params}
    if not isinstance(first, Estimate) or first.label not in targets:
        raise ReadError(f"{node.text} needs an estimator such as a hat, so that its target is clear", node.start)
    error = first - targets[first.label]
    if node.text == "Bias":
        return Expect(first) - targets[first.label]
    if not reader.shapes.is_column(first):
        raise ReadError("symlik reads the mean squared error only of a vector", node.start)
    form = reader.reading.choose(Ambiguity("range", "MSE"), ("number", "matrix"))
    return Expect(scalar_of(transpose(error) * error) if form == "number" else error * transpose(error))


def read_information_matrix(reader: MatrixReader, cursor: Cursor) -> Expr | None:
    """The I that opens an equation with a matrix written out: a block for each pair of parameters."""
    node, params = cursor.take(), list(reader.model.params)
    is_left_side = re.match(r"(?:\([^=]*\))?[\s&]*=[^=]*\\begin\{[pb]matrix", reader.source[node.end :].lstrip("} "))
    if not (node.is_name("I", "calI") and len(params) > 1 and is_left_side) or node.sup or node.primes:
        return None
    if node.sub and node.sub.label() != str(reader.model.n):
        return None
    if group := cursor.brackets():
        written = [reader.value(item) for item in arguments_in(cursor.take()).items if not item.is_name("theta")]
        if written and set(written) != set(params):
            raise ReadError("the information matrix takes every parameter", group.start)
        params = written or list(parameter_order(reader, tuple(params)))
    else:
        params = list(parameter_order(reader, tuple(params)))
    return Blocks(len(params), len(params), *(Info(first, second) for first in params for second in params))


def read_normal_density(reader: MatrixReader, cursor: Cursor) -> Expr | None:
    """`N(x; m, S)` at a vector."""
    node, group = cursor.pieces[cursor.at], cursor.brackets(1)
    if node.is_name("MN") and group and arguments_in(group).joints in ((";", ",", ","), ("|", ",", ",")):
        cursor.at += 2
        point, mean, rows, columns = (reader.value(item) for item in arguments_in(group).items)
        return reader.apply_power(matrix_normal_density(reader.shapes, point - mean, rows, columns, node.start), group)
    if node.is_name("N") and group and arguments_in(group).joints == (",",) and not (node.scripted or group.scripted):
        # In a product over the sample, the point is often left out.
        mean, spread = (reader.value(item) for item in arguments_in(group).items)
        if len(indices := unbound_indices(mean)) == 1 == len(reader.model.support) and not is_matrix(mean):
            cursor.at += 2
            point = observation(reader.model, *reader.model.support, *indices)
            return written_normal_density(reader.shapes, point, mean, spread, group.start)
    if group is None or arguments_in(group).joints not in ((";", ","), ("|", ",")) or node.sup or node.primes:
        return None
    law = law_named(reader, node.bare) if node.text not in ("N", "MVN") else None
    if not (node.is_name("N", "bbN", "MVN") or (law and law.name == "normal")):
        return None
    cursor.at += 2
    point, mean, spread = (reader.value(item) for item in arguments_in(group).items)
    is_squared = set("^²") & set(reader.written(arguments_in(group).items[2]))
    if not (is_squared or any(map(is_matrix, (point, mean, spread)))):
        raise ReadError("this argument may be a variance or a standard deviation", group.start)
    return reader.apply_power(written_normal_density(reader.shapes, point, mean, spread, group.start), group)


def written_normal_density(shapes: Shapes, point: Expr, mean: Expr, covariance: Expr, at: int = 0) -> Expr:
    gap = shapes.fitted(point - mean, at)
    if is_matrix(gap) != is_matrix(covariance) or (is_matrix(gap) and not shapes.is_column(gap)):
        raise ReadError(f"a normal law of {shapes.text(gap)} has no covariance that is {shapes.text(covariance)}", at)
    form = shapes.product([transpose(gap), shapes.apply(Inverted, covariance, at), gap], at)
    size = (shapes.of(gap) or (S.One,))[0]
    return exp(-form / 2, evaluate=False) / ((2 * S.Pi) ** (size / 2) * sqrt(shapes.apply(DetOf, covariance, at)))


def matrix_normal_density(shapes: Shapes, gap: Expr, rows: Expr, columns: Expr, at: int = 0) -> Expr:
    inverses = [shapes.apply(Inverted, covariance, at) for covariance in (columns, rows)]
    form = shapes.apply(Tr, shapes.product([inverses[0], transpose(gap), inverses[1], gap], at), at)
    height, width = shapes.of(gap) or (S.One, S.One)
    volume = shapes.apply(DetOf, columns, at) ** (height / 2) * shapes.apply(DetOf, rows, at) ** (width / 2)
    return exp(-form / 2, evaluate=False) / ((2 * S.Pi) ** (height * width / 2) * volume)


def read_density(reader: MatrixReader, cursor: Cursor) -> Expr | None:
    """`p(y | X, beta)` is the whole sample's density, and `p(y_i | x_i, beta)` is one observation's."""
    node, group, model = cursor.pieces[cursor.at], cursor.brackets(1), reader.model
    if not (node.is_name("f", "p", "P", "bbP") and group and len(model.support) == 1) or node.sup or node.primes:
        return None
    (observed,), inside = model.support, arguments_in(group)
    if reader.vocabulary.posterior or group.sub or group.primes:
        return None
    first, *later = argument_groups(inside)
    if (outcome := _outcome(reader, first, later)) is not None:
        cursor.at += 2
        return reader.apply_power(Density(outcome, *model.params), group)
    if not (reader.data_column(first[0]) == observed or reader.abbreviates_the_sample(first[0])) or first[0].core.sup:
        return None
    if len(first) > 1 and not reader.is_the_sample(first):
        return None
    is_labelled = node.sub and node.sub.label() != model.index.name
    if node.sub and is_labelled and reader.data_column(node.sub) != observed and not _is_fixed(reader, node.sub):
        return None
    rest = [item for part in later for item in part if item.core.kind != "dots"]
    rest = [] if [item.label() for item in rest] == ["theta"] and reader.vocabulary.find("theta") is None else rest
    if any(reader.data_column(item) == observed for item in rest):
        return None
    rest = [item for item in rest if reader.data_column(item) is None and not _is_known(reader, item)]
    rest = [item for item in rest if not _is_a_label(reader, item)]
    moved = arguments.match_parameters(reader, rest, node).values
    params = [moved.get(p, p) for p in model.params]
    cursor.at += 2
    point = (
        reader.stacked(observed)
        if len(first) > 1 or reader.abbreviates_the_sample(first[0])
        else reader.value(first[0])
    )
    if model.n != 1 and point == observed and is_matrix(point) and not first[0].core.sub and not reader.is_single:
        is_whole = reader.reading.choose(Ambiguity("shape", "density"), ("one", "all")) == "all"
        point = reader.stacked(observed) if is_whole else point
    if model.n != 1 and point == reader.stacked(observed):
        return reader.apply_power(Lik(*params), group)
    density = Density(observed, *params)
    for numbered in outermost(point, Nth):
        density = observation(model, density, numbered.args[1])
    return reader.apply_power(density, group)


def _outcome(reader: MatrixReader, first: list[Syntax], given: list[list[Syntax]]) -> Expr | None:
    """The 1 of `P(y = 1 | x)`, where the response is binary. Its letter may be another, such as a class G."""
    (observed,), event = reader.model.support.items(), first[0].core
    if observed[1].values != (0, 1) or len(first) > 1 or event.joints != ("=",) or not given:
        return None
    letter, value = (part.core for part in event.parts)
    is_response = letter.kind == "name" and reader.vocabulary.find(letter.text) in (observed[0], None)
    is_moved = any(item.core.kind == "accent" for part in given for item in part)
    return S(int(value.text)) if is_response and not is_moved and value.label() in ("0", "1") else None


def _is_a_label(reader: MatrixReader, item: Syntax) -> bool:
    """A letter such as the precision, which the text defines by a parameter, or one that stands for all of them."""
    node = item.core
    value = reader.vocabulary.find(node.text) if node.kind == "name" and not node.scripted else None
    return isinstance(value, Named) and not isinstance(value, Estimate) and mentions(value, reader.model.params)


def _is_known(reader: MatrixReader, item: Syntax) -> bool:
    node = item.core
    value = reader.vocabulary.find(node.text, node.sub_label) if node.kind == "name" else None
    return value is not None and value.as_base_exp()[0] in reader.model.known.keys() & reader.model.distribution_symbols
