"""Read a letter with its scripts and accents, as a symbol, an observation, a mean, an estimate or a constant."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr, S, Symbol

from symlik.proof.nodes import Info, Maximiser, Mean, Named, Node, Prob, evaluated_at, mle_of, symbols_in
from symlik.reader import arithmetic, bayes, functions, operators, reserved_letters
from symlik.reader.cursor import Cursor, arguments_in
from symlik.reader.errors import ReadError, UnknownNameError, UnknownSymbolError
from symlik.reader.formula_reader import CONSTANT, FormulaReader
from symlik.reader.indices import ANY_INDEX
from symlik.reader.symbols import lookup_symbol, read_observation, unknown_name_error
from symlik.reader.syntax import Syntax

EPSILON = Symbol("epsilon")
"""Any positive number, as in Chebyshev's inequality."""
_CONSTANTS = {"pi": S.Pi, "e": S.Exp1, "oo": S.Infinity, "epsilon": EPSILON, "const": CONSTANT, "C": CONSTANT}
_MLE_MARKS = frozenset(["", "mle", "ml", "mv", "emv"])


def read_name(reader: FormulaReader, node: Syntax, cursor: Cursor) -> Expr:
    if node.sup_label == "*":
        return _read_estimate(reader, node, "star", replace(node, sup=None))
    if node.primes == 1:
        primed = reader.vocabulary.find(f"prime {node.text}", node.sub_label)
        if primed is not None:
            return reader.apply_power(primed, node)
    value = lookup_symbol(reader, node)
    marks = {script.label().lower() for script in (node.sub, node.sup) if script}
    if (value is None or node.sub is None) and marks & {"mle", "ml", "map"} and not node.primes:
        return _read_estimate(reader, node, "hat", node.bare)
    if value is not None and not reserved_letters.is_call(reader, node, cursor):
        if reader.model.varies(value) and (index := _python_index(reader, cursor)):
            return reader.apply_power(read_observation(reader, value, index.parts[0]), index)
        _refuse_run_on_digit(reader, node, cursor)
        _skip_redundant_arguments(reader, node, value, cursor)
        if node.primes:
            raise UnknownNameError(f"a prime on {node.text} is not something that symlik reads", node.start)
        return reader.apply_power(value, node)
    # The factorial in "Gamma(a)!" is of the whole call, though it is written on the brackets.
    following = cursor.peek()
    if following and following.kind == "factorial" and Cursor(following.parts).brackets():
        if (value := reserved_letters.read_reserved(reader, node, Cursor(following.parts))) is not None:
            return reader.apply_power(arithmetic.apply_function("factorial", [value], cursor.take().start), following)
    elif (value := reserved_letters.read_reserved(reader, node, cursor)) is not None:
        return value
    mistyped = node.text == "C" and reader.vocabulary.knows("c")
    if node.text in _CONSTANTS and not (node.sub or node.primes or mistyped):
        _skip_redundant_arguments(reader, node, _CONSTANTS[node.text], cursor)
        return reader.apply_power(_CONSTANTS[node.text], node)
    if node.text == "gamma" and not node.primes and (not node.sub or node.sub.label() == "E"):
        return reader.apply_power(S.EulerGamma, node)
    raise unknown_name_error(reader, node)


def _python_index(reader: FormulaReader, cursor: Cursor) -> Syntax | None:
    """The brackets of `x[i]`. With more in them, they are a factor."""
    group, name = cursor.brackets(), cursor.last
    if group is None or group.text != "[]" or name.scripted or group.start != name.end or "\\" in reader.source:
        return None
    return cursor.take()


def _skip_redundant_arguments(reader: FormulaReader, node: Syntax, value: Expr, cursor: Cursor) -> None:
    """T(x) is the statistic T. Brackets around one letter, as in lambda(t), make a function and not a product."""
    model, group = reader.model, cursor.brackets()
    if group is None or group.text != "()" or group.scripted or value == model.n or value in model.known:
        return
    inside, root = arguments_in(group), value.as_base_exp()[0]
    if isinstance(root, Named) and (model.n != 1 or node.kind == "name") and reader.is_the_sample(inside.items):
        cursor.take()
    elif inside.kind == "name" and not inside.sup and not node.sup and not model.varies(value):
        is_first = cursor.at == 1 or cursor.pieces[cursor.at - 2].kind in ("operator", "joint")
        argument = lookup_symbol(reader, inside)
        if isinstance(root, Named) and argument in model.params and argument in symbols_in(root):
            cursor.take()
        elif is_first and argument != model.n and reader.source[node.end : node.end + 1] != " ":
            name, letter = reader.written(node), reader.written(inside)
            problem = f"{name} may be a function of {letter} here"
            raise UnknownNameError(problem, node.start, (rf"{name} \cdot {letter}", "the function's formula"))


def _refuse_run_on_digit(reader: FormulaReader, node: Syntax, cursor: Cursor) -> None:
    digit = cursor.peek()
    if digit and digit.kind == "number" and not digit.scripted and not node.scripted and digit.start == node.end:
        name = reader.written(node)
        if name.isalpha():
            readings = tuple(f"{name}{sign}{digit.text}" for sign in ("^", "_", "*"))
            raise ReadError("a digit straight after a letter is ambiguous", node.start, readings)


def read_accent(reader: FormulaReader, node: Syntax, cursor: Cursor) -> Expr:
    under = node.parts[0].core
    if node.text in ("dot", "ddot") and under.kind == "name":
        dots = replace(under, sub=node.sub, sup=node.sup, primes=len(node.text) - 2)
        if (value := reserved_letters.read_reserved(reader, dots, cursor)) is not None:
            return value
    if (
        node.text == "hat"
        and under.kind in ("operator", "call")
        and under.text in ("Var", "SE", "SD")
        and cursor.brackets()
    ):
        reader.reading.guess("the hat puts in the MLE")
        value = functions.read_function(reader, replace(under, kind="operator", sup=node.sup), cursor)
        return evaluated_at(value, {p: mle_of(p) for p in reader.model.params})
    if node.primes:
        raise ReadError("a prime on an accent is not something that symlik reads", node.start)
    if node.text == "bar" and under.is_name("F") and cursor.brackets() and reader.vocabulary.column("F") is None:
        survival = reserved_letters.read_reserved(reader, replace(under, sub=node.sub or under.sub), cursor)
        if survival is not None and not (node.sup or cursor.last.sup):
            return 1 - survival
    if node.text == "bar":
        label = "".join(part.sub.label() for part in (under, node) if part.sub)
        if under.kind == "name" and (own := reader.vocabulary.find(f"bar {under.text}", label)) is not None:
            return reader.apply_power(own, under, node)
        return reader.apply_power(_read_sample_mean(reader, node, under), node)
    value = _read_estimate(reader, node, node.text, under)
    _skip_redundant_arguments(reader, node, value, cursor)
    return value


def _read_sample_mean(reader: FormulaReader, node: Syntax, under: Syntax) -> Expr:
    if reader.model.n == 1 and reader.vocabulary.find("n") is not None:
        raise ReadError("the model has one observation, so a bar may mean a mean of n trials", node.start)
    size = reader.model.n.name if reader.model.n.is_Symbol else "n"
    if node.sub and under.kind == "name" and not under.sub:
        if node.sub.label() not in (size, str(reader.model.n)):
            under = replace(under, sub=node.sub)
            if reader.vocabulary.find(under.text, node.sub.label()) is None:
                raise UnknownSymbolError(f"{reader.written(node)} is not a mean that symlik knows", node.start)
    elif node.sub and node.sub.label() != size:
        raise ReadError("this takes no subscript", node.sub.start)
    if under.kind == "name" and under.sub and under.sub.label() == size:
        under = replace(under, sub=None)
    with reader.nested(node, ANY_INDEX):
        body = reader.value(under)
    return operators.build_aggregate(reader, Mean, body, node)


def _read_estimate(reader: FormulaReader, node: Syntax, mark: str, under: Syntax) -> Expr:
    """An estimate: one that the text has defined, or else the MLE."""
    if under.kind != "name":
        return reader.apply_power(_mle_by_invariance(reader, node, mark, reader.value(under)), node)
    labels = [part.sub.label() for part in dict.fromkeys((under, node)) if part.sub]
    label = labels[0] if mark == "star" and labels else "".join(labels)
    value = reader.vocabulary.find(f"{mark} {under.text}", label)
    if "map" in (label.lower(), node.sup_label.lower()):
        mode = bayes.read_map_estimate(reader, node, under)
        return mode if node.sup and not label else reader.apply_power(mode, under, node)
    # In the hat of beta_{1,n}, the subscript is first the parameter's own and then the estimator's.
    for cut in range(len(label), -1, -1):
        own = reader.vocabulary.find(under.text, label[:cut])
        rest = label[cut:].lower().removeprefix("n").removesuffix("n")
        if value is None and own is not None and rest in _MLE_MARKS:
            defined = reader.vocabulary.find(f"{mark} {under.text}", label[:cut]) if not rest else None
            value = defined if defined is not None else _mle_by_invariance(reader, node, mark, own)
    if value is None and (sub := node.sub or under.sub):
        each = reader.vocabulary.find(f"{mark} {under.text}")
        value = read_observation(reader, each, sub) if each is not None and reader.model.varies(each) else None
    if value is None:
        raise unknown_name_error(reader, node)
    if mark == "star":
        return value
    value = reader.apply_power(value, under)
    return value if node.sup and node.sup.label().strip("()").lower() in _MLE_MARKS else reader.apply_power(value, node)


def _mle_by_invariance(reader: FormulaReader, node: Syntax, mark: str, target: Expr) -> Expr:
    """By invariance, the MLE of a function of the parameters is that function of theirs."""
    model = reader.model
    if mark == "hat" and (target.has(Info) or isinstance(target, Prob)) and not target.has(Maximiser):
        return evaluated_at(target, {p: mle_of(p) for p in model.params})
    of_parameters = (
        model.depends_on_parameters(target) and symbols_in(target).isdisjoint(model.varying) and not target.has(Node)
    )
    if mark != "hat" or not of_parameters:
        raise UnknownSymbolError(f"{reader.written(node)} has no definition; a hat marks a parameter's MLE", node.start)
    return target.xreplace({p: mle_of(p) for p in model.params})
