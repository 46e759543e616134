"""Read expectations, variances, covariances and probabilities, conditional ones included."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sympy import Add, And, Basic, Expr, Or, S, Symbol, Tuple, sqrt

from symlik.proof.declaration import Declaration
from symlik.proof.nodes import (
    Aggregate,
    Cov,
    Density,
    Estimate,
    Expect,
    ExpectGiven,
    Indicator,
    Lik,
    LogLik,
    Maximiser,
    Mean,
    Nth,
    Prob,
    Prod,
    Var,
    evaluated_at,
    mentions,
    outermost,
    symbols_outside_aggregates,
)
from symlik.reader import arguments, arithmetic, bayes, densities, ellipsis
from symlik.reader.ambiguous_readings import Ambiguity
from symlik.reader.cursor import all_arguments
from symlik.reader.errors import ReadError
from symlik.reader.formula_reader import FormulaReader, conjunction
from symlik.reader.indices import BoundIndex, observation, sample_aggregate, without_position
from symlik.reader.syntax import Syntax
from symlik.reader.vocabulary import FreeLetter, without_accents

NAMES = frozenset(["E", "Var", "Cov", "Corr", "Prob", "Bias", "MSE", "SD", "SE"])
_OF_THE_DATA = (Lik, LogLik, Density, Maximiser)


@dataclass
class Conditioning:
    """What stands after the bar."""

    events: list[Basic] = field(default_factory=list)
    variables: dict[Expr, Expr] = field(default_factory=dict)
    """Random variables, each with the value that it is held at."""
    params: dict[Symbol, Expr] = field(default_factory=dict)


def read_moment(reader: FormulaReader, node: Syntax, inside: Syntax) -> Expr:
    """The moment or probability that `node` names, of what its brackets hold."""
    model, (written, after) = reader.model, _split_at_bar(inside)
    if node.text == "Prob" and not after and (standard := _standard_normal_probability(reader, written)) is not None:
        return standard
    if "E" in reader.vocabulary.conventions and not after and node.text != "Prob":
        return build_moment(reader, node, [reader.value(item) for item in written.items])
    require_a_model(reader, node)
    if "marginal" in reader.vocabulary.conventions and not after and node.text in ("E", "Var", "Prob"):
        return _marginal_moment(reader, node, written)
    if node.text != "Prob" and after:
        if (of_a_unit := bayes.read_unit_moment(reader, node, written, after)) is not None:
            return of_a_unit
        body = reader.value(written.items[0])
        if (
            model.depends_on_parameters(body)
            and not mentions(body, model.random)
            and bayes.is_given_the_sample(reader, after)
        ):
            return bayes.read_posterior_moment(reader, node, body, written)
        if reader.vocabulary.posterior and model.depends_on_parameters(body) and not _is_about_the_data(model, body):
            raise ReadError("symlik reads a parameter's moment only given the whole sample", node.start)
    letters = _observed_values(reader, [*written.items, *after])
    given = _read_conditioning(reader, node, after, letters)
    if given.events and "|" not in inside.joints:
        raise ReadError(r'this semicolon may mean "and" or "given": write a comma, or \mid', after[0].start)
    if node.text == "Prob":
        value = _probability(reader, node, written, given, letters)
    else:
        count = 2 if node.text in ("Cov", "Corr") else 1
        if len(written.items) != count or set(written.joints if count == 2 else ()) - {","}:
            raise ReadError(f"{node.text} takes {('one argument', 'two arguments')[count - 1]}", node.start)
        values = [reader.value(item) for item in written.items]
        conditioned = given.events or given.variables
        if reader.vocabulary.posterior and not (after or node.sub) and any(_mixes(model, each) for each in values):
            raise ReadError("with a prior, the parameter in this moment may be random or held fixed", node.start)
        value = _conditional_moment(reader, node, values, given) if conditioned else build_moment(reader, node, values)
    fixed = {letter: reader.value(side) for side, letter in letters.items() if value.has(letter)} | given.params
    return evaluated_at(value, fixed)


def _marginal_moment(reader: FormulaReader, node: Syntax, written: Syntax) -> Expr:
    """With the parameter drawn from its prior."""
    if node.text == "Prob":
        letters = _observed_values(reader, written.items)
        chance = _probability(reader, node, written, Conditioning(), letters)
        values = {letter: reader.value(side) for side, letter in letters.items()}
        return bayes.over_the_prior(reader, node, evaluated_at(chance, values))
    mean, square = (bayes.over_the_prior(reader, node, Expect(reader.value(written) ** k)) for k in (1, 2))
    return mean if node.text == "E" else square - mean**2


def _standard_normal_probability(reader: FormulaReader, event: Syntax) -> Expr | None:
    """P(a < Z < b), P(Z > a) and P(|Z| > a), where a document has not said what Z is."""
    event, vocabulary = event.core, reader.vocabulary
    sides = [side.core for side in event.parts] if event.kind == "relation" else []
    place = next((k for k, side in enumerate(sides) if list(side.all_names()) == ["Z"] and not side.scripted), None)
    is_rising, is_falling = (set(event.joints) <= {sign, f"{sign}="} for sign in "<>")
    if place is None or not (vocabulary.in_document and (is_rising or is_falling)) or len(sides) > 2 + (place == 1):
        return None
    is_absolute = sides[place].text == "||" and sides[place].parts[0].core.kind == "name"
    if not (is_absolute or sides[place].kind == "name") or not isinstance(vocabulary.find("Z"), FreeLetter | None):
        return None
    ends = [[reader.value(side) for side in part] for part in (sides[:place], sides[place + 1 :])]
    if any(reader.model.varies(end) for part in ends for end in part):
        return None
    reader.reading.guess("Z is standard normal")
    low, high = (
        [arithmetic.apply_function("erf", [end / sqrt(2)], event.start) for end in part]
        for part in ends[:: 1 if is_rising else -1]
    )
    if is_absolute:
        return (high[0] if high else S.One) - (low[0] if low else S.Zero)
    return ((high[0] if high else S.One) - (low[0] if low else S.NegativeOne)) / 2


def read_angle_brackets(reader: FormulaReader, node: Syntax) -> Expr:
    """A document's expectation under the model. Beside a sample it may be the average over that."""
    model, vocabulary = reader.model, reader.vocabulary
    under = node.sub.label().lower() if node.sub else "p"
    is_own_law = under in ("p", *(each for x in model.support for each in (x.name, f"p()({x.name})")))
    if not (vocabulary.in_document and node.parts and is_own_law) or vocabulary.posterior or node.primes:
        raise ReadError("symlik reads angle brackets only as a mean under a document's model", node.start)
    require_a_model(reader, node)
    body = reader.value(node.parts[0])
    means = [Expect(body), *([Mean(body)] if model.n != 1 and model.varies(body) and not node.sub else [])]
    return reader.reading.choose(Ambiguity("range", "angle brackets"), means)


def apply_subscript(reader: FormulaReader, node: Syntax, value: Expr) -> Expr:
    """E_theta is E, and E_{theta_0} is taken at that value."""
    model, sub = reader.model, node.sub
    if (
        sub is None
        or "E" in reader.vocabulary.conventions
        or ([reader.data_column(sub)] == list(model.support) and not sub.core.scripted)
    ):
        return value
    if sub.core.joints == ("|",) and reader.is_the_sample(sub.items[:1]):
        sub = sub.items[1]
    if sub.core.kind == "list" and set(sub.core.joints) != {","}:
        raise ReadError(f"this subscript on {node.text} is not one that symlik reads", sub.start)
    values, named = arguments.match_parameters(reader, sub.items, node)
    if values and len(named) < len(sub.items):
        raise ReadError(f"this subscript on {node.text} is not one that symlik reads", sub.start)
    return evaluated_at(value, values)


def build_moment(reader: FormulaReader, node: Syntax, values: list[Expr]) -> Expr:
    model, name, first = reader.model, node.text, values[0]
    if "E" in reader.vocabulary.conventions:
        return _empirical_moment(reader, node, values)
    require_a_model(reader, node)
    if name in ("Var", "Cov", "Corr", "SD") and any(argument in reader.model.covariates for argument in values):
        raise ReadError(f"covariates are fixed, so this may mean the sample's {name}: write it as a sum", node.start)
    fixed = [value for value in values if not _is_about_the_data(model, value)]
    if (
        fixed
        and reader.vocabulary.in_document
        and (of_the_prior := bayes.read_prior_moment(reader, node, first)) is not None
    ):
        return of_the_prior
    # V(mu) may be a variance function, and with a prior the parameters are random.
    if (fixed and reader.written(node) == "V") or (
        reader.vocabulary.posterior and any(map(model.depends_on_parameters, fixed))
    ):
        raise ReadError(f"{reader.written(node)} may not be a moment of the sampling model here", node.start)
    if name == "Corr":
        return Cov(*values) / sqrt(Var(first) * Var(values[1]))
    if name in ("Bias", "MSE"):
        targets = {p.name: p for p in reader.model.params}
        estimates = {part: targets.get(part.label) for part in outermost(first, Estimate)}
        if first.as_base_exp()[0] in estimates and None not in estimates.values():
            target = first.xreplace(estimates)
        elif reader.vocabulary.in_document and len(targets) == 1 and not (fixed or estimates):
            (target,) = targets.values()
            reader.reading.guess("the statistic estimates the parameter itself")
        else:
            raise ReadError(f"{name} needs an estimator such as a hat, so that its target is clear", node.start)
        return Expect(first) - target if name == "Bias" else Expect((first - target) ** 2)
    return sqrt(Var(first)) if name in ("SD", "SE") else {"E": Expect, "Var": Var, "Cov": Cov}[name](*values)


def _empirical_moment(reader: FormulaReader, node: Syntax, values: list[Expr]) -> Expr:
    """Under the law of any n points, each variable being a column. What holds for all of those holds for every law."""
    if node.text in ("Bias", "MSE") and len(values) == 2 and without_accents(values[0]) == values[1]:
        values = values[:1]
    if len(values) != 1 + (node.text in ("Cov", "Corr")) or not all(map(reader.model.varies, values)):
        raise ReadError(f"{reader.written(node)} needs a model, and none is declared here", node.start)
    first, last = values[0], values[-1]
    if node.text in ("Bias", "MSE") and (target := without_accents(first)) != first and first.is_Symbol:
        return Mean(first) - target if node.text == "Bias" else Mean((first - target) ** 2)
    if node.text not in ("E", "Var", "Cov", "Corr", "SD", "SE"):
        raise ReadError(f"{reader.written(node)} needs a model, and none is declared here", node.start)
    spread = Mean(first * last) - Mean(first) * Mean(last)
    if node.text == "Corr":
        return spread / sqrt((Mean(first**2) - Mean(first) ** 2) * (Mean(last**2) - Mean(last) ** 2))
    return Mean(first) if node.text == "E" else sqrt(spread) if node.text in ("SD", "SE") else spread


def _mixes(model: Declaration, value: Expr) -> bool:
    """Whether a parameter stands beside the data, other than in a score, a deviation or an estimator's error."""
    if value.has(*_OF_THE_DATA, Estimate) or not (model.depends_on_parameters(value) and mentions(value, model.random)):
        return False
    return not any(part.could_extract_minus_sign() for total in value.atoms(Add) for part in total.args)


def require_a_model(reader: FormulaReader, node: Syntax) -> None:
    if not reader.vocabulary.has_model:
        raise ReadError(f"{reader.written(node)} needs a model, and none is declared here", node.start)


def _is_about_the_data(model: Declaration, value: Expr) -> bool:
    return mentions(value, model.random) or value.has(*_OF_THE_DATA)


def _split_at_bar(inside: Syntax) -> tuple[Syntax, tuple[Syntax, ...]]:
    """What stands before the first bar or semicolon, and the items after it."""
    joints = inside.joints if inside.kind == "list" else ()
    bar = next((place for place, joint in enumerate(joints) if joint in ("|", ";")), None)
    if bar is None:
        return inside, ()
    before = replace(inside, parts=inside.parts[: bar + 1], joints=joints[:bar]) if bar else inside.parts[0].core
    after = replace(inside, parts=inside.parts[bar + 1 :], joints=joints[bar + 1 :])
    if set(after.joints) == {"or"}:
        return before, (after,)
    return before, tuple(all_arguments(after))


def _observed_values(reader: FormulaReader, items: Sequence[Syntax]) -> dict[Syntax, BoundIndex]:
    """In P(X <= x), the side in small letters is an observed value, and so is not random."""

    def letters_of(node: Syntax) -> set[str]:
        values = ((name, reader.vocabulary.find(name)) for name in node.names())
        return {name for name, value in values if value is not None and mentions(value, reader.model.random)}

    def sides_of(node: Syntax) -> list[Syntax]:
        node = node.core
        if node.kind == "relation":
            return list(node.parts)
        return [side for part in node.parts for side in sides_of(part)] if node.kind in ("list", "group") else []

    sides = [side for item in items for side in sides_of(item)]
    for part in (*sides, *(item for item in items if not sides_of(item))):
        if any(name.swapcase() in letters_of(part) for name in letters_of(part)) and not contains_relation(part):
            raise ReadError("the small letter may be random here, or an observed value", part.start)
    cases = [{name.isupper() for name in letters_of(side)} for side in sides]
    fixed = [side for side, case in zip(sides, cases, strict=True) if case == {False} and {True} in cases]
    return {side: BoundIndex("v" + "'" * k) for k, side in enumerate(fixed)}


def _read_conditioning(
    reader: FormulaReader, node: Syntax, items: Sequence[Syntax], letters: Mapping[Syntax, Expr]
) -> Conditioning:
    model, given, written = reader.model, Conditioning(), []
    for item in (item.core for item in items if item.core.kind != "dots"):
        if arguments.is_every_parameter(reader, item) or arguments.is_constant_of_the_model(reader, item):
            continue
        equation = item.kind == "relation" and item.joints == ("=",)
        if not equation and (item.kind in ("relation", "list") or contains_relation(item)):
            given.events.append(_random_event(reader, item, letters))
            continue
        sides = item.parts if equation else [item]
        left, right = reader.value(sides[0]), letters.get(sides[-1]) or reader.value(sides[-1])
        column = without_position(left)
        if column in model.covariates and left == right:
            continue
        if column in model.covariates:
            raise ReadError("symlik does not set a covariate to a value", item.start)
        if not mentions(left, model.random):
            written.append(item)
        elif equation and _is_discrete(model, left) and column not in model.previous.values():
            given.events.append(_random_event(reader, item, letters))
        elif column in model.random or not (equation or model.previous or model.varies(left)):
            given.variables[left] = right
        else:
            raise ReadError(f"symlik does not know the law given {reader.written(item)}", item.start)
    given.params = arguments.match_parameters(reader, written, node).values
    return given


def _is_discrete(model: Declaration, value: Expr) -> bool:
    return all(domain.discrete for x, domain in model.support.items() if mentions(value, {x, *model.lags(x)}))


def _random_event(reader: FormulaReader, node: Syntax, letters: Mapping[Syntax, Expr]) -> Basic:
    model, event = reader.model, reader.event(node, letters)
    for relation in And.make_args(event):
        if not (mentions(relation, model.random) or relation.has(*_OF_THE_DATA)):
            raise ReadError("this event is not about the sample", node.start)
        if relation.is_Relational and relation.lhs == relation.rhs:
            raise ReadError("the two sides are one variable: write the random one as a capital", node.start)
    return event


def _probability(
    reader: FormulaReader, node: Syntax, written: Syntax, given: Conditioning, letters: dict[Syntax, BoundIndex]
) -> Expr:
    model, conditioned = reader.model, given.events or given.variables
    if written.kind == "list" and ("all" in written.joints or any(item.core.kind == "dots" for item in written.items)):
        if conditioned or model.previous:
            raise ReadError("symlik reads an event about every observation only where they are independent", node.start)
        return _joint_probability(reader, written, letters)
    event = _random_event(reader, written, letters)
    _refuse_a_density(model, event, letters, node)
    _refuse_mixed_observations(model, Tuple(event, *given.events), node)
    if given.variables:
        return _conditional_expectation(reader, node, given, Indicator(event))(Indicator(event))
    if not given.events:
        return Prob(event)
    return ExpectGiven(Indicator(event), conjunction(given.events))


def _refuse_mixed_observations(model: Declaration, parts: Basic, node: Syntax) -> None:
    indexed = {part.body for part in outermost(parts, Aggregate) if isinstance(part, Nth)}
    if indexed & symbols_outside_aggregates(parts) & model.random:
        raise ReadError("a variable stands here with an index and without: give each its index", node.start)


def _refuse_a_density(model: Declaration, event: Basic, letters: Mapping[Syntax, BoundIndex], node: Syntax) -> None:
    for relation in (part for part in And.make_args(event) if not isinstance(part, Or)):
        if relation.rel_op == "==" and relation.rhs in letters.values() and not _is_discrete(model, relation.lhs):
            raise ReadError("this probability is 0, and may mean the density: write f(x)", node.start)


def _joint_probability(reader: FormulaReader, written: Syntax, letters: dict[Syntax, BoundIndex]) -> Expr:
    """P(X_i <= t for all i) and P(X_1 = x_1, ..., X_n = x_n) are products over the sample."""
    model, items = reader.model, written.items

    def probability(item: Syntax) -> Expr:
        event = _random_event(reader, item, letters)
        _refuse_a_density(model, event, letters, item)
        if not all(isinstance(part, Nth) for part in outermost(event, Aggregate)):
            raise ReadError("each event must be about one observation", item.start)
        values = {letter: reader.value(side) for side, letter in letters.items() if event.has(letter)}
        if len(values) == 1:
            return evaluated_at(
                Prob(event.xreplace(dict.fromkeys(values, BoundIndex("v")))),
                {BoundIndex("v"): next(iter(values.values()))},
            )
        return evaluated_at(Prob(event), values)

    term, letter = None, ellipsis.DOTS_INDEX
    if written.joints == ("all",) and items[1].core.kind == "name":
        term, letter = probability(items[0]), BoundIndex(items[1].core.text)
    elif set(written.joints) <= {",", "and"} and len(items) > 2 and items[-2].core.kind == "dots":
        before = [probability(item) for item in items[:-2]]
        pattern, count, low = ellipsis.find_general_term(model, before, probability(items[-1]), written)
        term = pattern if (count, low) == (len(before), 1) else None
    alone = term is not None and {part.args[1] for part in outermost(term, Nth)} == {letter}
    whole = sample_aggregate(model, Prod, term, letter) if alone and term is not None else None
    if whole is None:
        raise ReadError("this is not one event about each observation", written.start)
    return whole


def _conditional_moment(reader: FormulaReader, node: Syntax, values: list[Expr], given: Conditioning) -> Expr:
    if node.text not in ("E", "Var", "SD", "Cov"):
        raise ReadError(f"symlik does not read a conditional {node.text}", node.start)
    first, second = values[0], values[-1]
    mean = _conditional_expectation(reader, node, given, first * second if node.text == "Cov" else first)
    if node.text == "E":
        return mean(first)
    spread = mean(first * second) - mean(first) * mean(second)
    return sqrt(spread) if node.text == "SD" else spread


def _conditional_expectation(
    reader: FormulaReader, node: Syntax, given: Conditioning, body: Expr
) -> Callable[[Expr], Expr]:
    """The conditional expectation, for functions of the variables that `body` holds."""
    model = reader.model
    if not given.variables:
        event = conjunction(given.events)
        _refuse_mixed_observations(model, Tuple(body, event), node)
        return lambda value: ExpectGiven(value, event)
    statistic, *others = given.variables
    if without_position(statistic) not in model.random:
        if others or given.events or model.varies(body):
            raise ReadError("symlik reads a statistic as given only alone, and for numbered observations", node.start)
        return lambda value: ExpectGiven(value, statistic)
    if not all(without_position(each) in model.random for each in others):
        raise ReadError("symlik does not know the law given these variables", node.start)
    if _are_other_observations(model, body, list(given.variables)) and not given.events:
        return lambda value: Prob(value.body) if isinstance(value, Indicator) else Expect(value)
    held = [part for value in (body, *given.variables) for part in outermost(value, Aggregate)]
    positions = {part.args[1] if isinstance(part, Nth) else None for part in held}
    bare = any(not symbols_outside_aggregates(value).isdisjoint(model.random) for value in (body, *given.variables))
    if given.events or None in positions or len(positions) + bare > 1:
        raise ReadError("symlik reads a variable as given only for the same observation", node.start)
    position = next(iter(positions), None)
    typical = {part: part.body for part in held}
    kept = {variable.xreplace(typical): value for variable, value in given.variables.items()}
    if kept.keys() != set(model.previous.values()) and (model.previous or len(kept) == len(model.support)):
        raise ReadError("symlik does not know the law given these variables", node.start)

    def mean(value: Expr) -> Expr:
        weight = value.xreplace(typical)
        if model.previous:
            moved = {u: there for u, there in kept.items() if there.xreplace(typical) != u}
            found = evaluated_at(ExpectGiven(weight), moved)
            return found if position is None else observation(model, found, position)
        total = densities.marginalise(model, kept, {}, node.start, weight)
        ratio = total / densities.marginalise(model, kept, {}, node.start)
        return densities.at_own_position(model, ratio, list(given.variables), node.start)

    return mean


def _are_other_observations(model: Declaration, body: Expr, variables: list[Expr]) -> bool:
    """Whether the variables are numbered observations that are independent of the body."""
    own, others = ([*outermost(Tuple(*values), Aggregate)] for values in ([body], variables))
    numbered = all(isinstance(part, Nth) and part.args[1].is_Integer for part in own + others)
    if model.previous or not numbered or any(map(model.varies, [body, *variables])):
        return False
    return {part.args[1] for part in own}.isdisjoint(part.args[1] for part in others)


def contains_relation(node: Syntax) -> bool:
    """Whether a relation stands anywhere in it."""
    return node.kind == "relation" or any(map(contains_relation, node.parts))
