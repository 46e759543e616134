"""Check a step in letters that no model declares, or one that holds an antiderivative.

What holds for every value of a letter is true whatever the letter means. What does not may be an equation to solve,
or true of the particular thing that the letter stands for, so it is refuted only where it is written as an identity.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from sympy import (
    Add,
    And,
    Basic,
    Expr,
    Integral,
    Le,
    Lt,
    Piecewise,
    Pow,
    Product,
    Rational,
    Rel,
    S,
    Sum,
    Symbol,
    Tuple,
    beta,
    binomial,
    expand,
    factorial,
    gamma,
)

from symlik.algebra.sums import expand_sums
from symlik.checking import relations
from symlik.checking.assumptions import Assumptions
from symlik.checking.named_quantities import has_named_quantity, resolve_named, try_symbolic
from symlik.checking.relations import ChainStep
from symlik.checking.side_conditions import INEQUALITIES
from symlik.checking.verdict import Status, Verdict
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.domain import COUNTING, REALS
from symlik.proof.nodes import (
    Aggregate,
    Density,
    Expect,
    Info,
    Lik,
    LogLik,
    Maximiser,
    Mean,
    Moment,
    Named,
    Nth,
    Partial,
    Prob,
    Total,
    expand_names,
    mentions,
    outermost,
    symbols_in,
    unbound_symbols,
)
from symlik.reader.calculus_nodes import Antiderivative, Argmax, LimitAt
from symlik.reader.formula_reader import CONSTANT
from symlik.reader.free_letters import is_constant_letter, with_domains
from symlik.reader.indices import BoundIndex
from symlik.reader.tokens import spaced
from symlik.reader.vocabulary import FreeColumn, FreeLetter

BREAKS_THE_CHAIN = "the sides before and after it agree"
NO_SUCH_RANGE = "the text gives no such range"
_OPERATORS = (Partial, Integral, Sum, Product, LimitAt, Antiderivative)
_OF_THE_MODEL = (Moment, Density, Lik, LogLik, Info)
_GAMMAS = (gamma, beta, binomial, factorial)
_SUMMARY = re.compile(r"(?:[Mm]ode|median|Q _ \{ \w \}|F (?:_ \{ \w \} )?\^ \{ - 1 \}) \( \w+ \)")
_FOR_ALL = re.compile(r"(?i)\bfor (all|any|every|arbitrary|real)\b|\bidentity\b|\bexpand|\bsimplif|任意の|恒等式|展開")
_NO_IDENTITY = re.compile(
    r"(?i)\b(solv|solution|satisf|such that|condition|requir|find|choos|set(ting)?\b)"
    r"|\bequat(?!ions?[ ~]*(\\\w*ref|\(?\d))"
    r"|\b(only|order|approx|neglect|ignor)|\b(where|when|if|iff|that is|whenever)\W*$|満たす|解く|近似"
)
_CONSTANT_COLUMNS = ("a", "b", "c", "w")


def free_letters_in(*sides: Expr) -> list[FreeLetter]:
    return sorted((s for s in _letters(Tuple(*sides)) if isinstance(s, FreeLetter)), key=str)


def _letters(expr: Basic) -> frozenset[Symbol]:
    """The symbols that nothing binds."""
    return frozenset(s for s in unbound_symbols(expand_names(expr)) if not isinstance(s, BoundIndex) and s != CONSTANT)


def check_antiderivative(assumed: Assumptions, step: ChainStep, variable: Symbol) -> Verdict:
    """The sides may differ by a constant, so their derivatives are compared."""
    slopes = [_slope(side, variable) for side in step.sides]
    if slopes[0] is None or slopes[1] is None:
        return step.undecided(assumed.model, "symlik compares only sums of antiderivatives in one variable")
    verdict = relations.check_equal(assumed, slopes[0], slopes[1])
    verdict = verdict.with_finding("the left side's derivative is {right} and the right side's is {claimed}")
    return replace(verdict, reading=step.relation, expected=None)


def _slope(side: Expr, variable: Symbol) -> Expr | None:
    slopes = []
    for term in Add.make_args(side):
        factor, rest = term.as_independent(variable, as_Add=False)
        if (
            isinstance(rest, Antiderivative)
            and rest.args[1] == variable
            and not Tuple(factor, rest.body).has(Antiderivative)
        ):
            slopes.append(factor * rest.body)
        elif term.has(Antiderivative):
            if not rest.is_Add or (inner := _slope(rest, variable)) is None:
                return None
            slopes.append(factor * inner)
        elif variable in _letters(term):
            slopes.append(Partial(term, variable))
    return Add(*slopes)


def check_in_free_letters(
    assumed: Assumptions, step: ChainStep, check: Callable[[Assumptions], Verdict], prose: str
) -> Verdict:
    model, letters = assumed.model, free_letters_in(*step.sides)
    if doubt := _doubt(model, step):
        return step.undecided(model, doubt)
    verdict = check(assumed)
    if verdict or step.sign not in (*INEQUALITIES, "="):
        return verdict if verdict.status is not Status.REFUTED else step.undecided(model, _particular(letters))
    stated = frozenset().union(*(condition.symbols for condition in assumed.stated))
    unranged = [s for s in letters if s not in stated and (model.domains[s] == REALS or model.domains[s].integer)]
    is_identity = _is_written_as_identity(model, step, prose)
    if not is_identity and _may_have_lost_n(model, step, prose):
        is_identity = bool(check(assumed.with_sample_of_one()))
    example = verdict.counterexample
    no_value = example is None or S.NaN in (example.claimed, example.right)
    has_a_limit = step.sides.has(LimitAt)
    for words, conditions in _usual_ranges(model, step, unranged, letters if len(letters) == 2 else []):
        there = check(assumed.assuming(*conditions))
        if there and (words in (_IN_SUPPORT, _NOT_EMPTY) or (no_value and (words == _POSITIVE or has_a_limit))):
            return there.noting(words)
        if there:
            return step.undecided(model, f"it holds {words}, and {NO_SUCH_RANGE}")
        if no_value and there.counterexample:
            verdict, no_value = there, False
        if not is_identity and words == _POSITIVE:
            break
    counts = {s: COUNTING for s in unranged if s.name in tuple("jkmnr") and not model.domains[s].integer}
    if counts and verdict.status is Status.REFUTED:
        there = check(replace(assumed, model=with_domains(model, tuple(counts.items()))))
        if there:
            return there.noting("for whole numbers")
    if verdict.status is Status.REFUTED and not is_identity:
        return step.undecided(model, _particular(letters))
    return verdict


_IN_SUPPORT, _POSITIVE, _NOT_EMPTY = "within the support", "for positive values", "where the ranges are not empty"


def _is_a_free_range(model: Declaration, low: Expr, high: Expr) -> bool:
    letters = symbols_in(high - low)
    return len(letters) > 1 and letters <= model.domains.keys() | {model.n} and bool(free_letters_in(low, high))


def _usual_ranges(
    model: Declaration, step: ChainStep, letters: list[FreeLetter], pair: list[FreeLetter]
) -> Iterator[tuple[str, list[Relation]]]:
    """The ranges that an author may leave understood."""

    def between(low: Expr, high: Expr) -> list[Relation]:
        bounds = [Relation(*ends) for s in letters for ends in ((low, "<", s), (s, "<", high))]
        return [bound for bound in bounds if not (bound.left.is_infinite or bound.right.is_infinite)]

    sides = step.sides
    if letters and sides.has(Moment, Density) and len(domains := {*model.support.values()}) == 1:
        (domain,) = domains
        if not domain.discrete and (len(model.support) == 1 or domain.high.is_infinite):
            yield _IN_SUPPORT, between(domain.low, domain.high)
    if letters and step.left.has(Prob) and resolve_named(model, step.left).expr.has(Piecewise):
        yield _IN_SUPPORT, between(S.Zero, S.Infinity)
    ends = [limit[1:] for total in sides.atoms(Sum) for limit in total.limits]
    events = ([part for part in both.args if isinstance(part, Lt | Le)] for both in sides.atoms(And))
    ends += [(low.lhs, high.rhs) for parts in events for low in parts for high in parts if low.rhs == high.lhs]
    if ranged := [Relation(low, "<=", high) for low, high in ends if _is_a_free_range(model, low, high)]:
        yield _NOT_EMPTY, ranged
    if letters:
        yield _POSITIVE, between(S.Zero, S.Infinity)
        yield "for small positive values", between(S.Zero, Rational(1, 5))
        yield "for values above 1", between(S.One, S.Infinity)
        yield "for negative values", between(S.NegativeInfinity, S.Zero)
    for low, high in (pair, pair[::-1]) if pair else ():
        yield f"for 0 < {low} < {high}", [Relation(S.Zero, "<", low), Relation(low, "<", high)]


def breaks_the_chain(assumed: Assumptions, step: ChainStep, after: Expr) -> Verdict | None:
    """In a = b = c, a refutation if a and c agree and b differs from them, though it brings in nothing new."""
    model, (before, own) = assumed.model, (step.left, step.right)
    letters = free_letters_in(before, after)
    is_plain = not (has_named_quantity(own) or own.has(Named))
    if assumed.incomplete or not set(free_letters_in(own)) <= set(letters) or model.varies(own) != model.varies(after):
        return None
    if not (is_plain or (has_named_quantity(before) and not has_named_quantity(after) and not own.has(Named))):
        return None
    if own.is_number or Tuple(before, own, after).has(Antiderivative, Argmax, CONSTANT) or _doubt(model, step):
        return None
    if after == 0 and letters and has_named_quantity(before):
        return None  # A score in a letter that the model lacks vanishes, but belongs to another model.
    verdict = relations.check_equal(assumed, before, own)
    if verdict.status is not Status.REFUTED or not relations.check_equal(assumed, before, after):
        return None
    ranges = _usual_ranges(model, step, letters, letters if len(letters) == 2 else [])
    if any(relations.check_equal(assumed.assuming(*conditions), before, own) for _, conditions in ranges):
        return None
    return replace(verdict, reason=BREAKS_THE_CHAIN)


def _particular(letters: list[FreeLetter]) -> str:
    if not letters:
        return "it does not always hold, and may be an equation to solve"
    names = ", ".join(letter.name for letter in letters)
    return f"it does not hold for every value of {names}, which no model declares"


def _doubt(model: Declaration, step: ChainStep) -> str:
    """Why a letter may not be the mere number that it would be taken for."""
    sides = expand_names(step.sides)
    if sides.has(Maximiser) and free_letters_in(step.left) != free_letters_in(step.right):
        is_numerical = any(resolve_named(model, side).expr.has(Maximiser) for side in step.sides)
        if is_numerical:
            return _particular(free_letters_in(*step.sides))
    for total in sides.atoms(Sum, Product):
        columns = sorted(total.atoms(FreeColumn), key=str)
        is_another_size = columns and any(isinstance(end, FreeLetter) for end in total.limits[0][1:])
        if is_another_size and any(part.has(columns[0]) for part in sides.atoms(Mean, Total)):
            return f"{columns[0]} may be another sample, of another size"
    for slope in sides.atoms(Partial):
        if (others := free_letters_in(slope.body)) and not symbols_in(slope.body).issuperset(slope.args[1:]):
            return f"{others[0]} may be a function of {slope.args[-1]}"
        if slope.body.is_Symbol and slope.body != slope.args[-1]:
            return f"{slope.body} may be a function of {slope.args[-1]}"
    for letter in free_letters_in(*outermost(sides, Moment)):
        if isinstance(letter, FreeColumn) and letter.name in _CONSTANT_COLUMNS:
            continue
        moments = [m for m in outermost(sides, Moment) if letter in symbols_in(m)]
        compared = all(_is_a_threshold(model, m, letter) for m in moments)
        is_outside = letter in symbols_in(sides.xreplace(dict.fromkeys(moments, S.One)))
        is_argument = compared or all(_is_a_transform(model, m, letter) for m in moments)
        is_plain = not isinstance(letter, FreeColumn) and not letter.name.startswith(("epsilon", "xi", "eta"))
        if not (
            is_constant_letter(model, letter)
            or (is_argument and is_plain and (letter.name.islower() or (compared and is_outside)))
        ):
            return f"{letter} may be a random variable that the model lacks"
    return ""


def _is_a_threshold(model: Declaration, moment: Basic, letter: Symbol) -> bool:
    """Whether the letter stands only in the bounds of events, as in P(X < t) and E[X | X > t]."""
    events = moment.atoms(Rel)
    sides = (side for event in events for side in event.args if letter in symbols_in(side))
    elsewhere = any(letter in symbols_in(part) and not part.has(Rel) for part in moment.args)
    return bool(events) and not elsewhere and not any(mentions(side, model.random) for side in sides)


def _is_a_transform(model: Declaration, moment: Basic, letter: Symbol) -> bool:
    """Whether the letter is the argument of a generating function, as in E[exp(-vX)] and E[z^X]."""
    if not isinstance(moment, Expect):
        return False
    base, power = moment.args[0].as_base_exp()
    if not mentions(power, model.random):
        return False
    return base == letter or (base == S.Exp1 and not (power / letter).has(letter))


def _is_written_as_identity(model: Declaration, step: ChainStep, prose: str) -> bool:
    statement, sides = step.statement, (step.left, step.right)
    if step.alone and _NO_IDENTITY.search(prose):
        return False
    if gives_a_functions_formula(step):
        return True
    if all(side.is_Symbol or isinstance(side, Nth) for side in sides):
        return False  # As in the hypothesis m_1 = m_2 = ... = m_n.
    if step.alone and all(side.has(Moment) for side in sides):
        return False
    if Tuple(*sides).has(*_OF_THE_MODEL):
        own, other = (set(free_letters_in(side)) for side in sides)
        is_a_formula = own == other or (other and other < own and not step.right.has(*_OF_THE_MODEL))
        return step.sign == "=" and bool(is_a_formula) and not step.leads_to_arrow
    ignored = {model.index, *([model.n] if Tuple(*sides).has(Aggregate, Sum, Product) else [])}
    left, right = (_letters(side) - ignored for side in sides)
    if any(side.has(Antiderivative) for side in sides):
        return left >= right
    if left != right or step.after_arrow or (step.leads_to_arrow and step.alone):
        return False
    if step.sign != "=":
        return bool(_FOR_ALL.search(prose))
    if not left:
        operates = any(side.has(*_OPERATORS, Aggregate) for side in sides)
        return operates or not Tuple(*sides).has(model.n)
    if step.left.has(*_OPERATORS) != step.right.has(*_OPERATORS) or _FOR_ALL.search(prose):
        return True
    starts_with_operator = step.head is not None and step.head.has(*_OPERATORS, *_OF_THE_MODEL)
    if step.place and (
        starts_with_operator or not statement.sides[0] or (len(set(statement.rows)) > 1 and len(statement.signs) > 2)
    ):
        return True
    return bool(try_symbolic(lambda: _differ_by_one_term(model, *sides) or _joins_fractions(*sides), 0.05))


def gives_a_functions_formula(step: ChainStep) -> bool:
    """Whether the left side is only a special function or a summary of the law, in the right side's letters."""
    written = spaced(step.statement.sides[step.place])
    if step.sign != "=" or step.leads_to_arrow or step.after_arrow:
        return False
    if _SUMMARY.fullmatch(written):
        return free_letters_in(step.left) == free_letters_in(step.right)
    is_special = isinstance(step.left, _GAMMAS) and all(part.is_Symbol for part in step.left.args)
    is_special |= step.left.has(binomial) and step.right.has(binomial)
    return is_special and step.right.has(*_GAMMAS) and _letters(step.left) == _letters(step.right)


def _may_have_lost_n(model: Declaration, step: ChainStep, prose: str) -> bool:
    """An equation between sums that holds for every sample of one is no equation to solve."""
    sums = step.left.has(Aggregate) and step.right.has(Aggregate) and model.n.is_Symbol and step.sign == "="
    same = _letters(step.left) - {model.n} == _letters(step.right) - {model.n}
    squares = all(any(power.exp == 2 and free_letters_in(power) for power in side.atoms(Pow)) for side in step.sides)
    return bool(sums and same and squares) and not (step.leads_to_arrow or _NO_IDENTITY.search(prose))


def is_meant_as_identity(assumed: Assumptions, step: ChainStep, prose: str) -> bool:
    """Whether the text calls it one, or it is one for a sample of one, as no equation for an estimate is."""
    if _NO_IDENTITY.search(prose):
        return False
    of_one = assumed.with_sample_of_one()
    return bool(
        _FOR_ALL.search(prose) or (assumed.model.n.is_Symbol and relations.check_equal(of_one, step.left, step.right))
    )


def evaluates_an_operator(step: ChainStep, prose: str) -> bool:
    """Whether a step in the model's own letters works out a limit, an integral, a series or a special function."""
    sides = step.sides
    if step.sign != "=" or step.leads_to_arrow or step.after_arrow or (step.alone and _NO_IDENTITY.search(prose)):
        return False
    if sides.has(LimitAt) or gives_a_functions_formula(step):
        return True
    if step.named or sides.has(Aggregate) or step.left.has(Integral, Sum) == step.right.has(Integral, Sum):
        return False
    return _letters(step.left) == _letters(step.right)


def _joins_fractions(left: Expr, right: Expr) -> bool:
    """Whether a sum is put over one denominator, with the right terms above it."""
    if not left.is_Add or right.is_Add or any(side.as_numer_denom()[1].is_number for side in (left, right)):
        return False
    own, other = (expand(side.as_numer_denom()[0]) for side in (left, right))
    return bool(own.is_Add and own == other)


def _differ_by_one_term(model: Declaration, left: Expr, right: Expr) -> bool:
    """Nobody writes an equation to solve in which all the terms but one cancel."""
    first, second = (expand(expand_sums(model, resolve_named(model, side).expr)) for side in (left, right))
    shared = set(Add.make_args(first)) & set(Add.make_args(second))
    return any(not term.is_number for term in shared) and not (first - second).is_Add
