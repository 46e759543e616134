"""Read pi(theta), pi(theta | x), m(x), E[theta | x] and Var(theta | x), where a prior is given."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sympy import Abs, Add, Expr, Integral, S, Sum, Symbol, expand

from symlik.proof.named_functions import FunctionRole, named_function
from symlik.proof.nodes import Aggregate, Estimate, Lik, Moment, Named, evaluated_at, expand_names, symbols_in
from symlik.reader.ambiguous_readings import Ambiguity
from symlik.reader.cursor import Cursor, argument_groups, arguments_in
from symlik.reader.errors import ReadError
from symlik.reader.formula_reader import CONSTANT, FormulaReader
from symlik.reader.indices import BoundIndex
from symlik.reader.symbols import read_observation
from symlik.reader.syntax import Syntax
from symlik.reader.vocabulary import POSTERIOR_MODE, PREDICTIVE

_NEW = Symbol("new")
_MOMENTS = {"E": FunctionRole.POSTERIOR_MEAN, "Var": FunctionRole.POSTERIOR_VARIANCE}


def read_bayesian_density(reader: FormulaReader, cursor: Cursor) -> Expr | None:
    """Read a density of the parameters, the joint one or the marginal likelihood, if one starts at the cursor."""
    node, group, model = cursor.pieces[cursor.at], cursor.brackets(1), reader.model
    is_probability = node.is_operator("Prob")
    is_letter = is_probability or node.is_name("pi", "p", "f", "m", "P", "bbP", "g", "xi")
    if node.is_name("pi") and group and not node.scripted:
        _refuse_prior_at_a_formula(reader, cursor, group)
    if not (reader.vocabulary.posterior and is_letter and group) or node.sup or node.primes:
        return None
    inside = arguments_in(group)
    is_marginal = "marginal" in reader.vocabulary.conventions
    if (is_marginal and inside.kind == "relation") or (f"{node.text}()", "") in reader.vocabulary.defined:
        return None
    if inside.kind == "list" and not set(inside.joints) <= set(",;|"):
        return None
    first, *later = argument_groups(inside)
    if node.sub and not {name.lower() for name in node.sub.names()} <= {name.lower() for name in inside.names()}:
        return None
    if (node.sub and not [*node.sub.names()]) or (reader.vocabulary.knows(node.text) and _is_product(node, inside)):
        return None
    values, data, others = _classify_arguments(reader, first)
    held, sample, unknown = _classify_arguments(reader, [item for section in later for item in section])
    is_of_a_new_value = (
        len(first) == 1 and not (values or data) and reader.is_the_sample(sample) and not (held or unknown)
    )
    if is_of_a_new_value and "predictive" in reader.vocabulary.conventions:
        point = first[0].core.parts[-1] if first[0].core.joints == ("=",) else first[0]
        value = _posterior_formula(reader, node, PREDICTIVE, _NEW).xreplace({_NEW: reader.value(point)})
        cursor.at += 2
        return reader.apply_power(value, group)
    if (
        len(first) == 1
        and not (values or data or held or unknown)
        and (change := _jacobian(reader, first[0])) is not None
    ):
        density = _posterior if reader.is_the_sample(sample) else _prior
        cursor.at += 2
        return reader.apply_power(density(reader, node, {p: p for p in model.params}) / Abs(change), group)
    if node.text == "pi" and len(first) == 1 and not values and (value := _point(reader, cursor, first[0])) is not None:
        if len(model.params) > 1:
            raise ReadError("this may be a density at a value: name the parameter", node.start)
        values, data, others = dict.fromkeys(model.params, value), [], []
    if len(values) == len(first) and not (held or sample) and (observed := _observed(reader, unknown)):
        cursor.at += 2
        return reader.apply_power(_posterior(reader, node, values, observed), group)
    if not later and _is_conditioned(reader, node.text) and (observed := _observed(reader, first)):
        marginal = _at_observed(_posterior_formula(reader, node, FunctionRole.MARGINAL), observed, node)
        cursor.at += 2
        return reader.apply_power(named_function(FunctionRole.MARGINAL, marginal), group)
    if others or unknown or values.keys() & held.keys() or (data and sample and reader.is_the_sample(sample)):
        return None
    of_all, every = len(values) == len(model.params), values | held
    if values and not data and reader.is_the_sample(sample):
        value = _posterior(reader, node, every)
        value = value / _posterior(reader, node, held) if held else value
    elif node.text in ("g", "xi") and (data or not _is_conditioned(reader, node.text)):
        return None
    elif of_all and not (data or sample):
        value = _prior(reader, node, values)
    elif of_all and reader.is_the_sample(data):
        if node.text == "f" and not _is_conditioned(reader, "f"):
            raise ReadError("this may be the joint density, or that of the data given the parameter", node.start)
        value = Lik(*(values[p] for p in model.params)) * _prior(reader, node, values)
    elif reader.is_the_sample(data) and not every and (node.text != "f" or is_marginal or _is_conditioned(reader, "f")):
        value = named_function(FunctionRole.MARGINAL, _posterior_formula(reader, node, FunctionRole.MARGINAL))
    else:
        return None
    if group.sub or group.primes:
        raise ReadError("a function's brackets take no subscript or prime", group.start)
    cursor.at += 2
    return reader.apply_power(value, group)


def _jacobian(reader: FormulaReader, item: Syntax) -> Expr | None:
    """After phi = 1/theta, p(phi) is the density of phi, and not the prior's at that value."""
    model, node = reader.model, item.core
    value = reader.vocabulary.find(node.text) if node.kind == "name" and not node.scripted else None
    if not isinstance(value, Named) or len(model.params) != 1 or symbols_in(value) != model.params.keys():
        return None
    return expand_names(value).diff(*model.params)


def _refuse_prior_at_a_formula(reader: FormulaReader, cursor: Cursor, group: Syntax) -> None:
    """pi(1 - p) may be a density at 1 - p. In 2 pi (1 - p), and in Cauchy's pi (1 + t^2), pi is the number."""
    inside, vocabulary = arguments_in(group), reader.vocabulary
    found = [vocabulary.find(name) for name in inside.names()]
    if inside.kind in ("name", "list", "accent") or group.text != "()" or vocabulary.knows("pi"):
        return
    if not any(value is not None and vocabulary.parameter(value) is not None for value in found):
        return
    squared = inside.kind == "sum" and "2" in (piece.sup and piece.sup.label() for piece in _last_pieces(inside))
    after_number = cursor.at and cursor.pieces[cursor.at - 1].kind == "number"
    whole_side = len(cursor.pieces) == 2 and re.search(r"(^|=|&|\\propto)\s*$", reader.source[: cursor.pieces[0].start])
    if (vocabulary.posterior or whole_side) and not (squared or after_number):
        written = reader.written(inside)
        readings = "the density's formula", rf"\pi \cdot ({written})"
        raise ReadError(f"this may be a density at {written}", cursor.pieces[cursor.at].start, readings)


def _last_pieces(total: Syntax) -> list[Syntax]:
    return [(term.unsigned).pieces[-1] for term in total.parts]


def _point(reader: FormulaReader, cursor: Cursor, item: Syntax) -> Expr | None:
    """The number or estimate in pi(1/2), which needs no brackets as a factor. In 2 pi (4), pi is the number."""
    if item.core.kind in ("sum", "relation") or (cursor.at and cursor.pieces[cursor.at - 1].kind == "number"):
        return None
    is_estimate = item.core.kind == "accent" and item.core.text != "bar"
    return reader.value(item) if is_estimate or not [*item.names()] else None


def _is_product(node: Syntax, inside: Syntax) -> bool:
    """Where the model has a p, p(1 - p) is still a product, but p(p), p(x) and p(x, p) are densities."""
    return inside.kind != "list" and not (node.text == "p" and inside.kind == "name" and not inside.sup)


def _is_conditioned(reader: FormulaReader, letter: str) -> bool:
    """Beside f(x | theta), a plain f(x) is the marginal density; and beside g(theta | x), g(theta) is the prior."""
    return re.search(letter + r"[^()=]*\([^()]*(\||\\mid|\\vert|∣)", reader.source) is not None


def _classify_arguments(
    reader: FormulaReader, items: list[Syntax]
) -> tuple[dict[Symbol, Expr], list[Syntax], list[Syntax]]:
    """The parameters with their values, the data, and whatever else is not a hyperparameter."""
    model, values, data, others = reader.model, {}, [], []
    for item in items:
        node = item.core
        own = reader.vocabulary.find(node.text, node.sub_label) if node.kind == "name" else None
        if (parameter := _parameter(reader, item)) is not None:
            values[parameter] = reader.value(item)
        elif (
            node.kind == "dots"
            or reader.data_column(reader.without_value(item)) is not None
            or reader.abbreviates_the_sample(item)
        ):
            data.append(item)
        elif own is None or own.as_base_exp()[0] not in (*model.known, model.n):
            others.append(item)
    return values, data, others


def _prior(reader: FormulaReader, node: Syntax, values: dict[Symbol, Expr]) -> Expr:
    formula = _posterior_formula(reader, node, FunctionRole.PRIOR).xreplace(values)
    # A text with a constant of its own has allowed for an improper prior's.
    if any(token.text in ("C", "const", "∝") for token in reader.vocabulary.terminals(reader.source)):
        formula = formula.xreplace({CONSTANT: S.One})
    return named_function(FunctionRole.PRIOR, formula, *values.values())


def _observed(reader: FormulaReader, items: list[Syntax]) -> dict[Symbol, Expr]:
    """The number in `x = 1`, where the sample is one observation."""
    model = reader.model
    if len(items) != 1 or items[0].core.joints != ("=",) or model.n != 1 or len(model.support) != 1:
        return {}
    letter, written = items[0].core.parts
    if reader.data_column(letter) is None or [*written.names()]:
        return {}
    return dict.fromkeys(model.support, reader.value(written))


def _at_observed(formula: Expr, observed: dict[Symbol, Expr], node: Syntax) -> Expr:
    if observed and formula.has(Aggregate):
        raise ReadError("symlik has no formula for this at an observed value", node.start)
    return formula.xreplace(observed)


def _posterior(
    reader: FormulaReader, node: Syntax, values: dict[Symbol, Expr], observed: dict[Symbol, Expr] | None = None
) -> Expr:
    of_all = len(values) == len(reader.model.params)
    if not (of_all or len(values) == 1):
        raise ReadError("symlik reads the posterior of one parameter, or of all", node.start)
    formula = _posterior_formula(reader, node, FunctionRole.POSTERIOR, *([] if of_all else values))
    return named_function(
        FunctionRole.POSTERIOR, _at_observed(formula, observed or {}, node).xreplace(values), *values.values()
    )


def is_given_the_sample(reader: FormulaReader, given: Sequence[Syntax]) -> bool:
    """Hyperparameters may stand beside it."""
    held, sample, others = _classify_arguments(reader, list(given))
    return reader.is_the_sample(sample) and not (held or others)


def read_map_estimate(reader: FormulaReader, node: Syntax, under: Syntax) -> Expr:
    """The MAP estimate. With several parameters it is the joint mode, which symlik does not derive."""
    found = reader.vocabulary.find(under.text)
    parameter = None if found is None else reader.vocabulary.parameter(found)
    if found is None or [parameter] != list(reader.model.params) or reader.vocabulary.posterior is None:
        raise ReadError("a MAP estimate is read against the posterior of one parameter", node.start)
    estimate = Estimate(str(parameter), _posterior_formula(reader, node, POSTERIOR_MODE), "tilde")
    return found.xreplace({parameter: estimate})


def read_posterior_moment(reader: FormulaReader, node: Syntax, body: Expr, written: Syntax) -> Expr:
    """Of a function of the parameters, given the sample."""
    model = reader.model
    of_parameters = model.depends_on_parameters(body) and symbols_in(body) <= {*model.params, *model.known, *model.over}
    if not (node.text in _MOMENTS and of_parameters and len(written.items) == 1):
        raise ReadError("this moment given the data is not one that symlik reads", written.start)
    return named_function(_MOMENTS[node.text], _posterior_formula(reader, node, _MOMENTS[node.text], body), body)


def read_prior_moment(reader: FormulaReader, node: Syntax, body: Expr) -> Expr | None:
    """E[theta] and Var(theta). Some authors leave the data of a posterior moment understood."""
    model = reader.model
    if not (reader.vocabulary.posterior and node.text in _MOMENTS and len(model.params) == 1) or node.sub:
        return None
    (p,), density = model.params, _posterior_formula(reader, node, FunctionRole.PRIOR)
    if p not in symbols_in(body) or density.has(CONSTANT) or not symbols_in(body) <= {p, *model.known}:
        return None
    reader.reading.guess("the moment is the prior's or the posterior's")
    if reader.reading.choose(Ambiguity("range", "moment"), ("prior", "posterior")) == "posterior":
        return read_posterior_moment(reader, node, body, node)
    mean, square = (over_the_prior(reader, node, body**k) for k in (1, 2))
    return mean if node.text == "E" else square - mean**2


def over_the_prior(reader: FormulaReader, node: Syntax, value: Expr) -> Expr:
    """The prior mean of a formula in the one parameter, or of a moment at that parameter."""
    density = _posterior_formula(reader, node, FunctionRole.PRIOR)
    if len(reader.model.params) != 1 or density.has(CONSTANT):
        raise ReadError("symlik averages only over a proper prior on one parameter", node.start)
    ((p, domain),) = reader.model.params.items()
    t = BoundIndex(p.name + "'" * len(value.atoms(Integral, Sum)))
    there = evaluated_at(value, {p: t}) if value.has(Moment) else value.xreplace({p: t})
    return (Sum if domain.discrete else Integral)(there * density.xreplace({p: t}), (t, domain.low, domain.high))


def read_unit_moment(reader: FormulaReader, node: Syntax, written: Syntax, given: Sequence[Syntax]) -> Expr | None:
    """E[theta_j | x] and Var(theta_j | x) in a two-stage model, by the tower rule."""
    model, vocabulary, name = reader.model, reader.vocabulary, written.core
    if not (vocabulary.unit_moments and vocabulary.posterior and node.text in _MOMENTS):
        return None
    if name.kind != "name" or not name.sub or name.sup or name.primes or vocabulary.find(name.text) is not None:
        return None
    if not is_given_the_sample(reader, given) or (moments := vocabulary.unit_moments(name.text)) is None:
        return None
    own = {x: read_observation(reader, x, name.sub) for x in model.support}

    def averaged(formula: Expr) -> Expr:
        terms = (term.as_independent(*model.params, as_Add=False) for term in Add.make_args(expand(formula)))
        return Add(*(weight.xreplace(own) * _posterior_mean(reader, node, part) for weight, part in terms))

    mean, variance = moments
    value = averaged(mean) if node.text == "E" else averaged(variance + mean**2) - averaged(mean) ** 2
    return named_function(_MOMENTS[node.text], value, Symbol(f"{name.text}_{name.sub.label()}"))


def _posterior_mean(reader: FormulaReader, node: Syntax, part: Expr) -> Expr:
    if reader.model.varies(part):
        raise ReadError("symlik has no formula for this posterior moment", node.start)
    return part if part == 1 else _posterior_formula(reader, node, FunctionRole.POSTERIOR_MEAN, part)


def _posterior_formula(reader: FormulaReader, node: Syntax, role: str, *of: Expr) -> Expr:
    if reader.vocabulary.posterior is None:
        raise ReadError("a moment given the data needs a prior: check the text against a posterior", node.start)
    found = reader.vocabulary.posterior(role, *of)
    if found is None:
        raise ReadError(f"symlik has no formula for this {role.replace('_', ' ')}", node.start)
    return found


def _parameter(reader: FormulaReader, item: Syntax) -> Symbol | None:
    """The parameter that is written here as it was declared. An integral may have bound its letter."""
    node = item.core
    found = reader.vocabulary.find(node.text, node.sub_label) if node.kind == "name" else None
    found = None if found is None else reader.apply_power(found, node)
    return found if found in reader.model.params else None
