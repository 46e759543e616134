"""Read sums, products, maxima, minima and integrals: their limits, and which factors they cover."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile

from sympy import Basic, Eq, Expr, Max, Min, Mul, S

from symlik.algebra.signs import facts_of
from symlik.proof.matrices import UnitVector
from symlik.proof.named_functions import FunctionRole, is_named_function
from symlik.proof.nodes import (
    Aggregate,
    At,
    Density,
    Expect,
    Indicator,
    Largest,
    Mean,
    Median,
    Nth,
    Prob,
    Prod,
    Smallest,
    Total,
    mentions,
    outermost,
    symbols_in,
    symbols_outside_aggregates,
)
from symlik.proof.steps import Undecided
from symlik.reader import arithmetic, ellipsis, families, integrals
from symlik.reader.commands import GREEK
from symlik.reader.cursor import Cursor, Factor, arguments_in, multiply_factors
from symlik.reader.errors import ReadError
from symlik.reader.formula_reader import FormulaReader
from symlik.reader.indices import (
    ANY_INDEX,
    BoundIndex,
    observation,
    position_letters,
    range_aggregate,
    sample_aggregate,
    unbound_indices,
)
from symlik.reader.syntax import Syntax

AGGREGATES: dict[str, type[Aggregate]] = {
    "sum": Total, "prod": Prod, "max": Largest, "min": Smallest, "mean": Mean, "median": Median
}  # fmt: skip
LARGE = frozenset([*AGGREGATES, "int"])


@dataclass(frozen=True)
class OperatorLimits:
    letters: tuple[str, ...] = ()
    """Empty where none is written."""
    ends: tuple[Expr, Expr] | None = None
    """None for the whole sample."""
    condition: Syntax | None = None


def read_large_operator(reader: FormulaReader, node: Syntax, cursor: Cursor) -> Expr:
    if node.primes or not cursor.peek():
        raise ReadError(f"{reader.written(node)} has nothing to act on", node.start)
    if node.text == "int":
        return integrals.read_integral(reader, node, cursor)
    kind, limits, group = AGGREGATES[node.text], _read_limits(reader, node), cursor.brackets()
    if kind not in (Total, Prod) and group and (not limits.letters or arguments_in(group).kind == "list"):
        if limits.ends or limits.condition:
            raise ReadError(f"{node.text} must run over the whole sample", node.start)
        if cursor.take().sub or group.primes:
            raise ReadError("this takes no subscript or prime", group.start)
        return reader.apply_power(aggregate_arguments(reader, kind, arguments_in(group), node), group)
    if kind is Total and not node.scripted and (variable := _weighted_variable(reader, cursor)):
        limits = _read_range(reader, variable, (), reader.model.n)
    with reader.nested(node, *(limits.letters or [ANY_INDEX])):
        covered = reader.factors(cursor)
        condition = reader.event(limits.condition) if limits.condition else None
    reach = _count_covered_factors(reader, kind, covered, limits, node)
    cursor.pushed_back.extend(covered[reach:])
    return build_aggregate(reader, kind, multiply_factors(covered[:reach]), node, limits, condition)


def aggregate_arguments(reader: FormulaReader, kind: type[Aggregate], inside: Syntax, node: Syntax) -> Expr:
    """As a function: `max(x)`, `max(x_1, ..., x_n)` and `max(0, t)`."""
    items = inside.items
    if inside.core.kind == "list" and inside.core.joints[0] in ":|":
        over = replace(inside.core, parts=items[1:], joints=inside.core.joints[1:]) if items[2:] else items[1]
        limits = _read_limits(reader, replace(node, sub=over, sup=None))
        items = () if limits.ends or limits.condition else items[:1]
    with reader.nested(node, ANY_INDEX):
        values = [None if item.core.kind == "dots" else reader.value(item) for item in items]
    written = [value for value in values if value is not None]
    if len(values) == 1 == len(written):
        return build_aggregate(reader, kind, written[0], node)
    if len(written) == len(values) - 1 > 1 and values[-2] is None:
        pattern, count, low = ellipsis.find_general_term(reader.model, written[:-1], written[-1], inside)
        whole = sample_aggregate(reader.model, kind, pattern, ellipsis.DOTS_INDEX) if low == 1 else None
        values = written = [*written[: -1 - count], whole] if whole is not None else []
        if len(written) == 1:
            return written[0]
    if kind not in (Largest, Smallest) or not written or len(written) < len(values):
        raise ReadError(f"these are not arguments that {node.text} takes", inside.start)
    return (Max if kind is Largest else Min)(*(arithmetic.require_real(v, node.start) for v in written), evaluate=False)


def build_aggregate(
    reader: FormulaReader,
    kind: type[Aggregate],
    body: Expr,
    node: Syntax,
    limits: OperatorLimits = OperatorLimits(),
    condition: Basic | None = None,
) -> Expr:
    model = reader.model
    if (sample := model.sample_of(body)) is not None and limits.ends == (1, sample.n):
        limits = replace(limits, ends=None)
    has_pair = "families" in model.structure and len(limits.letters) == 2 and limits.ends is None
    if has_pair and condition is not None and (free := families.free_in_condition(reader, body, limits.letters, node)):
        body, condition = body.xreplace(free), condition.xreplace(free)
        limits = replace(limits, letters=limits.letters[:1])
    if condition is not None:
        if kind not in (Total, Prod):
            raise ReadError("only a sum or a product may have a condition", node.start)
        if body.has(S.Infinity, S.NegativeInfinity):
            raise ReadError("the terms are not finite", node.start)
        body = body * Indicator(condition) if kind is Total else body ** Indicator(condition)
    if "families" in model.structure and kind in (Total, Prod):
        ends = limits.ends or ((S.One, model.n) if node.sup else None)
        if (
            ends != (1, model.n)
            and (whole := families.over_classes(model, kind, body, limits.letters, ends)) is not None
        ):
            return whole
        classes = [letter for letter in limits.letters if ends is None and families.range_of(model, body, letter)]
        if classes and (inner := families.over_classes(model, kind, body, classes, None)) is not None:
            body, limits = inner, replace(limits, letters=tuple(s for s in limits.letters if s not in classes))
    letters = _bound_indices(reader, body, limits, node)
    if kind is Total and (mean := _over_listed_values(reader, body, letters, limits)) is not None:
        return mean
    if model.n == 1 and limits.ends and not reader.positions.isdisjoint(letters):
        raise ReadError("the model has one observation, and this runs over several", node.start)
    if kind is Total and limits.ends is None and not node.sup and (ends := _support_of_index(reader, body, letters)):
        limits = replace(limits, ends=ends)
    is_open = limits.ends is None and not node.sup and kind in (Total, Prod)
    if is_open and not model.structure.isdisjoint({"families", "matrices"}):
        limits = replace(limits, ends=_range_of_entries(reader, body, letters, node))
    if limits.ends is None and not node.sup and not (node.sub and node.sub.items[-1].kind == "relation"):
        _refuse_other_ranges(reader, kind, body, letters, node)
    reader.summed += [(letter, node) for letter in letters if kind in (Total, Prod)]
    if not letters or (limits.ends is None and kind not in (Total, Prod)):
        whole = sample_aggregate(model, kind, body, letters[0] if letters else None)
        if whole is None or len(letters) > 1 or limits.ends:
            raise ReadError(f"{reader.written(node)} does not run over the sample in a way symlik reads", node.start)
        if kind not in (Total, Prod) and not model.varies(whole.body):
            raise ReadError("this is the same at every observation, so it has no mean or extreme", node.start)
        return whole
    if kind not in (Total, Prod):
        raise ReadError(f"{node.text} must run over the whole sample", node.start)
    for letter in reversed(letters):
        body = range_aggregate(model, kind, body, letter, *(limits.ends or (S.One, model.n)))
    return body


def _over_listed_values(
    reader: FormulaReader, body: Expr, letters: list[BoundIndex], limits: OperatorLimits
) -> Expr | None:
    """In the sum of g(x_k) p(x_k), the x_k are the values that a discrete variable can take, and no sample."""
    model = reader.model
    if not (reader.vocabulary.in_document and model.discrete and len(letters) == len(model.support) == 1):
        return None
    (x,), factors = model.support, Mul.make_args(body)
    value = observation(model, x, letters[0])
    chances = (f for f in factors if isinstance(f, At) and isinstance(f.body, Prob) and f.args[2:] == (value,))
    weight = next(
        (f for f in chances if f.body.body == Eq(x, f.args[1], evaluate=False)), Density(value, *model.params)
    )
    if weight not in factors or (limits.ends and limits.ends[0] not in (0, 1)):
        return None
    rest = Mul(*(factor for factor in factors if factor != weight)).xreplace({value: x})
    reader.reading.guess("the sum runs over all the values")
    return None if letters[0] in unbound_indices(rest) else Expect(rest)


def _weighted_variable(reader: FormulaReader, cursor: Cursor) -> Syntax | None:
    """The plain x of a count's f(x), where the term ends with that weight and has no index."""
    *_, name, group = None, None, *cursor.pieces[cursor.at :]
    if name is None or group is None or not name.is_name("f") or name.scripted or group.text != "()" or not group.parts:
        return None
    variable = group.parts[0].items[0].core
    domain = reader.model.support.get(reader.vocabulary.find(variable.text)) if variable.kind == "name" else None
    indexed = "_" in reader.source[cursor.pieces[cursor.at].start : group.end]
    return variable if domain and domain.integer and not indexed and not group.scripted else None


def _support_of_index(reader: FormulaReader, body: Expr, letters: list[BoundIndex]) -> tuple[Expr, Expr] | None:
    """A sum over k that is weighted by f(k) or P(X = k) runs over the support."""
    if len(letters) != 1 or len(reader.model.support) != 1:
        return None
    ((x, domain),) = reader.model.support.items()
    for factor in Mul.make_args(body) if domain.integer else ():
        event = factor.body if isinstance(factor, Prob) else None
        if (isinstance(factor, Density) and factor.args[0] == letters[0]) or (
            isinstance(event, Eq) and event.args == (x, letters[0])
        ):
            return domain.low, domain.high
    return None


def _range_of_entries(
    reader: FormulaReader, body: Expr, letters: list[BoundIndex], node: Syntax
) -> tuple[Expr, Expr] | None:
    """Beside classes or coordinates, an operator with no limits runs over the sample only where that is plain."""
    model, units = reader.model, [unit for unit in body.atoms(UnitVector) if unit.args[1] != reader.model.n]
    sizes = [{unit.args[1] for unit in units if letter in symbols_in(unit.args[0])} for letter in letters]
    if sizes and len(sizes[0]) == 1 and all(own == sizes[0] for own in sizes):
        return S.One, sizes[0].pop()
    positions = position_letters(body)
    if "families" in model.structure:
        is_unclear = any(letter not in positions and letter.name != model.index.name for letter in letters)
    else:
        is_unclear = not letters and not positions and any(symbols_in(unit.args[0]) for unit in units)
    if any(sizes) or (is_unclear and not model.varies(body)):
        raise ReadError(f"{reader.written(node)} may not run over the sample: write its limits", node.start)
    return None


def _refuse_other_ranges(
    reader: FormulaReader, kind: type[Aggregate], body: Expr, letters: list[BoundIndex], node: Syntax
) -> None:
    """With no limits an operator runs over the sample, unless it looks like one over a parameter or the support."""
    model, name = reader.model, reader.written(node)
    positions = position_letters(body)
    counted = [letter for letter in letters if letter in unbound_indices(body) and letter not in positions]
    if any(reader.vocabulary.find(letter.name) in model.params or letter.name in GREEK for letter in counted):
        raise ReadError(f"{name} runs over a parameter, which symlik does not read", node.start)
    weighted = kind is Total and not letters and any(isinstance(factor, Density) for factor in Mul.make_args(body))
    if weighted or any(letter.name not in ("i", "j", "t", model.index.name) for letter in counted):
        raise ReadError(f"{name} may run over the sample or over the support: write its limits", node.start)


def _bound_indices(reader: FormulaReader, body: Expr, limits: OperatorLimits, node: Syntax) -> list[BoundIndex]:
    """The indices that the operator binds: the written ones, or else the one that its body leaves free."""
    free = unbound_indices(body)
    unbound = [letter for letter in free if letter.name not in reader.bound]
    if not limits.letters:
        letters = free if len(free) == 1 else unbound
        if len(letters) > 1 or (free and not letters):
            readings = tuple(f"{reader.written(node)}_{letter}" for letter in free)
            raise ReadError("the index is not clear", node.start, readings)
        return letters if letters or limits.ends is None else [BoundIndex(reader.model.index.name)]
    letters = [BoundIndex(letter) for letter in limits.letters]
    stray = [letter for letter in unbound if letter not in letters]
    if stray and not set(letters) & set(free) and ANY_INDEX not in reader.bound:
        raise ReadError(f"this runs over {letters[0]}, but its terms have the index {stray[0]}", node.start)
    return letters


def _count_covered_factors(
    reader: FormulaReader, kind: type[Aggregate], covered: list[Factor], limits: OperatorLimits, node: Syntax
) -> int:
    """How many of the following factors belong to the operator."""
    model = reader.model

    def runs(factor: Factor) -> bool:
        letters = {letter.name for letter in unbound_indices(factor.multiplier)}
        return bool(letters & set(limits.letters) if limits.letters else letters) or model.varies(factor.multiplier)

    last = max((k + 1 for k, factor in enumerate(covered) if runs(factor)), default=1 if kind is Prod else len(covered))
    if kind is Total:
        # A constant has the same effect on either side. It is handed back, so that a slash or logarithm
        # before the sum can tell that its own scope is unclear.
        return next((k for k in range(last, len(covered)) if covered[k].joint), len(covered))
    if kind is not Prod:
        if last < len(covered) and not _is_positive(reader, multiply_factors(covered[last:])):
            raise _ambiguous_scope_error(reader, node, covered, last, "that may be negative")
        return last
    if reader.vocabulary.posterior and (prior := _start_of_prior(reader, covered, last, node)) is not None:
        return prior
    for place in range(last, len(covered)):
        factor = covered[place]
        if factor.first.is_operator("prod"):
            return place
        whole = any(not isinstance(part, Nth) for part in outermost(factor.multiplier, Aggregate))
        if whole or (
            model.n in symbols_outside_aggregates(factor.multiplier)
            and model.n not in symbols_in(multiply_factors(covered[:last]))
        ):
            return _either_reach(reader, node, covered, last, place, "about the whole sample")
    return len(covered)


def _start_of_prior(reader: FormulaReader, covered: list[Factor], last: int, node: Syntax) -> int | None:
    """A prior that follows the likelihood's product lies outside it."""
    model = reader.model
    after = covered[last:]
    if not any(model.depends_on_parameters(factor.multiplier) for factor in after) or after[0].first.text == "prod":
        return None
    dots = [place for place, factor in enumerate(after) if factor.joint == "*"]
    hyperparameters = model.known.keys() - model.distribution_symbols
    marked = [
        is_named_function(f.multiplier, FunctionRole.PRIOR) or mentions(f.multiplier, hyperparameters) for f in after
    ]
    if marked[0] or (dots == [0] and any(marked)):
        return last
    if any(marked) or dots or last > 1 or covered[0].first.kind == "group" or covered[0].multiplier.has(Density):
        return _either_reach(reader, node, covered, last, last, "of the prior")
    return None


def _is_positive(reader: FormulaReader, factor: Expr) -> bool:
    plain = not unbound_indices(factor) and symbols_in(factor) <= reader.model.domains.keys()
    with suppress(Undecided):
        return plain and facts_of(reader.model).nonnegative(factor)
    return False


def _either_reach(reader: FormulaReader, node: Syntax, covered: list[Factor], first: int, place: int, what: str) -> int:
    """The product may end before any of the later factors, or cover them all."""
    error = _ambiguous_scope_error(reader, node, covered, place, what)
    return reader.reading.either(f"prod {node.start}", range(first, len(covered) + 1), error)


def _ambiguous_scope_error(
    reader: FormulaReader, node: Syntax, covered: list[Factor], place: int, what: str
) -> ReadError:
    factor, end, name = covered[place], covered[-1].last, reader.written(node)
    outside = f"({reader.written(node, covered[place - 1].last)}) {factor.joint}{reader.written(factor.first, end)}"
    readings = outside, f"{name} ({reader.written(covered[0].first, end)})"
    return ReadError(f"{name} may or may not cover a factor {what}", factor.first.start, readings)


def _read_limits(reader: FormulaReader, node: Syntax) -> OperatorLimits:
    high = reader.value(node.sup) if node.sup else reader.model.n
    if node.sub is None:
        return _make_limits(reader, (), S.One, high)
    *heads, last = (item.core for item in node.sub.items)
    if len(heads) > 1 and heads[-1].kind == "dots" and heads[0].joints == ("=",):
        return _read_range(reader, heads[0], (), reader.value(last))
    condition = None
    if heads and (last.kind == "relation" and (heads[-1].kind == "relation" or node.sub.core.joints[-1] in ":|")):
        condition, last = last, heads.pop()
    letters = tuple(_letter(head) for head in heads)
    if not node.sup and last.joints == ("=",) and (end := _unwritten_end(reader, last.parts[0].core)) is not None:
        high = end
    limits = _read_range(reader, last, letters, high)
    return replace(limits, condition=condition) if condition else limits


def _unwritten_end(reader: FormulaReader, letter: Syntax) -> Expr | None:
    """With no upper limit, a sum over a count's values, or in a model of one count, runs to the end of the support."""
    model = reader.model
    counts = [
        domain for x, domain in model.support.items() if domain.integer and (model.n == 1 or letter.text == x.name)
    ]
    return counts[0].high if len(counts) == 1 and reader.vocabulary.has_model else None


def _read_range(reader: FormulaReader, node: Syntax, others: tuple[str, ...], high: Expr) -> OperatorLimits:
    if node.kind == "number" and not others:
        return _make_limits(reader, (), reader.value(node), high)
    signs = node.joints if node.kind == "relation" else ()
    if high != reader.model.n and signs and (signs != ("=",) or node.parts[0].core.sub):
        raise ReadError("these limits are not ones that symlik reads", node.start)
    if node.kind != "relation":
        letter = _letter(node)
        observed = reader.vocabulary.find(letter)
        if observed in reader.model.support and (domain := reader.model.support[observed]).integer:
            return OperatorLimits((letter,), (domain.low, domain.high if high == reader.model.n else high))
        return _make_limits(reader, (*others, letter), S.One, high)
    sides, signs = [side.core for side in node.parts], node.joints
    if sides[0].sub:
        return OperatorLimits(condition=node)
    if signs == ("in",) and _is_whole_sample(reader, sides[1]):
        return OperatorLimits((_letter(sides[0]),))
    if (
        signs == ("in",)
        and sides[1].kind == "name"
        and not sides[1].sup
        and sides[1].text in ("X", "Y", "S", "Omega", "chi")
        and reader.vocabulary.find(sides[0].text) in reader.model.support
    ):
        return _read_range(reader, sides[0], others, high)
    if signs == ("in",) and (ends := _listed_range(reader, sides[1])):
        return OperatorLimits((_letter(sides[0]),), ends)
    if signs == ("=",):
        return _make_limits(reader, (*others, _letter(sides[0])), reader.value(sides[1]), high)
    if signs == ("<=", "<="):
        return _make_limits(reader, (_letter(sides[1]),), reader.value(sides[0]), reader.value(sides[2]))
    if signs == ("<=",) and reader.value(sides[1]) == reader.model.n:
        return OperatorLimits((_letter(sides[0]),))
    ends = None
    if len(signs) == 1 and signs[0] in ("!=", "<", "<=", ">") and _is_fixed_end(reader, sides[1]):
        if sides[1].kind == "name" and "families" not in reader.model.structure:
            ends = _make_limits(reader, (), S.One, reader.value(sides[1])).ends
        return OperatorLimits((_letter(sides[0]),), ends, node)
    if len(signs) == 3 and signs[::2] == ("<=", "<=") and sides[0].text == "1":
        ends = _make_limits(reader, (), S.One, reader.value(sides[3])).ends
        sides, signs = sides[1:3], signs[1:2]
        node = replace(node, parts=tuple(sides), joints=signs)
    if len(signs) == 1 and signs[0] in ("!=", "<", ">"):
        letters = [_letter(side) for side in sides]
        return OperatorLimits(tuple(letter for letter in letters if letter not in reader.bound), ends, node)
    if signs == (">=",):
        return OperatorLimits((_letter(sides[0]),), (reader.value(sides[1]), S.Infinity))
    raise ReadError("these limits are not ones that symlik reads", node.start)


def _is_fixed_end(reader: FormulaReader, node: Syntax) -> bool:
    """The n of `i < n`, the K of `k < K` or the 1 of `k > 1`, which is no second index."""
    model = reader.model
    if node.kind != "name" or node.scripted or node.text in reader.bound:
        return node.kind == "number" and "families" in model.structure
    return node.text in {str(size) for size in (*model.sizes, *model.dimensions)}


def _is_whole_sample(reader: FormulaReader, node: Syntax) -> bool:
    """`[n]` or `{1, ..., n}`."""
    items = [item.core for item in node.parts[0].items] if node.kind == "group" and node.parts else []
    listed = len(items) > 2 and items[0].text == "1" and items[-2].kind == "dots"
    return (listed or (len(items) == 1 and node.text == "[]")) and reader.value(items[-1]) == reader.model.n


def _listed_range(reader: FormulaReader, node: Syntax) -> tuple[Expr, Expr] | None:
    """The ends of `{0, 1}`, `{0, 1, ..., m}` and `{1, 2, ...}`."""
    items = [item.core for item in node.parts[0].items] if node.text == r"\{\}" and node.parts else []
    listed = [reader.value(item) for item in takewhile(lambda item: item.kind != "dots", items)]
    if (
        len(items) < 2
        or not listed
        or len(items) > len(listed) + 2
        or any(v != listed[0] + k for k, v in enumerate(listed))
    ):
        return None
    return listed[0], S.Infinity if items[-1].kind == "dots" else reader.value(items[-1])


def _make_limits(reader: FormulaReader, letters: tuple[str, ...], low: Expr, high: Expr) -> OperatorLimits:
    return OperatorLimits(letters, None if low == 1 and high == reader.model.n else (low, high))


def _letter(node: Syntax) -> str:
    if node.kind != "name" or node.scripted:
        raise ReadError("a letter is needed here, to count with", node.start)
    return node.text
