"""Read the laws of normal theory, their distribution functions, and the probability of passing a table's point."""

from __future__ import annotations

from sympy import Expr

from symlik.laws import Distribution
from symlik.proof import distribution_functions as tabulated
from symlik.proof.matrices import is_matrix, shape_of
from symlik.proof.nodes import Prob
from symlik.proof.normal_theory_laws import NONCENTRAL_CHI_SQUARED, NONCENTRAL_F, WISHART
from symlik.reader.cursor import Cursor, arguments_in
from symlik.reader.errors import ReadError
from symlik.reader.matrices.matrix_reader import MatrixReader
from symlik.reader.named_densities import read_bare_law
from symlik.reader.quantiles import read_quantile
from symlik.reader.syntax import Syntax

_CDFS = {
    "t": tabulated.TCdf,
    "F": tabulated.FCdf,
    "chi-squared": tabulated.ChiSquaredCdf,
    NONCENTRAL_F.name: tabulated.NoncentralFCdf,
    NONCENTRAL_CHI_SQUARED.name: tabulated.NoncentralChiSquaredCdf,
}


def read_law(reader: MatrixReader, tree: Syntax) -> Distribution:
    """A noncentrality follows the degrees of freedom, in the subscript or in brackets after it."""
    node, *rest = tree.pieces
    group = node.parts[0] if node.kind == "call" else rest.pop(0) if rest and rest[0].text == "()" else None
    lists = [node.sub, arguments_in(group) if group and group.parts else None]
    written = [item for each in lists if each for item in each.items]
    is_plain = not (rest or node.primes or (group and group.scripted))
    is_plain &= all(each.core.kind != "list" or set(each.core.joints) <= {",", ";"} for each in lists if each)
    power = node.sup_label
    if is_plain and (node.text, power, len(written)) in (("F", "", 3), ("chi", "2", 2)):
        law = (NONCENTRAL_F if node.text == "F" else NONCENTRAL_CHI_SQUARED)(*map(reader.value, written))
    elif is_plain and node.text in ("W", "calW", "Wishart") and not power and len(written) in (2, 3):
        return _wishart([reader.value(item) for item in written], tree)
    else:
        law, shift = read_bare_law(reader, tree)
        if shift != 0:
            raise ReadError("authors differ on where this law's count starts", tree.start)
    if any(map(is_matrix, law.arguments)):
        raise ReadError("this law takes numbers, and is given a matrix", tree.start)
    return law


def _wishart(values: list[Expr], tree: Syntax) -> Distribution:
    """The degrees of freedom and the scale come in either order, after any dimension."""
    *dimension, first, second = values
    degrees, scale = (second, first) if is_matrix(first) else (first, second)
    shape = shape_of(scale)
    if is_matrix(degrees) or shape is None or dimension not in ([], [shape[0]]):
        raise ReadError("a Wishart law takes its degrees of freedom and a matrix of its dimension", tree.start)
    return WISHART(degrees, scale)


def read_tabulated(reader: MatrixReader, cursor: Cursor) -> Expr | None:
    """`P(T > t)`, a table's point, or `F_D(x)` for a law D, where the text has such points."""
    node, group = cursor.pieces[cursor.at], cursor.brackets(1)
    if "quantiles" not in reader.vocabulary.conventions:
        return None
    if group and group.parts and not (group.scripted or node.sup or node.primes):
        inside = arguments_in(group).core
        is_inequality = inside.kind == "relation" and set(inside.joints) <= {"<", "<=", ">", ">="}
        if node.text in ("P", "bbP", "Prob") and is_inequality and not node.sub:
            cursor.at += 2
            return Prob(reader.event(inside))
        if node.is_name("F") and node.sub and node.sub.pieces[0].sub and len(node.sub.items) == 1:
            law, point = read_law(reader, node.sub), reader.value(inside)
            if law.name in _CDFS and not is_matrix(point):
                cursor.at += 2
                return _CDFS[law.name](point, *law.arguments)
    return read_quantile(reader, cursor)
