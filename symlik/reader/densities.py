"""Read joint, marginal and conditional densities, and distribution functions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sympy import Expr, Integral, Mul, Rel, S, Sum, Symbol

from symlik.proof.declaration import Declaration
from symlik.proof.nodes import (
    Aggregate,
    Density,
    Lik,
    Maximiser,
    Named,
    Nth,
    Partial,
    Prob,
    Prod,
    Ranked,
    evaluated_at,
    mentions,
    outermost,
    symbols_in,
)
from symlik.reader import arguments
from symlik.reader.ambiguous_readings import Ambiguity
from symlik.reader.cursor import all_arguments, argument_groups, arguments_in
from symlik.reader.errors import ReadError, UnknownNameError
from symlik.reader.formula_reader import FormulaReader
from symlik.reader.indices import BoundIndex, observation, position_letters, without_position
from symlik.reader.size_limits import HIGHEST_DERIVATIVE
from symlik.reader.symbols import read_observation
from symlik.reader.syntax import Syntax
from symlik.reader.vocabulary import FreeColumn

Values = Mapping[Symbol, Expr]


def read_density_call(reader: FormulaReader, node: Syntax, group: Syntax) -> Expr:
    """f(x; theta), f_theta(x), f(y | x), f_X(x), f(x_1, ..., x_n), and f(x_t | x_{t-1}) in a chain."""
    model = reader.model
    if node.primes or group.sub or group.primes or (node.sup and node.sup.label() != "2"):
        raise UnknownNameError(f"{reader.written(node)} is not a density that symlik reads", node.start)
    if (statistic := _statistic_named(reader, node)) is not None:
        return _law_of_statistic(reader, statistic, "==", node, group)
    first, *later = argument_groups(arguments_in(group))
    letters, below = _split_subscript(reader, node)
    if any(item.core.kind == "dots" or reader.abbreviates_the_sample(item) for item in first):
        written, data = arguments.split_parameters_and_data(reader, arguments_in(group))
        if not reader.is_the_sample([item for item in first if item in data]):
            raise ReadError("these arguments are not the whole sample", group.start)
        values = arguments.match_parameters(reader, [*written, *below], node).values
        return Lik(*(values.get(p, p) for p in model.params))
    if len(first) == 1 and isinstance(other := reader.data_column(first[0]), FreeColumn) and not first[0].core.scripted:
        return _at_another_sample(reader, other, node)
    if (rows := _group_by_observation(reader, first)) and len(rows) > 1:
        after = [item for section in later for item in section]
        return Mul(*(_observation_density(reader, node, row, after, ([], []), below) for row in rows.values()))
    return _observation_density(reader, node, first, [item for section in later for item in section], letters, below)


def _at_another_sample(reader: FormulaReader, column: Symbol, node: Syntax) -> Expr:
    """The f(y) of the ratio f(x)/f(y), which shows a minimal sufficient statistic."""
    model = reader.model
    if len(model.support) != 1 or model.support_parameters or not model.identical:
        raise ReadError(f"symlik does not read this density at the sample {column}", node.start)
    reader.reading.guess(f"{column} is another sample from the model")
    return Prod(model.density.xreplace(dict.fromkeys(model.support, column)))


def _group_by_observation(reader: FormulaReader, items: Sequence[Syntax]) -> dict[str, list[Syntax]]:
    """The arguments by observation, if each is one of the independent x_1, x_2 and so on."""
    rows: dict[str, list[Syntax]] = {}
    for item in (item.core for item in items):
        value = reader.value(item) if reader.data_column(item) in reader.model.support else None
        if reader.model.previous or not (isinstance(value, Nth) and value.args[1].is_Integer):
            return {}
        rows.setdefault(str(value.args[1]), []).append(item)
    return rows


def _observation_density(
    reader: FormulaReader,
    node: Syntax,
    first: list[Syntax],
    after: list[Syntax],
    letters: tuple[list[Symbol], list[Symbol]],
    below: list[Syntax],
) -> Expr:
    model, own = reader.model, _group_by_observation(reader, first)
    # Another observation tells nothing about this one.
    after = [item for item in after if not (own and _group_by_observation(reader, [item]).keys() - own.keys())]
    if event := next((item for item in after if item.core.kind == "relation" and item.core.joints != ("=",)), None):
        raise ReadError("symlik does not read a density given an event: write it as a ratio", event.start)
    observed, rest = _match_variables(reader, first, letters[0], by_place=True)
    given, more = _match_variables(reader, after, letters[1], by_place=False)
    if not observed:
        raise UnknownNameError(
            "this is not a density of an observation; that of a parameter needs a posterior", node.start
        )
    if not given.keys().isdisjoint(observed):
        raise ReadError("this density is given its own variable", node.start)
    written = [*_drop_fixed_arguments(reader, [*rest, *more], [*observed.values(), *given.values()], node), *below]
    values = arguments.match_parameters(reader, written, node).values
    if any(mentions(value, model.random) and model.varies(value) for value in values.values()):
        raise ReadError("an observation stands here where a parameter is needed", node.start)
    if not letters[0]:
        _refuse_other_distributions(reader, list(observed.values()), bool(written), node)
    return conditional_density(model, observed, given, values, node.start)


def conditional_density(model: Declaration, observed: Values, given: Values, params: Values, at: int) -> Expr:
    """The density of some variables, given others, at these values."""
    value = marginalise(model, {**observed, **given}, params, at)
    value = value / marginalise(model, given, params, at) if given else value
    return at_own_position(model, value, [*observed.values(), *given.values()], at)


def marginalise(model: Declaration, kept: Values, params: Values, at: int, weight: Expr = S.One) -> Expr:
    """The joint density times a function of the variables, summed or integrated over those that are not kept."""
    dropped = [x for x in model.domains if x in model.support and x not in kept]
    values = {**kept, **{x: BoundIndex(f"{x}'") for x in dropped}, **params}
    value = weight.xreplace(values) * Density(*(values.get(s, s) for s in (*model.support, *model.params)))
    for x in reversed(dropped):
        domain = model.support[x]
        if domain.discrete and not domain.integer:
            raise ReadError(f"symlik cannot sum over the values of {x}", at)
        ends = (end.xreplace(values) for end in (domain.low, domain.high))
        value = (Sum if domain.discrete else Integral)(value, (values[x], *ends))
    return value


def at_own_position(model: Declaration, value: Expr, observed: Sequence[Expr], at: int) -> Expr:
    """Where the law differs by observation, the whole of a density is taken at the position of its argument."""
    position = next((part.args[1] for each in observed for part in outermost(each, Nth)), None)
    if model.identical or position is None:
        return value
    own = value.xreplace({observation(model, x, position): x for x in model.varying - {model.index}})
    if any(True for _ in outermost(own, Nth)):
        raise ReadError("the density's arguments belong to different observations", at)
    return Nth(own, position)


def read_cdf(reader: FormulaReader, node: Syntax, group: Syntax) -> Expr:
    """F(x), F_X(x) and F(x; theta)."""
    model = reader.model
    if not node.primes and not node.sup and (statistic := _statistic_named(reader, node)) is not None:
        return _law_of_statistic(reader, statistic, "<=", node, group)
    first, *rest = all_arguments(arguments_in(group))
    (letters, given), below = _split_subscript(reader, node)
    point = reader.value(first)
    variables = letters or _variables_in(reader, point) or list(model.support)
    of_parameter = not letters and model.depends_on_parameters(point)
    if len(variables) != 1 or given or of_parameter or not model.identical or node.primes or group.sub or group.primes:
        raise UnknownNameError("this is not a distribution function that symlik reads", node.start)
    if node.sup and node.sup.label().startswith("-"):
        raise ReadError("this may be the inverse function or the reciprocal", node.sup.start)
    written = [*_drop_fixed_arguments(reader, rest, [point], node), *below]
    if not letters:
        _refuse_other_distributions(reader, [point], bool(written), node)
    values = arguments.match_parameters(reader, written, node).values
    bound = BoundIndex("v")
    return evaluated_at(Prob(Rel(variables[0], bound, "<=", evaluate=False)), {bound: point, **values})


def read_slope(reader: FormulaReader, node: Syntax, group: Syntax) -> Expr:
    """f'(x) and F'(x) are derivatives by the argument. In f'(x; theta) the prime may be by the parameter."""
    model, inside = reader.model, arguments_in(group)
    if len(model.support) != 1 or model.discrete or node.sup or node.primes > HIGHEST_DERIVATIVE:
        raise UnknownNameError(f"{reader.written(node)} is not a derivative that symlik reads", node.start)
    (x,), point = model.support, reader.value(inside.items[0])
    if model.depends_on_parameters(point) and not node.sub:
        reader.reading.guess(f"{node.text} is the model's own")
    own = replace(inside.items[0].core.bare, kind="name", text=x.name, parts=(), joints=())
    at_x = replace(inside, parts=(own, *inside.parts[1:])) if inside.kind == "list" else own
    by = reader.reading.choose(Ambiguity("range", "prime"), [x, *(model.params if inside.kind == "list" else ())])
    order = node.primes - (node.text == "F" and by == x)
    read = read_cdf if node.text == "F" and by != x else read_density_call
    body = read(reader, replace(node, primes=0), replace(group.bare, parts=(at_x,)))
    slope = Partial(body, *[by] * order) if order else body
    return slope if point == x else evaluated_at(slope, {x: point})


def _statistic_named(reader: FormulaReader, node: Syntax) -> Expr | None:
    """The statistic in the subscript of f_Y, F_{X_{(n)}} or f_{\\bar X}."""
    if node.sub and node.sub.core.text == "()" and len(reader.model.support) == 1 and reader.model.n != 1:
        return read_observation(reader, next(iter(reader.model.support)), node.sub)
    if node.sub is None or node.sub.core.kind not in ("name", "accent"):
        return None
    try:
        value = reader.value(node.sub)
    except ReadError:
        return None
    model = reader.model
    is_statistic = mentions(value, model.random) and not isinstance(value, Nth)
    is_statistic &= isinstance(value, Named) or not model.varies(value)
    if value.has(Maximiser):
        # It may as well be the model's own law, with the estimate put in.
        meanings = ("law of", "law at") if reader.vocabulary.in_document else ("law at",)
        return value if reader.reading.choose(Ambiguity("parameter", str(node.start)), meanings) == "law of" else None
    return value if is_statistic else None


def _law_of_statistic(reader: FormulaReader, statistic: Expr, sign: str, node: Syntax, group: Syntax) -> Expr:
    first, *rest = all_arguments(arguments_in(group))
    point, bound = reader.value(first), BoundIndex("v")
    if mentions(point, reader.model.random) and not reader.model.varies(point):
        raise UnknownNameError("a value of the statistic is needed here", first.start)
    values = arguments.match_parameters(
        reader, [r for r in rest if not arguments.is_constant_of_the_model(reader, r)], node
    ).values
    is_density = sign == "==" and not reader.model.discrete
    law = Prob(Rel(statistic, bound, "<=" if is_density else sign, evaluate=False))
    return evaluated_at(Partial(law, bound) if is_density else law, {bound: point, **values})


def _split_subscript(reader: FormulaReader, node: Syntax) -> tuple[tuple[list[Symbol], list[Symbol]], list[Syntax]]:
    """The variables that f_{Y|X} names before and after its bar, or the parameters of f_theta."""
    model = reader.model
    if node.sub is None:
        return ([], []), []
    is_index = node.sub.label() in (*reader.bound, "i", "t", model.index.name)
    if is_index and reader.data_column(node.sub) not in model.support:
        return ([], []), []
    letters: tuple[list[Symbol], list[Symbol]] = [], []
    below = []
    for place, section in enumerate(argument_groups(node.sub.core)):
        for piece in (piece for item in section for piece in item.pieces if piece.kind != "dots"):
            column = reader.data_column(piece)
            ranked = piece.sub is not None and piece.sub.core.kind in ("group", "list", "operator")
            if column in model.varying and not (ranked or piece.sup):
                if column in model.support:
                    letters[min(place, 1)].append(column)
            elif not ((place and piece.is_name("Theta")) or _is_about_parameters(reader, piece)):
                raise UnknownNameError(f"{reader.written(node)} is not a law that symlik knows", node.start)
            elif not place:
                below.append(piece)
    return letters, below


def _is_about_parameters(reader: FormulaReader, piece: Syntax) -> bool:
    if arguments.is_every_parameter(reader, piece):
        return True
    base = reader.value(piece).as_base_exp()[0]
    return base in (*reader.model.params, *reader.model.known) or (piece.kind, piece.text) == ("accent", "hat")


def _match_variables(
    reader: FormulaReader, items: Sequence[Syntax], letters: Sequence[Symbol], by_place: bool
) -> tuple[dict[Symbol, Expr], list[Syntax]]:
    """The observed variables among these arguments, with their values; and the other arguments."""
    model = reader.model
    if letters and len(items) >= len(letters) and not any(item.core.kind == "relation" for item in items):
        if len(set(letters)) < len(letters):
            raise ReadError("this is a density of several observations: write it as a product", items[0].start)
        return {x: reader.value(item) for x, item in zip(letters, items, strict=False)}, list(items[len(letters) :])
    found: dict[Symbol, Expr] = {}
    rest: list[Syntax] = []
    for item in items:
        sides = item.core.parts if item.core.joints == ("=",) else [item]
        is_value = not (arguments.is_every_parameter(reader, item) or item.core.kind == "dots")
        own = _variables_in(reader, reader.value(sides[0]), loosely=by_place) if is_value else []
        if len(own) == 1 and own[0] not in found:
            found[own[0]] = reader.value(sides[-1])
        else:
            rest.append(item)
    missing = [x for x in model.support if x not in found]
    # A number or another letter is the value of the one variable that is left, or else stands in the declared order.
    unnamed = [item for item in items[: len(model.support)] if item in rest and _is_plain_value(reader, item)]
    if by_place and unnamed and len(unnamed) == len(missing) and (len(missing) == 1 or not found):
        found |= {x: reader.value(item) for x, item in zip(missing, unnamed, strict=True)}
        rest = [item for item in rest if item not in unnamed]
    elif len(model.support) > 1 and by_place and unnamed:
        raise ReadError("it is not clear which variable has this value", unnamed[0].start)
    return found, rest


def _is_plain_value(reader: FormulaReader, item: Syntax) -> bool:
    """Whether it may be an observation's value: it is no parameter, covariate or hyperparameter."""
    model = reader.model
    if item.core.kind in ("dots", "relation") or arguments.is_every_parameter(reader, item):
        return False
    value = reader.value(item)
    base = value.as_base_exp()[0]
    is_parameter = (
        reader.vocabulary.find(base.name) in model.params if isinstance(base, BoundIndex) else base in model.params
    )
    return not (is_parameter or mentions(value, model.varying - {*model.support, model.index}))


def _variables_in(reader: FormulaReader, value: Expr, loosely: bool = True) -> list[Symbol]:
    """The observed variables whose letters a value holds. Unless `loosely`, it must be one of them and no more."""
    if not loosely:
        value = without_position(value)
        if not value.is_Symbol:
            return []
    positions = position_letters(value)
    held = {reader.vocabulary.column(s.name) if isinstance(s, BoundIndex) else s for s in symbols_in(value) - positions}
    return [x for x in reader.model.support if x in held]


def _drop_fixed_arguments(
    reader: FormulaReader, items: list[Syntax], observed: list[Expr], node: Syntax
) -> list[Syntax]:
    """Leave out what only recalls a constant, or this observation's covariates or predecessor."""
    model, kept, recalled = reader.model, [], set()
    positions = {part.args[1] for value in observed for part in outermost(value, Nth)}
    for item in items:
        sides = item.core.parts if item.core.joints == ("=",) else [item]
        if arguments.is_constant_of_the_model(reader, item):
            continue
        if reader.data_column(sides[0]) is None:
            kept.append(item)
            continue
        value = reader.value(sides[0])
        column = without_position(value)
        elsewhere = isinstance(value, Nth) and value.args[1] not in positions and bool(positions)
        if column not in model.varying:
            kept.append(item)
        elif column in model.support or elsewhere or value != reader.value(sides[-1]):
            raise ReadError(f"symlik does not know the law given {reader.written(item)}", item.start)
        recalled.add(column)
    if positions and not recalled >= set(model.previous.values()):
        raise ReadError("in a chain, a density must be given the observation before", node.start)
    return kept


def _refuse_other_distributions(
    reader: FormulaReader, observed: list[Expr], has_parameters: bool, node: Syntax
) -> None:
    """f(y) of a statistic y is likely that statistic's own density, and f(x - theta) the family's standard one."""
    model = reader.model
    for value in observed:
        is_statistic = isinstance(value, Named | Aggregate) and not isinstance(value, Nth | Ranked)
        if is_statistic and mentions(value, model.random):
            raise UnknownNameError("this may be the law of a statistic, which symlik does not read", node.start)
        if not has_parameters and model.depends_on_parameters(value) and mentions(value, model.random):
            raise UnknownNameError(f"{node.text} may be the model's law here, or its standard form", node.start)
