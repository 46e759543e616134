"""Read the letters that statistics reserves, unless the model uses them: L, l, S, I, f, E, Gamma and others."""

from __future__ import annotations

import re
from dataclasses import replace

from sympy import (
    Expr,
    Integer,
    Mul,
    S,
    Symbol,
    besseli,
    beta,
    binomial,
    erf,
    erfc,
    exp,
    factorial,
    gamma,
    log,
    loggamma,
    polygamma,
    zeta,
)

from symlik.proof.nodes import Expect, Info, Nth, evaluated_at, mentions
from symlik.reader import arguments, arithmetic, densities, derivatives, functions, symbols
from symlik.reader.cursor import Cursor, argument_groups, arguments_in
from symlik.reader.errors import ReadError, UnknownNameError
from symlik.reader.formula_reader import Array, FormulaReader
from symlik.reader.indices import BoundIndex, observation, without_position
from symlik.reader.named_densities import has_a_law_below
from symlik.reader.syntax import Syntax

_FUNCTIONS = {
    "E": "E", "bbE": "E", "V": "Var", "bbV": "Var", "P": "Prob", "bbP": "Prob",
    "Gamma": "gamma", "gamma": "gamma", "B": "Beta", "beta": "Beta", "C": "binomial", "Phi": "Phi", "phi": "phi",
    "W": "LambertW", "zeta": "zeta",
}  # fmt: skip
_LIKELIHOODS = ("L", "calL")
_LOG_LIKELIHOODS = ("ell", "l", "LL")
_SCORES = ("S", "U", "s", "u")
_INFORMATIONS = ("I", "calI")
_DENSITIES = ("f", "p")
# Authors also use these for functions of their own. Each is special where the density holds one of its functions.
_GAMMAS = (gamma, beta, factorial, binomial, loggamma, polygamma)
_SHARED_LETTERS = {"psi": _GAMMAS, "Psi": _GAMMAS, "gamma": _GAMMAS, "phi": (erf, erfc, S.Pi), "W": (), "zeta": (zeta,)}


def is_call(reader: FormulaReader, node: Syntax, cursor: Cursor) -> bool:
    """Whether a letter that could be a symbol is a function here: U(theta), where the model has a u."""
    group = cursor.brackets()
    if group is None or (node.sub and node.text != "p"):
        return False
    inside = arguments_in(group)
    if node.text == "p":
        observed = reader.data_column(inside) in reader.model.support and not inside.sup and group.start == node.end
        observed |= inside.kind == "number" and len(cursor.pieces) == 2 and _is_left_side(reader, group)
        return inside.kind in ("list", "relation") or (observed and not node.sup and group.text == "()")
    is_a_factor = (node.text, "") in reader.vocabulary.defined and inside.kind == "sum"
    own = reader.vocabulary.knows(node.text) or is_a_factor
    return not own and node.text in ("U", "S", "L", "I", "E", "V") and node.text not in reader.bound


def read_reserved(reader: FormulaReader, node: Syntax, cursor: Cursor) -> Expr | None:
    name, group = node.text, cursor.brackets()
    if group and name in ("phi", "psi") and "characteristic" in reader.vocabulary.conventions and not node.sup:
        return _generating_function(reader, replace(node, text="M"), cursor, S.ImaginaryUnit)
    if group and name in _SHARED_LETTERS:
        _allow_for_own_function(reader, node, group, len(cursor.pieces) == 2)
    if name in ("psi", "Psi") and group:
        return _polygamma(reader, node, cursor.take())
    if group and node.sub and _is_bessel(reader, name, node.sub):
        order, argument = reader.value(node.sub), reader.value(arguments_in(cursor.take()))
        bessel = arithmetic.apply_function(f"bessel{name.lower()}", [order, argument], node.start)
        return reader.apply_power(bessel, node, group)
    if name == "Gamma" and node.primes == 1 and group:
        argument = reader.value(arguments_in(cursor.take()))
        digamma = arithmetic.apply_function("polygamma", [S.Zero, argument], node.start)
        return reader.apply_power(digamma * arithmetic.apply_function("gamma", [argument], node.start), node, group)
    if name == "C" and node.sub and node.sup:
        top, bottom = reader.written(node.sup), reader.written(node.sub)
        readings = rf"\binom{{{top}}}{{{bottom}}}", rf"\binom{{{bottom}}}{{{top}}}"
        error = ReadError("authors differ on which script of C is the total", node.start, readings)
        scripts = [node.sub, node.sup][:: reader.reading.either("binomial", (1, -1), error)]
        return arithmetic.apply_function("binomial", [reader.value(script) for script in scripts], node.start)
    unread: tuple[str, ...] = ("Prob",) if "E" in reader.vocabulary.conventions else ("E", "Var", "Prob")
    unread = () if group and "Z" in group.names() and name in ("P", "bbP") else unread
    unread = () if group and has_a_law_below(reader, node, group) else unread
    if not reader.vocabulary.has_model and (name not in _FUNCTIONS or _FUNCTIONS[name] in unread):
        return None
    if name == "D" and group and reader.vocabulary.in_document and not node.scripted and _is_random(reader, group):
        return functions.read_function(reader, replace(node, text="Var"), cursor)
    if name in _FUNCTIONS and (group or (_FUNCTIONS[name] in ("E", "Var") and cursor.peek())):
        return functions.read_function(reader, replace(node, text=_FUNCTIONS[name]), cursor)
    if name == "p" and group and arguments_in(group).items[0].core.joints[:1] in (("<",), (">",), ("<=",), (">=",)):
        return functions.read_function(reader, replace(node, text="Prob"), cursor)
    if name in ("f", "F") and group and node.primes and reader.vocabulary.in_document:
        return reader.apply_power(densities.read_slope(reader, node, cursor.take()), group)
    if name in _DENSITIES and group:
        return reader.apply_power(densities.read_density_call(reader, node, cursor.take()), node, group)
    if name == "f" and reader.vocabulary.in_document and not (node.scripted or node.primes):
        # With no arguments, as in the derivative of log f, it is the density of one observation.
        is_logged = cursor.at > 1 and cursor.pieces[cursor.at - 2].text == "log"
        return reader.model.density_node if is_logged else None
    if name == "M" and group and node.sup and (order := re.fullmatch(r"\(\)\((\d)\)", node.sup.label())):
        return _generating_function(reader, replace(node, sup=None, primes=int(order[1])), cursor)
    if name == "K" and group and not (node.sup or node.primes) and "generating" in reader.vocabulary.conventions:
        moments = _generating_function(reader, node, cursor)
        return None if moments is None or cursor.last.sup else log(moments)
    if name in ("M", "m", "G") and group and not node.sup:
        return _generating_function(reader, node, cursor)
    if name == "F" and group:
        return reader.apply_power(densities.read_cdf(reader, node, cursor.take()), node, group)
    if name in (*_LIKELIHOODS, *_LOG_LIKELIHOODS, *_INFORMATIONS) or (name in _SCORES and _is_score(node, group)):
        return _read_likelihood_quantity(reader, node, cursor)
    return None


def _generating_function(reader: FormulaReader, node: Syntax, cursor: Cursor, unit: Expr = S.One) -> Expr | None:
    """M_X(t) and its derivatives, for an observation or a statistic. A bare M, an m or a G needs the text's word."""
    sub, is_named = node.sub, "generating" in reader.vocabulary.conventions or unit != 1
    if sub is None and is_named and node.text != "G" and len(reader.model.support) == 1:
        (variable,) = reader.model.support
        if unit != 1 or node.text == "K":
            reader.reading.guess("the generating function is that of one observation")
    elif (
        sub is None
        or not (is_named or node.text == "M")
        or sub.core.kind not in ("name", "accent")
        or not any(map(reader.vocabulary.find, sub.names()))
        or not mentions(variable := reader.value(sub), reader.model.random)
    ):
        return None
    group = cursor.take()
    point = reader.value(arguments_in(group))
    if mentions(point, reader.model.random):
        raise ReadError("a moment generating function is not taken at an observation", group.start)
    order = range(node.primes)
    if node.text == "G":
        body = Mul(*(variable - k for k in order)) * point ** (variable - node.primes)
    else:
        body = (unit * variable) ** node.primes * exp(unit * point * variable)
    return reader.apply_power(Expect(body), group)


def _is_random(reader: FormulaReader, group: Syntax) -> bool:
    """Whether the brackets hold one formula in a capital of the model, as those of the variance D(X) do."""
    inside = arguments_in(group)
    return inside.kind != "list" and any(
        name.isupper() and reader.vocabulary.column(name) is not None for name in inside.names()
    )


def _is_left_side(reader: FormulaReader, last: Syntax) -> bool:
    return re.match(r"[\s&]*(:?=|\\coloneqq|\\equiv)", reader.source[last.end :]) is not None


def _allow_for_own_function(reader: FormulaReader, node: Syntax, group: Syntax, is_whole_side: bool) -> None:
    """Unless the model calls for the special function, psi(theta) may be a target and psi(u) a cumulant function."""
    model, inside = reader.model, arguments_in(group)
    special = model.density.atoms(*_SHARED_LETTERS[node.text]) if _SHARED_LETTERS[node.text] else ()
    if not model.params or any(part.is_number or model.depends_on_parameters(part) for part in special):
        return
    is_subject = is_whole_side and _is_left_side(reader, group)
    if is_subject and inside.kind == "name" and not re.search(r"\\(?:Gamma|Phi)|\\pi\b", reader.source):
        raise UnknownNameError(f"{reader.written(node)} may be a function of the author's own", node.start)
    if is_subject or (inside.kind != "sum" and inside.text not in ("1", "n") and node.text != "phi"):
        reader.reading.guess(f"{node.text} is the special function of that name, and not the author's own")


def _is_bessel(reader: FormulaReader, name: str, sub: Syntax) -> bool:
    if name != "I" or not reader.model.density.has(besseli):
        return name == "K" and reader.data_column(sub) is None
    return sub.label() != "n" and sub.core.kind != "list" and not reader.model.depends_on_parameters(reader.value(sub))


def _is_score(node: Syntax, group: Syntax | None) -> bool:
    """S^2 and a lone s are about the sample variance."""
    return (group is not None and not node.sup) or (node.text in "SU" and not node.sup)


def _polygamma(reader: FormulaReader, node: Syntax, group: Syntax) -> Expr:
    order = Integer(node.primes)
    if node.sub:
        order += reader.value(node.sub)
    if node.sup and node.sup.core.text == "()":
        order, node = order + reader.value(node.sup), replace(node, sup=None)
    value = arithmetic.apply_function("polygamma", [order, reader.value(arguments_in(group))], node.start)
    return reader.apply_power(value, node, group)


def _read_likelihood_quantity(reader: FormulaReader, node: Syntax, cursor: Cursor) -> Expr:
    model, name, conventions = reader.model, node.text, reader.vocabulary.conventions
    if name in _LIKELIHOODS and conventions.get("L") == "log":
        name = "ell"
    elif name in ("ell", "l") and conventions.get("ell") == "plain":
        name = "L"
    group = cursor.take() if cursor.brackets() else None
    if group and (group.sub or group.primes):
        raise ReadError("a function's brackets take no subscript or prime", group.start)
    written, data = arguments.split_parameters_and_data(reader, arguments_in(group)) if group else ([], [])
    values, named = arguments.match_parameters(reader, written, node)
    _refuse_other_quantities(reader, node, cursor, bool(group) and not written, values)
    if group and len(named) > 1 and len(first := argument_groups(arguments_in(group))[0]) == 1 and first[0] in written:
        named = arguments.match_parameters(reader, first, node).named if first[0].core.kind == "name" else named
    label = node.sub_label
    if name in _INFORMATIONS and node.sub and model.n != 1 and reader.data_column(node.sub) in model.support:
        label = _sample_size_label(reader, node.sub)
    position = _observation_position(reader, node, data)
    indexed = label in ("i", "j", *reader.bound) and reader.vocabulary.find(label) in (None, model.index)
    if indexed and position in (None, BoundIndex(label)):
        position, label = BoundIndex(label), ""
    if name in _INFORMATIONS and position is not None and not (model.identical and (indexed or position.is_Integer)):
        raise ReadError("it is not clear which observations this information is in: write I_1 or I_n", node.start)
    single = (label == "1" and (name in _INFORMATIONS or model.n == 1)) or position is not None
    single |= name in _INFORMATIONS and conventions.get("I") == "one" and label not in ("n", str(model.n))
    sizes = ("", "n", str(model.n), "".join(map(str, model.sizes)), ",".join(map(str, model.sizes)))
    whole = label in sizes or label.lower() in (x.name for x in model.support)
    by = [] if (single and label == "1") or whole or node.sub is None else _subscript_parameters(reader, node, node.sub)
    has_order = name not in _INFORMATIONS and node.sup and node.sup.core.text == "()"
    if has_order and node.sup and (order := reader.value(node.sup)).is_Integer:
        node = replace(node, sup=None, primes=node.primes + max(0, min(int(order), 99)))
    if name in _INFORMATIONS and not by and len(named) != 1 < len(model.params) and _equals_a_matrix(reader, node):
        return _information_matrix(
            reader, node, named, values, model.n if single else S.One, node.sup or (group and group.sup)
        )
    if name in _INFORMATIONS:
        value = _information(reader, node, by or named) / (model.n if single else 1)
        by = []
    else:
        value = model.lik if name in _LIKELIHOODS else model.log_lik
        if position is not None:
            value = _observation_likelihood(reader, name, position, node, {})
        if name in _SCORES and not by:
            by = [_sole_parameter(reader, node, named)]
    by += [_sole_parameter(reader, node, named)] * node.primes if node.primes else []
    if by or name in _INFORMATIONS:
        value = derivatives.build_derivative(reader, value, by, node)
        value = evaluated_at(value, values)
    elif position is not None:
        value = _observation_likelihood(reader, name, position, node, values)
    else:
        value = value.func(*(values.get(p, p) for p in model.params))
    return reader.apply_power(value, node, group)


def _refuse_other_quantities(
    reader: FormulaReader, node: Syntax, cursor: Cursor, only_data: bool, values: dict[Symbol, Expr]
) -> None:
    model, name, following = reader.model, reader.written(node), cursor.peek()
    touches = following and cursor.last == node and following.start == node.end and following.kind == "name"
    if touches and reader.source[node.start : node.end + 1].isalpha():
        raise UnknownNameError("these letters may be one name", node.start)
    plain = [value for value in values.values() if value.is_number or value in model.varying]
    lifetimes = any(domain.low == 0 and not domain.discrete for domain in model.support.values())
    is_at_the_data = node.text == "u" and any(map(model.varies, plain))
    if node.text in _SCORES and (only_data or is_at_the_data or (node.text in "Ss" and plain and lifetimes)):
        raise UnknownNameError(f"{name} may be the score, a statistic or the survival function", node.start)
    if node.text not in _INFORMATIONS:
        return
    if only_data or any(model.depends_on_parameters(value) for value in values.values()):
        raise ReadError("this may be the information about its argument, or at it", node.start)
    if node.sub and node.sup and node.sup.start < node.sub.start and len(model.params) > 1:
        raise ReadError("this may be an entry of the inverse matrix, or a power of one entry", node.start)


def _sample_size_label(reader: FormulaReader, sub: Syntax) -> str:
    """The size that I_{X_1} and a bold I_X stand for. Authors use a plain I_X for either."""
    if sub.core.sub and sub.core.sub.core.kind in ("number", "name") and reader.model.identical:
        return "1"
    if sub.core.scripted or not re.search(r"bf|bold|bm|vec", reader.source[sub.start - 1 : sub.end]):
        if not sub.core.scripted and "I" in reader.vocabulary.conventions:
            return "1" if reader.vocabulary.conventions["I"] == "one" else "n"
        raise ReadError("this may be the information in one observation or in the sample", sub.start, ("I_1", "I_n"))
    return "n"


def _observation_position(reader: FormulaReader, node: Syntax, data: list[Syntax]) -> Expr | None:
    """The position in l(theta; x_i), or None where the data are the whole sample."""
    model = reader.model
    items = [item.core.parts[0] if item.core.kind == "relation" else item for item in data]
    if model.n == 1 or not items or reader.is_the_sample(items):
        return None
    dotted = any(item.core.kind == "dots" for item in items)
    values = [] if dotted else [reader.value(item) for item in items]
    positions = {value.args[1] if isinstance(value, Nth) else None for value in values}
    columns = {without_position(value) for value in values}
    if positions == {None} and columns.isdisjoint(model.support):
        return None
    if model.n.is_Integer and len(positions) == model.n and all(p is not None and p.is_Integer for p in positions):
        return None
    if len(positions) != 1 or None in positions or not columns >= model.support.keys():
        raise ReadError("these data are neither the whole sample nor one observation", node.start)
    return positions.pop()


def _observation_likelihood(
    reader: FormulaReader, name: str, position: Expr, node: Syntax, values: densities.Values
) -> Expr:
    """One observation's likelihood, or its logarithm."""
    model = reader.model
    observed = {x: observation(model, x, position) for x in model.support}
    density = densities.conditional_density(model, observed, {}, values, node.start)
    return density if name in _LIKELIHOODS else log(density, evaluate=False)


def _sole_parameter(reader: FormulaReader, node: Syntax, named: list[Expr]) -> Expr:
    """The one parameter that a prime or a score refers to."""
    candidates = named if len(named) == 1 else list(reader.model.params)
    if len(candidates) != 1:
        readings = tuple(rf"\partial/\partial {p}" for p in candidates)
        raise UnknownNameError(
            "the model has several parameters, so the derivative must name one", node.start, readings
        )
    return candidates[0]


def _information(reader: FormulaReader, node: Syntax, named: list[Expr]) -> Expr:
    """I(sigma), where sigma^2 is declared, is the information about sigma."""
    pair = named if node.sub and len(named) == 2 else [_sole_parameter(reader, node, named)] * 2
    (first, scale), (second, other_scale) = (derivatives.variable_and_scale(reader, part, node) for part in pair)
    return scale * other_scale * Info(first, second)


def _equals_a_matrix(reader: FormulaReader, node: Syntax) -> bool:
    is_plain = not node.sup or (node.sup.label() == "-(1)" and len(reader.model.params) == 2)
    return is_plain and not node.primes and derivatives.equals_a_matrix(reader, node)


def _information_matrix(
    reader: FormulaReader, node: Syntax, named: list[Expr], values: dict[Symbol, Expr], size: Expr, power: Syntax | None
) -> Expr:
    order = derivatives.choose_parameter_order(reader, node, named)
    scaled = [derivatives.variable_and_scale(reader, part, node) for part in order]
    entries = [a * b * Info(first, second) / size for first, a in scaled for second, b in scaled]
    if power and (power.label() != "-(1)" or len(order) != 2):
        raise ReadError("symlik reads no power of this matrix but the inverse for two parameters", power.start)
    if power:
        a, b, c, d = entries
        entries = [entry / (a * d - b * c) for entry in (d, -b, -c, a)]
    return Array(len(order), *(evaluated_at(entry, values) for entry in entries))


def _subscript_parameters(reader: FormulaReader, node: Syntax, sub: Syntax) -> list[Expr]:
    """The parameters in I_{mu mu}, I_{12} and S_mu."""
    params, label = list(reader.model.params), sub.label()
    numbered = (node.text in _INFORMATIONS and len(label) == 2) or (node.text in _SCORES and len(label) == 1)
    if numbered and label.isdigit() and all(0 < int(digit) <= len(params) for digit in label):
        return [params[int(digit) - 1] for digit in label]
    if node.text in (*_INFORMATIONS, *_SCORES) or (node.text == "ell" and label != "p"):
        try:
            found = [reader.value(piece) for item in sub.items for piece in item.pieces]
        except UnknownNameError:
            found = []
        if 0 < len(found) <= 2 and all(map(reader.vocabulary.parameter, found)):
            return found
    raise symbols.unknown_name_error(reader, node)
