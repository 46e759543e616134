"""Read a letter as a matrix: declared or free, stacked over the sample, one observation, one entry, I or 1."""

from __future__ import annotations

import re
from dataclasses import replace

from sympy import Expr, S

from symlik.proof.matrices import Eye, MatrixLetter, Stacked, Transposed, UnitVector, is_matrix, transpose
from symlik.proof.nodes import Estimate
from symlik.reader import names, reserved_letters
from symlik.reader.ambiguous_readings import Ambiguity
from symlik.reader.commands import GREEK
from symlik.reader.cursor import Cursor, arguments_in
from symlik.reader.errors import ReadError, UnknownNameError
from symlik.reader.indices import ANY_INDEX, BoundIndex
from symlik.reader.matrices.matrix_reader import MatrixReader
from symlik.reader.matrices.shapes import EntryIndex, OpenSize, open_shape
from symlik.reader.matrices.tokens import ESTIMATE_LABELS
from symlik.reader.symbols import read_observation
from symlik.reader.syntax import Syntax
from symlik.reader.tokens import spaced
from symlik.reader.vocabulary import FreeLetter

_NEVER_FREE = frozenset(["ell", "pi", "Delta", "i", "j", "L", "l", "E", "I", "O", "Theta"])
_FUNCTION_LETTERS = frozenset(["f", "g", "h", "p", "q", "F", "J", "N", "P", "phi", "psi", "sigma", "Phi", "Gamma"])
_USUAL_SCALARS = frozenset(["lambda", "sigma", "tau", "alpha", "gamma", "rho", "kappa", "nu", *"ndkNKTz"])
_DIMENSION_LETTERS = frozenset("pdkmqDKMn")
_BLOCKS = ("ab", "ba", "xy", "yx", "AB", "BA", "XY", "YX")
_NEW_POINTS = ("0", "*", "star", "new", "test")
_INDEX_LETTERS = "ijklrs"


def read_letter(reader: MatrixReader, node: Syntax, cursor: Cursor) -> Expr | None:
    """The letter with its scripts, or None to leave it to the reader of scalars."""
    if node.text in reader.bound or reader.in_subscript or node.sup_label == "*":
        return None
    find = reader.vocabulary.find
    if (
        node.text == "e"
        and node.sup
        and not (node.sub or node.sup.label() == "2" or reader.is_transpose_mark(node.sup))
    ):
        return reader.apply_power(S.Exp1, node)
    if (part := _part_of_a_factor(reader, node)) is not None:
        return reader.with_scripts(part, node)
    if node.primes == 1 and find(f"prime {node.text}") is not None:
        return None
    own = find(node.text, node.sub.label()) if node.sub else None
    base = find(node.text) if own is None else own
    if base is None or (node.text == "I" and not is_matrix(base)):
        if (constant := _identity_or_ones(reader, node, cursor)) is not None:
            return reader.with_scripts(constant, node)
        return _read_free_letter(reader, node, cursor)
    is_function = not is_matrix(base) and reserved_letters.is_call(reader, node, cursor)
    if base == reader.model.index or is_function or _is_estimate(node):
        return None
    node = replace(node, sub=None) if own is not None else node
    if not (is_matrix(base) or reader.model.varies(base)):
        return _read_free_letter(reader, node, cursor) if node.sub else None
    if node.sub and base in reader.model.covariates and is_matrix(base) and _is_a_new_point(reader, node.sub):
        point = _like(base, f"{node.text}_{node.sub.label().replace('*', 'star')}")
        return reader.with_scripts(transpose(point) if _is_a_row(reader) else point, replace(node, sub=None))
    if node.sub and not _is_indexed(reader, base, node.sub):
        return _read_free_letter(reader, node, cursor)
    return with_indices(reader, base, node)


def _is_a_new_point(reader: MatrixReader, sub: Syntax) -> bool:
    """The covariates at which a document predicts. Beside x_1 or x^{(i)}, x_0 is the constant entry."""
    is_an_entry = sub.label() == "0" and re.search(r"_\{?1|\^\{\(|_\{?0\}? ?= ?1", reader.source)
    return reader.vocabulary.free_shapes is not None and sub.label() in _NEW_POINTS and not is_an_entry


def _part_of_a_factor(reader: MatrixReader, node: Syntax) -> Expr | None:
    """After X = U D V', u_j and v_j are columns, and d_j or sigma_j is a singular value."""
    if not (reader.vocabulary.factors and node.sub and node.sub.core.kind == "name"):
        return None
    left, middle, right = reader.vocabulary.factors
    values = (middle.lower(), *(() if left == right else ("sigma", "d", "s")))
    name = middle if node.text in values else node.text.upper()
    if name not in (left, middle, right) or node.text[0].isupper() or node.sub.core.text not in reader.bound:
        return None
    matrix = _free_matrix(reader, name, (reader.vocabulary.free_shapes or {}).get(name, usual_matrix(name)))
    unit = UnitVector(BoundIndex(node.sub.core.text) - 1, matrix.shape[1])
    return reader.shapes.product([*[Transposed(unit)] * (name == middle), matrix, unit], node.start)


def with_indices(reader: MatrixReader, value: Expr, node: Syntax) -> Expr:
    """Apply every script of a letter that stands for this value."""
    model, written = reader.model, _indices(node.sub) if node.sub else []
    per_observation = model.varies(value) and model.n != 1
    label, *rest = node.sup.pieces if node.sup else (None,)
    if per_observation and label and label.text == "()" and label.parts and label.parts[0].core.kind == "name":
        # The index of x_j^{(i)} and of x^{(i)T}.
        if len(rest) > 1 or (rest and label.sup):
            raise ReadError("this superscript is not one that symlik reads", label.start)
        value = read_observation(reader, value, label.parts[0])
        node = replace(node, sup=rest[0] if rest else label.sup, primes=node.primes + label.primes)
    elif per_observation and label and label.is_name("i") and not rest and not label.scripted:
        value, node = read_observation(reader, value, label), replace(node, sup=None)
    elif per_observation and not written:
        value = _stacked_or_single(reader, value, node)
    elif per_observation:
        counts = [index for index in written if not (is_matrix(value) and index.text in entry_sizes(reader))]
        position = next((index for index in counts if index.text == "i"), counts[0]) if counts else None
        if position is not None:
            written.remove(position)
            is_row = is_matrix(value) and value in model.covariates and not written and _is_a_row(reader)
            value = read_observation(reader, value, position)
            value = transpose(value) if is_row else value
    return reader.with_scripts(entry_at(reader, value, written) if written else value, node)


def _is_a_row(reader: MatrixReader) -> bool:
    return reader.reading.choose(Ambiguity("shape", "covariates"), reader.vocabulary.covariate_shapes) == "row"


def entry_at(reader: MatrixReader, matrix: Expr, written: list[Syntax]) -> Expr:
    shapes, model, at = reader.shapes, reader.model, written[0].start
    rows, cols = shapes.of(matrix, at) or (S.One, S.One)
    if not is_matrix(matrix) or len(written) != 1 + (cols != 1):
        raise ReadError(f"this is {shapes.text(matrix)}, and these indices name no one entry", at)
    if rows == model.n:
        row = read_observation(reader, shapes.row(matrix), written[0])
    else:
        row = Transposed(_unit_vector(reader, written[0], rows)) * matrix
    return shapes.product([row, *(_unit_vector(reader, index, cols) for index in written[1:])], at)


def _unit_vector(reader: MatrixReader, index: Syntax, size: Expr) -> Expr:
    """A numbered entry must exist whatever the dimension."""
    if index.kind == "number" and index.text.isdigit() and 0 < int(index.text) <= (size if size.is_Integer else 1):
        return UnitVector(int(index.text) - 1, size)
    if index.kind != "name" or index.scripted:
        raise ReadError(f"a vector of length {size} need not have an entry {reader.written(index)}", index.start)
    if index.text in reader.bound or (size == reader.model.n and size.is_Symbol):
        return UnitVector(BoundIndex(index.text) - 1, size)
    if index.text == str(size):  # the last entry
        return UnitVector(size - 1, size)
    return UnitVector(EntryIndex(index.text) - 1, size)


def _indices(sub: Syntax) -> list[Syntax]:
    """The i and j of `ij` and `i,j`, and the 1 and 2 of `12`."""
    parts = sub.indices
    if len(parts) == 1 and parts[0].kind == "number" and len(parts[0].text) == 2:
        return [replace(parts[0], text=digit) for digit in parts[0].text]
    return parts


def _is_indexed(reader: MatrixReader, value: Expr, sub: Syntax) -> bool:
    """In a document, mu_0 and Sigma_n are other letters, and Sigma_{11} may be a block."""
    if reader.model.varies(value) and reader.model.n != 1:
        return True
    if reader.vocabulary.free_shapes is None:
        return sub.label() != "0"
    entries = (*_INDEX_LETTERS[:3], *reader.bound, *re.findall(r"[xX]_\{i,? ?([a-z])\}", reader.source))
    return all(index.kind == "name" and index.text in entries for index in _indices(sub))


def _is_estimate(node: Syntax) -> bool:
    return any(script.label().lower() in ("mle", "ml", "map") for script in (node.sub, node.sup) if script)


def _stacked_or_single(reader: MatrixReader, value: Expr, node: Syntax) -> Expr:
    """The capital of a vector covariate stacks its rows. A bare response is the column of all, or else one."""
    model, whole = reader.model, reader.stacked(value)
    is_capital = node.text[0].isupper() and reader.vocabulary.declared.get((node.text, "")) != value
    if reader.is_single or (is_matrix(value) and not is_capital):
        return value
    if not is_matrix(value) and (node.primes or (node.sup and reader.is_transpose_mark(node.sup))):
        return whole
    if node.text in reader.vocabulary.stacks_columns:
        return transpose(whole)
    if is_matrix(value) and value in model.covariates:
        return whole
    if ANY_INDEX in reader.bound and "_" not in reader.source:
        return value
    options = ("one", "all") if is_matrix(value) and not model.covariates else ("all", "one")
    return whole if reader.reading.choose(Ambiguity("shape", str(value)), options) == "all" else value


def entry_sizes(reader: MatrixReader) -> dict[str, Expr]:
    """The letters that some subscript in the text shows to count entries, and not observations."""
    if reader.entry_sizes is None:
        reader.entry_sizes, model = {}, reader.model
        spelled = spaced(reader.vocabulary.terminals(reader.source))
        for name, first, second in re.findall(r"(\w+) (?:\} )?_ \{ ([a-z]) (?:, )?(?:([a-z]) )?\}", spelled):
            value = reader.vocabulary.find(name) if reader.vocabulary.find(name, first + second) is None else None
            if value is None and (kind := (reader.vocabulary.free_shapes or {}).get(name, "")) not in ("", "scalar"):
                value = _free_matrix(reader, name, kind)
            if value is None or not is_matrix(value):
                continue
            letters = [letter for letter in (first, second) if letter]
            if model.varies(value) and model.n != 1:
                letters.remove("i" if "i" in letters else first)
            sizes = zip(letters, reader.shapes.of(value) or (), strict=False)
            reader.entry_sizes |= {letter: size for letter, size in sizes if size not in (model.n, 1)}
    return reader.entry_sizes


def _identity_or_ones(reader: MatrixReader, node: Syntax, cursor: Cursor) -> Expr | None:
    group = cursor.brackets()
    arguments = arguments_in(group).items if group else ()
    if node.is_name("indicator", "iota") and not (arguments and arguments[0].core.kind == "relation"):
        return Stacked(1, written_size(reader, node))
    is_information = reader.model.params and arguments and all(_names_a_parameter(reader, a) for a in arguments)
    if node.is_name("I", "bbI", "Id") and not is_information and not (arguments and arguments[0].core.joints):
        return Eye(written_size(reader, node))
    return None


def _names_a_parameter(reader: MatrixReader, item: Syntax) -> bool:
    node = item.core.parts[0].core if item.core.kind == "accent" else item.core
    value = reader.vocabulary.find(node.text) if node.kind == "name" else None
    return node.is_name("theta") if value is None else reader.vocabulary.parameter(value) is not None


def written_size(reader: MatrixReader, node: Syntax) -> Expr:
    """The subscript of I_d and of 1_n, or an open size."""
    if node.sub is None:
        return OpenSize(f"size at {node.start}")
    pieces = node.sub.pieces
    is_square = len(pieces) == 3 and pieces[1].kind == "joint" and pieces[0].label() == pieces[2].label()
    written = pieces[0] if is_square else node.sub.core
    if written.kind == "name" and not written.scripted and reader.vocabulary.find(written.text) is None:
        # A model's dimension may have another letter in the author's notes.
        is_free = reader.vocabulary.free_shapes is not None and not reader.vocabulary.has_model
        return FreeLetter(written.text) if is_free else OpenSize(written.text)
    size = reader.value(written)
    if is_matrix(size) or not (size.is_Symbol or size.is_Add or (size.is_Integer and 0 < size < 100)):
        raise ReadError("a dimension is needed in this subscript", node.sub.start)
    return size


def _read_free_letter(reader: MatrixReader, node: Syntax, cursor: Cursor) -> Expr | None:
    """A letter that nothing declares. Its look suggests a shape, and its use settles the sizes."""
    shapes, name = reader.vocabulary.free_shapes, node.text
    if shapes is None or not (len(name) == 1 or name in GREEK or name == "Sigma") or not name.isalpha():
        return None
    is_constant = (name == "e" and node.sup and not reader.is_transpose_mark(node.sup)) or name in ("c", "C")
    if name not in shapes and (name in _NEVER_FREE or (is_constant and (name == "e" or reader.vocabulary.has_model))):
        return None
    group = cursor.brackets()
    if group and group.text != "{}" and not (node.sup or node.primes):
        inside = arguments_in(group)
        if inside.kind in ("name", "list", "accent") or (name in _FUNCTION_LETTERS and name not in shapes):
            return None
    is_indexed = node.sub is not None and _is_indexed(reader, S.One, node.sub)
    label = "" if is_indexed or node.sub is None else node.sub.label()
    counts_observations = is_indexed and reader.model.n != 1 and node.sub_label == "i"
    if counts_observations and name.islower() and shapes.get(name, "scalar") == "scalar":
        return with_indices(reader, MatrixLetter(name, reader.model.n), node)
    if (label and not label.isalnum()) or (is_indexed and name not in shapes):
        return None
    full = f"{name}_{label}" if label else name
    kind = shapes.get(full) or shapes.get(name) or _usual_shape(reader, name, full)
    if (
        kind == "column"
        and not node.scripted
        and re.search(rf"[a-zA-Z]'*(?:\\left)?\(\\?{name}(?:\\right)?\) *[:&]*=", reader.source)
    ):
        # The argument by which a function is defined need not be the text's vector of that name.
        kind = reader.reading.choose(Ambiguity("shape", f"argument {name}"), (kind, "scalar"))
    like = reader.vocabulary.find(name)
    is_like = like is not None and like in reader.model.params and (is_matrix(like) or label in ESTIMATE_LABELS)
    if like is not None and is_like and label.isdigit() and label != "0":
        # It may be another vector of that shape, a block, or an entry.
        block = "column" if reader.shapes.is_column(like) else "symmetric" if like.symmetric else "matrix"
        kind = reader.reading.choose(Ambiguity("shape", f"numbered {name}"), ("like", block, "scalar"))
        is_like = kind == "like" and len(label) == 1
        kind = block if kind == "like" else kind
    elif is_like and label == "0" and reader.model.covariates:
        # The true coefficients, or an intercept.
        is_like, kind = reader.reading.choose(Ambiguity("shape", full), (True, False)), "scalar"
    if kind == "symmetric" and len(set(label)) == len(label) == 2 and (label.isdigit() or label in _BLOCKS):
        value: Expr = _free_matrix(reader, f"{name}_{''.join(sorted(label))}", "matrix")
        value = value if label[0] < label[1] else transpose(value)
    elif is_like:
        value = _like(like, full)
    elif kind == "scalar":
        return None if is_indexed or node.primes else reader.apply_power(_free_scalar(reader, full), node)
    else:
        value = _free_matrix(reader, full, kind)
    value = Estimate(name, value, "tilde") if label in ESTIMATE_LABELS else value
    return with_indices(reader, value, node if is_indexed else replace(node, sub=None))


def _like(letter: Expr, name: str) -> Expr:
    if isinstance(letter, MatrixLetter):
        return MatrixLetter(name, *letter.shape, letter.symmetric)
    return FreeLetter(name)


def _free_scalar(reader: MatrixReader, name: str) -> Expr:
    """Where the text names no dimension, p may be the number of coefficients, or one less."""
    size = reader.vocabulary.unnamed_dimension
    if size is None or name not in _DIMENSION_LETTERS:
        return FreeLetter(name)
    return reader.reading.choose(Ambiguity("shape", f"size {name}"), (size, size - 1, FreeLetter(name)))


def usual_matrix(name: str) -> str:
    return "symmetric" if name in ("Sigma", "Omega", "Lambda", "Psi") else "matrix"


def _usual_shape(reader: MatrixReader, name: str, full: str) -> str:
    if name in _USUAL_SCALARS:
        return "scalar"
    if name in _DIMENSION_LETTERS and name.isupper() and reader.vocabulary.unnamed_dimension is not None:
        return reader.reading.choose(Ambiguity("shape", full), ("matrix", "scalar"))
    if name[0].isupper():
        return usual_matrix(name)
    is_small = name in ("c", "m", "p", "q", "r", "s", "t", "eta")
    return reader.reading.choose(Ambiguity("shape", full), ("scalar", "column") if is_small else ("column", "scalar"))


def _free_matrix(reader: MatrixReader, name: str, kind: str) -> MatrixLetter:
    rows, cols = open_shape(name)
    shape = reader.vocabulary.free_sizes.get(name) or (rows, {"column": S.One, "matrix": cols}.get(kind, rows))
    return MatrixLetter(name, *shape, kind == "symmetric" and shape[0] == shape[1])


def _unknown_estimate(reader: MatrixReader, node: Syntax) -> Expr | None:
    """A hat or a tilde that has no definition yet. It has the shape of the letter under it."""
    under = node.parts[0].core
    if reader.vocabulary.free_shapes is None or under.kind != "name":
        return None
    value = reader.value(under.bare)
    name = under.text + node.text + (f"_{node.sub.label()}" if node.sub else "")
    if not value.is_Symbol or value in reader.model.varying:
        shape = reader.shapes.of(value)
        return MatrixLetter(name, *shape) if shape else None
    return Estimate(under.text, _like(value, name), node.text)


def read_accented(reader: MatrixReader, node: Syntax, cursor: Cursor) -> Expr | None:
    """A mean or an estimate, which may have a prime for its transpose, or indices for an entry."""
    under = node.parts[0].core
    if node.text in ("dot", "ddot"):
        return None
    if under.kind == "name" and (under.primes or (under.sup and reader.is_transpose_mark(under.sup))) and not node.sup:
        node = replace(node, parts=(replace(under, sup=None, primes=0),), sup=under.sup, primes=under.primes)
    plain = replace(node, primes=0, sup=None)
    if node.text == "bar":
        with reader.one_observation():
            return reader.with_scripts(names.read_accent(reader, plain, cursor), node)
    is_label = node.sup and node.sup.label().strip("()").isalpha() and len(node.sup.label()) > 1
    if (under.kind != "name" or is_label) and not (node.sup and reader.is_transpose_mark(node.sup)):
        return None
    sub = node.sub or under.sub
    whole = replace(plain, sub=None, parts=(replace(node.parts[0].core, sub=None),))
    try:
        if sub and not (_indices(sub)[0].kind == "name" and len(sub.label()) <= 2 and sub.label()[0] in "ijk"):
            whole, sub = plain, None
        value = names.read_accent(reader, whole, Cursor([whole]))
    except UnknownNameError:
        if (value := _unknown_estimate(reader, replace(whole, sub=None if sub else node.sub or under.sub))) is None:
            return None
    if not (is_matrix(value) or reader.model.varies(value)):
        return None
    group = cursor.brackets()
    if group and group.text == "()" and arguments_in(group).is_name("lambda", "x") and not (node.sup or node.primes):
        # The brackets say what the estimate depends on.
        return reader.with_scripts(with_indices(reader, value, replace(node, sub=sub)), cursor.take())
    return with_indices(reader, value, replace(node, sub=sub))
