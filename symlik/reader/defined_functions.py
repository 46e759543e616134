"""Record and apply the functions that a text defines, as g(theta) = 1/theta does."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr, Integral, Sum, Symbol, Tuple

from symlik.proof.nodes import Density, Info, Lik, LogLik, Moment, Node, Total, evaluated_at, symbols_in
from symlik.reader import derivatives
from symlik.reader.cursor import Cursor, argument_groups, arguments_in
from symlik.reader.errors import ReadError
from symlik.reader.formula_reader import FormulaReader
from symlik.reader.syntax import Syntax
from symlik.reader.vocabulary import FreeColumn, FreeLetter, NameKey

# Other letters name a quantity of the model, such as the hazard h or the Hessian H, so a formula for one is a claim.
_FREE_NAMES = frozenset(["g", "q", "Q", "T", "psi", "phi", "tau", "eta", "RSS", "SSE", "SSR", "SS", "Lambda", "LR"])
_QUANTITY_LETTERS = frozenset(
    ["L", "calL", "l", "ell", "LL", "I", "calI", "U", "F", "M", "p", "P", "E", "V", "pi", "Gamma", "B", "Phi"]
)


def define_function(reader: FormulaReader, left: Syntax, value: Expr, is_unknown: bool, redefine: bool) -> bool:
    """Learn a function of the parameters or of the sample. S(beta) is no score where it is a sum of squares."""
    model, (name, group) = reader.model, left.pieces
    if name.kind != "name" or name.sup or name.primes or group.text != "()" or group.scripted or not group.parts:
        return False
    if _define_in_own_letters(reader, name, group, value, is_unknown, redefine):
        return True
    squares = name.text == "S" and isinstance(value, Total) and value.body.is_Pow and value.body.exp == 2
    is_free = name.text in _FREE_NAMES or value.has(Lik, LogLik, Info, Moment)
    is_free |= redefine and (name.text not in _QUANTITY_LETTERS | {"f"} or (name.text in "fF" and name.sub is not None))
    if not (squares or (is_unknown and is_free)) or reader.vocabulary.knows(name.text):
        return False
    try:
        written = _arguments(reader, group)
    except ReadError:
        return False
    params = [reader.vocabulary.parameter(argument) for argument in written]
    if model.varies(value) and model.n != 1:
        return False
    if None in params or len(set(params)) < len(params) or not symbols_in(value).issuperset(params):
        return False
    reader.vocabulary.defined[function_key(name)] = Tuple(value, *written)
    return True


def _define_in_own_letters(
    reader: FormulaReader, name: Syntax, group: Syntax, value: Expr, is_unknown: bool, redefine: bool
) -> bool:
    """A function such as sigma(z), whose formula holds nothing of the model and so can claim nothing about it."""
    model, vocabulary = reader.model, reader.vocabulary
    is_new = is_unknown if function_key(name) not in vocabulary.defined else redefine
    names_a_moment = value.has(Moment) and is_unknown
    is_reserved = name.text in _QUANTITY_LETTERS or (name.text == "f" and vocabulary.has_model)
    items = [item.core for item in arguments_in(group).items]
    if (
        not is_new
        or (is_reserved and not names_a_moment)
        or vocabulary.knows(name.text)
        or any(item.kind != "name" for item in items)
    ):
        return False
    own = [vocabulary.find(item.text, item.sub_label) for item in items]
    if not all(letter is not None and letter.is_Symbol and letter in symbols_in(value) for letter in own):
        return False
    if names_a_moment and all(isinstance(letter, FreeLetter) for letter in own):
        vocabulary.defined[function_key(name)] = Tuple(value, *own)
        return True
    others = symbols_in(value) - {*own, model.index, model.n}
    if len(set(own)) < len(own) or any(item.sup for item in items) or value.has(Moment, Density, Lik, LogLik, Info):
        return False
    of_the_model = any(letter in model.params for letter in own) and name.text not in ("sigma", "Lambda")
    of_the_model |= not all(isinstance(s, FreeColumn) or s in model.covariates for s in others)
    is_the_authors = name.text in _FREE_NAMES and all(isinstance(letter, FreeLetter) for letter in own)
    if vocabulary.has_model and of_the_model and not is_the_authors:
        return False
    vocabulary.defined[function_key(name)] = Tuple(value, *own)
    return True


def read_call(reader: FormulaReader, cursor: Cursor) -> Expr | None:
    """Read a call of such a function, if one starts at the cursor. With no brackets, it is at its own arguments."""
    node, group = cursor.pieces[cursor.at], cursor.brackets(1)
    found = reader.vocabulary.defined.get(function_key(node)) if node.kind == "name" else None
    if found is None or (group is None and reader.vocabulary.find(node.text) is not None):
        return None
    value, *own = found.args
    written = _arguments(reader, group, len(own)) if group else own
    if all(reader.vocabulary.parameter(extra) is not None for extra in written[len(own) :]):
        written = written[: len(own)]
    if len(written) != len(own) or (node.primes and len(own) != 1) or (group and (group.sub or group.primes)):
        raise ReadError(f"{node.text} was defined with other arguments", node.start)
    if _is_inverse(node):
        node = replace(node, sup=None)
    elif node.sup and node.sup.label().startswith("-"):
        raise ReadError("this may be the inverse function or the reciprocal", node.sup.start)
    cursor.at += 2 if group else 1
    value = derivatives.build_derivative(reader, value, own * node.primes, node) if node.primes else value
    moved: dict[Symbol, Expr] = {}
    for old, new in zip(own, written, strict=True):
        symbol, power = old.as_base_exp()
        moved |= {symbol: new ** (1 / power)} if old != new else {}
    if not value.has(Node, Integral, Sum):
        value, moved = value.xreplace(moved), {}
    return reader.apply_power(evaluated_at(value, moved), node, group)


def _arguments(reader: FormulaReader, group: Syntax, count: int = 0) -> list[Expr]:
    """Without the sample, which a definition may only recall."""
    parts = argument_groups(arguments_in(group))
    if sum(map(len, parts)) != count:
        parts = [part for k, part in enumerate(parts) if (count and not k) or not reader.is_the_sample(part)]
    return [reader.value(item) for part in parts for item in part]


def _is_inverse(name: Syntax) -> bool:
    return name.sup_label == "-(1)"


def function_key(name: Syntax) -> NameKey:
    return f"{name.text}{'^-1' * _is_inverse(name)}()", name.sub_label
