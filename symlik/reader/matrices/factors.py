"""Read one factor in matrix notation, and leave every other to the reader of scalars."""

from __future__ import annotations

from sympy import Expr, S, Sum, sqrt

from symlik.proof.matrices import (
    DiagonalOf,
    Inverted,
    MatrixOf,
    RankOf,
    Stacked,
    Tr,
    is_matrix,
    transpose,
)
from symlik.reader import arithmetic, ellipsis, products
from symlik.reader.cursor import BRACKETS, Cursor, arguments_in, multiply_factors
from symlik.reader.errors import ReadError
from symlik.reader.families import read_member
from symlik.reader.formula_reader import FormulaReader, TermReader
from symlik.reader.indices import BoundIndex, drop_index, unbound_indices
from symlik.reader.matrices import calls, derivatives, laws, letters, priors, statistics
from symlik.reader.matrices.matrix_reader import MatrixReader
from symlik.reader.matrices.shapes import Blocks, diagonal_part
from symlik.reader.matrices.tokens import FUNCTIONS
from symlik.reader.syntax import Syntax


def read_factor(reader: FormulaReader, cursor: Cursor) -> Expr:
    assert isinstance(reader, MatrixReader)
    start = cursor.at
    with reader.nested(cursor.pieces[start]):
        for special in (
            read_member,
            laws.read_tabulated,
            derivatives.read_derivative,
            calls.read_differential,
            calls.read_call,
            statistics.read_normal_density,
            priors.read_bayesian_density,
            statistics.read_density,
            statistics.read_moment,
            statistics.read_information_matrix,
            _read_function,
            _read_sum_over_entries,
            _read_piece,
        ):
            if (value := special(reader, cursor)) is not None:
                return value
            cursor.at = start
    return products.read_factor(reader, cursor)


def _read_piece(reader: MatrixReader, cursor: Cursor) -> Expr | None:
    node = products.strip_braces(cursor.take())
    if node.kind == "name":
        return letters.read_letter(reader, node, cursor)
    if node.kind == "accent":
        return letters.read_accented(reader, node, cursor)
    if node.kind == "number" and node.text in ("0", "1") and (node.sub or _is_transposed(reader, node)):
        if node.sub and node.sub.core.kind in ("relation", "group"):
            return None
        return reader.with_scripts(Stacked(1, letters.written_size(reader, node)), node) if node.text == "1" else S.Zero
    if node.kind == "group" and node.parts and not (node.sub and node.sub.core.kind == "relation"):
        return _read_group(reader, node)
    return None


def _is_transposed(reader: MatrixReader, node: Syntax) -> bool:
    return bool(node.primes or (node.sup and reader.is_transpose_mark(node.sup)))


def _read_group(reader: MatrixReader, node: Syntax) -> Expr | None:
    inside, shapes = node.parts[0], reader.shapes
    if node.text == "‖‖" or node.text == "||":
        return reader.apply_power(_norm_or_determinant(reader, reader.value(inside), node), node)
    if node.text == "⟨⟩" and inside.core.joints == (",",) and not node.sub:
        first, second = map(reader.value, inside.items)
        inner = shapes.product([transpose(first), second], node.start)
        return reader.with_scripts(shapes.apply(Tr, inner, node.start), node)
    is_list = inside.kind == "list" and set(inside.joints) == {","} and node.text in ("()", "[]")
    if node.text in ("matrixmatrix", "determinantdeterminant") or (is_list and _is_transposed(reader, node)):
        value = _explicit_matrix(reader, node)
        value = reader.determinant(value, node) if node.text == "determinantdeterminant" else value
    elif node.text in BRACKETS and inside.kind != "list" and not (node.sub and node.sup and node.text == "[]"):
        value = reader.value(inside)
    else:
        return None
    if node.sub and not is_matrix(value):
        raise ReadError("this takes no subscript", node.sub.start)
    return letters.with_indices(reader, value, node) if node.sub else reader.with_scripts(value, node)


def _norm_or_determinant(reader: MatrixReader, value: Expr, node: Syntax) -> Expr:
    shape, mark = reader.shapes.of(value, node.start), node.sub_label
    if shape is None and not mark.strip("2"):
        return arithmetic.apply_function("Abs", [value], node.start)
    is_vector = shape is not None and 1 in shape
    if node.text == "||" and not (is_vector or mark):
        return reader.determinant(value, node)
    if node.primes or mark not in (("", "2", "F") if is_vector else ("", "F")):
        raise ReadError("symlik reads the Euclidean norm of a vector, and the Frobenius norm of a matrix", node.start)
    square = reader.shapes.product([transpose(value), value], node.start)
    return sqrt(reader.shapes.apply(Tr, square, node.start))


def _explicit_matrix(reader: MatrixReader, node: Syntax) -> Expr:
    inside = node.parts[0]
    if inside.kind == "list" and not set(inside.joints) <= {"row", "&", ","}:
        raise ReadError("a cell holds one value", node.start)
    rows = inside.rows
    if any(len(row) != len(rows[0]) for row in rows):
        raise ReadError("the rows differ in length", node.start)
    cells = [cell for row in rows for cell in row]
    if any(cell.core.kind == "dots" for cell in cells):
        term = _listed_over_sample(reader, cells, node) if 1 in (len(rows), len(rows[0])) else None
        column = transpose(term) if term is not None and len(rows) > 1 else term
        if column is None or (is_matrix(column) and not reader.shapes.is_column(column)):
            raise ReadError("symlik reads dots in a matrix only where they run over the observations", node.start)
        return reader.stacked(column) if len(rows) > 1 else transpose(reader.stacked(column))
    entries = [reader.value(cell) for cell in cells]
    return (Blocks if any(map(is_matrix, entries)) else MatrixOf)(len(rows), len(rows[0]), *entries)


def _listed_over_sample(reader: MatrixReader, cells: list[Syntax], node: Syntax) -> Expr | None:
    """The typical term of `a_1, ..., a_n`."""
    if len(cells) < 3 or cells[-2].core.kind != "dots":
        return None
    *before, last = (reader.value(cell) for cell in (*cells[:-2], cells[-1]))
    pattern, count, low = ellipsis.find_general_term(reader.model, before, last, node)
    return drop_index(reader.model, pattern, ellipsis.DOTS_INDEX) if (count, low) == (len(before), 1) else None


def _read_function(reader: MatrixReader, cursor: Cursor) -> Expr | None:
    """A trace, a determinant, a rank, an inverse or a diagonal matrix."""
    node = products.strip_braces(cursor.take())
    if node.kind != "operator" or node.text not in FUNCTIONS.values():
        return None
    following, group = cursor.peek(), cursor.brackets()
    if following is None or following.kind == "joint" or node.sub or node.primes:
        raise ReadError(f"{node.text} has nothing to act on", node.start)
    if group is not None and not _starts_a_product(group, cursor):
        cursor.take()
        if group.sub:
            raise ReadError("a function's brackets take no subscript", group.start)
        if node.text == "diag":
            return reader.with_scripts(_diagonal(reader, arguments_in(group), node), group)
        value = reader.value(arguments_in(group))
        if node.text == "tr" and group.sup and not reader.is_transpose_mark(group.sup):
            raise ReadError("it is ambiguous whether the trace comes first", group.start)
        return reader.with_scripts(reader.apply_power(_applied(reader, node, value), node), group)
    # With no brackets, it covers the matrices that follow.
    covered = reader.factors(cursor)
    reach = max((k + 1 for k, factor in enumerate(covered) if is_matrix(factor.multiplier)), default=1)
    reach = min([reach, *(k for k, factor in enumerate(covered) if k and factor.first.kind == "operator")])
    if reach > 1 and node.text != "tr" and any(factor.joint for factor in covered[:reach]):
        raise ReadError(f"how far {node.text} reaches is ambiguous", node.start)
    cursor.pushed_back.extend(covered[reach:])
    value = reader.shapes.fitted(multiply_factors(covered[:reach]), node.start)
    return reader.apply_power(_applied(reader, node, value), node)


def _starts_a_product(group: Syntax, cursor: Cursor) -> bool:
    """In `tr (X'X)^{-1} X'X`, the brackets belong to the first factor."""
    following = cursor.peek(1)
    goes_on = following is not None and following.kind in ("name", "group", "accent")
    return cursor.last.text == "tr" and group.text == "()" and group.scripted and goes_on


def _applied(reader: MatrixReader, node: Syntax, value: Expr) -> Expr:
    if node.text == "diag":
        return _diagonal_of(reader, value, node)
    if node.text == "rank":
        if not is_matrix(value):
            raise ReadError("a rank needs a matrix", node.start)
        return RankOf(value)
    if node.text == "det":
        return reader.determinant(value, node)
    return reader.shapes.apply(Tr if node.text == "tr" else Inverted, value, node.start)


def _diagonal(reader: MatrixReader, inside: Syntax, node: Syntax) -> Expr:
    """Of `w_1, ..., w_n`, `w_i`, `p(1 - p)`, a column, or listed numbers."""
    model, items = reader.model, list(inside.items)
    if any(item.core.kind == "dots" for item in items):
        term = _listed_over_sample(reader, items, node)
    elif len(items) > 1:
        entries = [reader.value(item) for item in items]
        if any(map(is_matrix, entries)):
            raise ReadError("symlik does not read a matrix of blocks", node.start)
        cells = (entry if j == k else S.Zero for j, entry in enumerate(entries) for k in range(len(entries)))
        return MatrixOf(len(entries), len(entries), *cells)
    else:
        is_whole = any(name[0].isupper() for name in inside.names())
        if is_whole:
            return _diagonal_of(reader, reader.value(inside), node)
        with reader.one_observation():
            term = reader.value(inside)
        if is_matrix(term):
            return _diagonal_of(reader, term, node)
        for letter in unbound_indices(term)[:1]:
            term = drop_index(model, term, letter)
    if term is None or is_matrix(term) or not model.varies(term):
        raise ReadError("symlik cannot tell the entries of this diagonal matrix", node.start)
    return DiagonalOf(term, model.n)


def _diagonal_of(reader: MatrixReader, value: Expr, node: Syntax) -> Expr:
    shapes = reader.shapes
    if shapes.runs_over_sample(value):
        return DiagonalOf(shapes.row(value), reader.model.n)
    shape = shapes.of(value, node.start)
    if shape is None or not (shape[1] == 1 or shapes.unify(*shape)):
        raise ReadError(f"diag takes a column or a square matrix, and is given {shapes.text(value)}", node.start)
    return diagonal_part(shapes.resolved(value), shapes.size(shape[0]))


def _read_sum_over_entries(reader: MatrixReader, cursor: Cursor) -> Expr | None:
    """With no limits, a sum whose letter counts a vector's entries runs over those."""
    node = cursor.take()
    if not node.is_operator("sum") or node.sub is None or node.sup or not cursor.peek():
        return None
    is_inequality = node.sub.core.joints[:1] in (("<",), (">",), ("!=",), ("<=",), (">=",))
    sides = [side.core for side in node.sub.core.parts]
    if is_inequality and all(side.is_name(*"ijkl") and side.text not in reader.bound for side in sides):
        raise ReadError("this sum may run over one index or over both", node.start)
    written = [piece.text if piece.kind == "name" else "" for item in node.sub.items for piece in item.pieces]
    sizes = letters.entry_sizes(reader)
    if not any(letter in sizes for letter in written):
        return None
    if not all(letter in sizes for letter in written):
        raise ReadError("this sum needs its limits", node.start)
    with reader.nested(node, *written):
        body = reader.shapes.fitted(multiply_factors(reader.factors(cursor)), node.start)
    for letter in written:
        body = Sum(body, (BoundIndex(letter), 1, sizes[letter]))
    return body


TERM_READER = TermReader(products.read_product, products.read_factors, read_factor)
