"""Make a false row undecided where the document's prose, which symlik does not read, could make it true."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial
from itertools import pairwise

from sympy import Add, Expr, Integral, Mul, Sum, Symbol, expand

from symlik.algebra.sums import expand_sums
from symlik.checking import relations
from symlik.checking.assumptions import Assumptions
from symlik.checking.kernels import compare_proportional, compare_up_to_constant
from symlik.checking.limit_laws import check_asymptotic_spread
from symlik.checking.named_quantities import has_named_quantity, resolve_named, try_symbolic
from symlik.checking.relations import ChainStep
from symlik.checking.verdict import Verdict
from symlik.proof.declaration import Declaration
from symlik.proof.named_functions import FunctionRole, is_named_function
from symlik.proof.nodes import (
    Aggregate,
    At,
    Density,
    Lik,
    LogLik,
    Maximiser,
    Moment,
    Named,
    Nth,
    Partial,
    Prod,
    Total,
    evaluated_at,
    mle_of,
    outermost,
    symbols_in,
)
from symlik.reader.parsed_text import ParsedText
from symlik.reader.tokens import Token, has_index_subscript, spaced
from symlik.reader.vocabulary import FreeLetter

_OTHER_ESTIMATOR = re.compile(r"[_^]\{(?:\\\w+\s*\{?)?(?:M[Oo]?ME?|MAP|Bayes)\}")


def allow_for_context(parsed: ParsedText, assumed: Assumptions, step: ChainStep, refuted: Verdict) -> Verdict:
    model = assumed.model
    if step.sign == "=" and not step.right.is_Integer and relations.rounds_to(assumed, step):
        return step.undecided(model, "it holds only as rounded, which \\approx would say")
    is_standard_error = any(token.text == "SE" for token in step.statement.sides[step.place])
    at_the_parameters = step.left.body if isinstance(step.left, At) else step.left
    if (
        step.sign == "="
        and is_standard_error
        and (found := check_asymptotic_spread(assumed, at_the_parameters, step.right))
    ):
        return found
    if any(side.has(Maximiser) for side in step.sides) and _OTHER_ESTIMATOR.search(parsed.text):
        return step.undecided(model, "a plain hat may stand for the estimator that the display labels")
    if step.sign == "=" and _drops_every_constant(assumed, step):
        return step.undecided(model, "it holds only up to a constant, which `+ C` would say")
    if step.sign == "=" and _drops_the_normaliser(assumed, step):
        return step.undecided(model, "it holds only up to a factor, which \\propto would say")
    if step.left.has(Moment) and _has_a_variable_beside_its_value(step.statement.sides[step.place]):
        return step.undecided(model, "symlik reads a variable and its observed value as one letter")
    if assumed.fixed:
        return refuted
    condition = step.undecided(model, f"it may be a condition, as it does not always hold: {refuted.counterexample}")
    if step.sign != "=":
        about_a_quantity = step.head is not None and has_named_quantity(step.head)
        never = about_a_quantity and relations.check_inequality(assumed, relations.negate_relation(step.relation))
        return refuted if never or step.left.has(Moment) or step.right.has(Moment) else condition
    if step.left == 0 and isinstance(step.head, Partial) and step.head.args[1] in model.random:
        return relations.check_equal(assumed, step.head, step.right) or condition
    if _inverts_a_definition(parsed, step):
        return refuted
    left, right = _symbols(model, step.left), _symbols(model, step.right)
    right |= symbols_in(step.right) & model.params.keys() if step.right.has(Integral, Sum) else set()
    sample = {*model.random, *model.covariates}
    if step.left.has(Moment):
        sample -= model.covariates.keys()
    if (
        step.right == 0
        and any(len(part.args) > 2 for part in outermost(step.left, Partial))
        and step.left.has(Maximiser)
    ):
        return refuted
    joint = len(model.support) > 1 and step.left.has(Moment) and right & model.random
    if joint and (given := _given_the_small_letter(parsed, assumed, step)) is not None:
        return given
    is_solving = step.place or not step.statement.sides[0] or [t.text for t in step.statement.sides[-1]] == ["0"]
    if is_solving and _puts_in_an_estimate(assumed, step, left - right):
        return step.undecided(model, "it holds only with a parameter at its MLE")
    if _is_moment_equation(model, step):
        return step.undecided(model, "it may be an equation of the method of moments")
    at_a_value = any(part.body.is_number for part in step.right.atoms(Named)) and not right & sample
    is_of_observations = all(isinstance(part, Nth) for part in outermost(step.left, Aggregate))
    if step.left.has(Moment) and is_of_observations and right & model.params.keys():
        left -= sample  # Inside a moment, the observation is bound.
    if (left & sample and (at_a_value or not right & {*sample, model.n})) or (left and not right and step.right != 0):
        return step.undecided(model, "it seems to be about particular values, which a `symlik: at` comment can give")
    if (
        model.n.is_Symbol
        and model.varies(step.right)
        and not _shows_the_whole_sample(model, step)
        and not (step.left.has(Maximiser) and step.right.has(Moment))
        and relations.check_equal(assumed.with_sample_of_one(), step.left, step.right)
    ):
        return step.undecided(model, "it holds only for a sample of one")
    if len(model.support) > 1 and step.left.has(Moment) and (left | right) & model.random:
        return step.undecided(model, "it may be a moment with one of the variables held fixed")
    if gives_a_solution(model, step):
        return condition
    if not step.alone or step.named or is_named_function(step.left):
        return refuted
    if _is_defined_twice(parsed, step):
        return replace(refuted, slip="the display gives this letter two formulas", diagnose=None)
    if isinstance(step.left.as_base_exp()[0], Named) and parsed.define(
        step.statement.sides[0], step.right, redefine=True
    ):
        return step.undecided(model, "it gives a letter a new meaning")
    return refuted if reads_as_identity(model, step) else condition


def _shows_the_whole_sample(model: Declaration, step: ChainStep) -> bool:
    """Whether the formula has the sample's size, or the side before it runs over the sample."""
    tokens = step.statement.sides[step.place + 1]
    if not has_index_subscript(tokens):
        return bool(step.left.has(model.n) and step.right.has(model.n))  # A bare x may be the total.
    return step.right.has(model.n) or (
        isinstance(step.left, Prod | Total) and all(isinstance(part, Nth) for part in outermost(step.right, Aggregate))
    )


def _drops_the_normaliser(assumed: Assumptions, step: ChainStep) -> bool:
    """Whether a posterior or a prior is equated to its bare kernel, or to the likelihood times the prior."""
    model, roles = assumed.model, (FunctionRole.POSTERIOR, FunctionRole.PRIOR)
    if not any(is_named_function(step.left, role) for role in roles):
        return False
    factors = Mul.make_args(step.right)
    is_bare = all(map(model.depends_on_parameters, factors)) and not any(
        is_named_function(part, FunctionRole.MARGINAL) for part in step.right.atoms(Named)
    )
    return is_bare and bool(compare_proportional(assumed, step.right, step.left))


def _inverts_a_definition(parsed: ParsedText, step: ChainStep) -> bool:
    """Whether an arrow leads to it from `u = g(x)`, and it gives one of g's letters in terms of u."""
    first, names = parsed.statements[0], {part.label for part in outermost(step.right, Named)}
    is_next = step.after_arrow and any(step.statement is s for s in parsed.statements[1:2]) and len(first.signs) == 1
    return is_next and step.left.is_Symbol and {"".join(token.text for token in first.sides[0])} == names


def _is_defined_twice(parsed: ParsedText, step: ChainStep) -> bool:
    """Whether bare rows of one display give a letter two formulas, with no words or conditions to tell them apart."""
    names = [[token.text for token in each.sides[0]] for each in parsed.statements if each.signs]
    is_bare = all(each.signs and not (each.is_side_remark or each.arrow) for each in parsed.statements)
    is_bare &= all(token.kind != "REMARK" for token in parsed.terminals) and not step.right.has(Named)
    own = [token.text for token in step.statement.sides[0]]
    return (
        is_bare and isinstance(step.left, Named) and names.count(own) > 1 and step.statement is not parsed.statements[0]
    )


def _has_a_variable_beside_its_value(side: list[Token]) -> bool:
    """Whether x_1 stands with X_1, other than as the value in `X_1 = x_1` or `X_1 <= x_1`."""
    text = spaced(side)
    text = re.sub(r"(?<=[=<>] )[a-z] _ \{ \w+ \}(?= [)\],;|])", "", text)
    names = set(re.findall(r"\b([A-Za-z]) _ \{ (\w+) \}", text))
    return any(letter.islower() and (letter.upper(), index) in names for letter, index in names)


def mixes_an_index_and_none(parsed: ParsedText, step: ChainStep) -> bool:
    """Whether f(x) is given by a formula in x_i alone, or f(x_i) by one in x, which symlik reads as one letter."""
    if not (isinstance(step.left, Density) and parsed.vocabulary.model.varies(step.right)) or step.right.has(Density):
        return False
    model, column = parsed.vocabulary.model, parsed.vocabulary.column
    left, right = (
        {
            after.kind == "SUB"
            for name, after in pairwise([*side, side[0]])
            if name.text.islower() and column(name.text) in model.support
        }
        if side
        else set()
        for side in step.statement.sides[step.place : step.place + 2]
    )
    return len(left) == len(right) == 1 and left != right


def _drops_every_constant(assumed: Assumptions, step: ChainStep) -> bool:
    """Whether it gives a log-likelihood as its terms with a parameter alone, as many authors do without a word."""
    if not isinstance(step.left, LogLik) or not isinstance(step.right, Expr):
        return False
    has_no_constant = all(map(assumed.model.depends_on_parameters, Add.make_args(step.right)))
    if not (has_no_constant and compare_up_to_constant(assumed, step.right, step.left)):
        return False
    # The constant that (a - 1) log x leaves behind may be dropped, but not turned round.
    own, right = (try_symbolic(partial(_constant_terms, assumed.model, side)) for side in (step.right, step.left))
    return not (own and right and any(-term in right for term in own))


def _constant_terms(model: Declaration, side: Expr) -> set[Expr]:
    terms = Add.make_args(expand(expand_sums(model, resolve_named(model, side).expr)))
    return {term for term in terms if term != 0 and not model.depends_on_parameters(term)}


def _puts_in_an_estimate(assumed: Assumptions, step: ChainStep, dropped: frozenset[Symbol]) -> bool:
    """Whether a row of one derivative replaces another parameter by its estimate, as solving them in turn does."""
    estimates = {p: mle_of(p) for p in assumed.model.params if p in dropped}
    if not 0 < len(estimates) < len(assumed.model.params) or not isinstance(step.head, Partial):
        return False
    return bool(relations.check_equal(assumed, evaluated_at(step.left, estimates), step.right))


def sets_a_threshold(step: ChainStep) -> bool:
    """Whether a chain of equalities ends by comparing a test's statistic with a cut-off of its own, as in `= t > k`."""
    is_last = 0 < step.place == len(step.statement.signs) - 1 and not step.leads_to_arrow
    is_cut_off = isinstance(step.right, FreeLetter) and step.right.name[0] in "ck" and not step.left.has(step.right)
    return (
        is_last
        and is_cut_off
        and step.sign in ("<", "<=", ">", ">=")
        and step.head is not None
        and step.head.has(Lik, LogLik, Density)
    )


def mixes_data_and_letters(model: Declaration, step: ChainStep) -> bool:
    """Whether a density at an observed number is related to a formula that still has the observation's letter."""
    at_a_number = any(part.args[0].is_Number for side in step.sides for part in outermost(side, Density))
    return at_a_number and any(_symbols(model, side) & model.random for side in step.sides)


def gives_a_solution(model: Declaration, step: ChainStep) -> bool:
    """Whether a chain opens by equating a formula in the parameters with a statistic, as `p = n/t = 1/m` does."""
    if step.left != step.head or step.named:
        return False
    sides = _symbols(model, step.left), _symbols(model, step.right)
    return any(
        bool(data & model.random and formula & model.params.keys())
        and data.isdisjoint(model.params)
        and formula.isdisjoint(model.random)
        for data, formula in (sides, sides[::-1])
    )


def _given_the_small_letter(parsed: ParsedText, assumed: Assumptions, step: ChainStep) -> Verdict | None:
    """In E[Y_i / x_i], the capital is random and the small letter is an observed value, on which it is conditional."""
    from symlik.moments.statistic.conditioning import model_given

    model, sides = assumed.model, step.statement.sides
    # Only the moment's own side counts: in E[Y] = x-bar the small letter is a statistic that the mean is set equal to.
    tokens = [token for token in sides[step.place] if token.kind == "NAME"]
    written = {(parsed.vocabulary.column(token.text), token.text.isupper()) for token in tokens}
    held = [x for x in model.support if (x, False) in written and (x, True) not in written]
    if len(held) != 1 or not any((y, True) in written for y in model.support):
        return None
    inner = try_symbolic(lambda: model_given(model, held[0]))
    return None if inner is None else relations.check_equal(replace(assumed, model=inner), step.left, step.right)


def may_average_over_the_prior(model: Declaration, step: ChainStep) -> bool:
    """Whether a moment that depends on the parameters is equated to a formula with no parameter and no data."""
    if not step.left.has(Moment):
        return False
    left, right = _symbols(model, step.left), _symbols(model, step.right)
    return not left.isdisjoint(model.params) and right.isdisjoint({*model.params, *model.random})


def reads_as_identity(model: Declaration, step: ChainStep) -> bool:
    """A lone equation does if it is arithmetic, or if both sides are about the sample and the same parameters."""
    left, right = _symbols(model, step.left), _symbols(model, step.right)
    about_data = bool(left & model.random and right & model.random)
    return not left | right or (about_data and left & set(model.params) == right & set(model.params))


def _is_moment_equation(model: Declaration, step: ChainStep) -> bool:
    """A moment of one observation, or a formula that follows from it, set equal to a statistic."""
    for moment, statistic in ((step.head, step.right), (step.right, step.left)):
        if isinstance(moment, Moment) and all(isinstance(part, Nth) for part in outermost(moment, Aggregate)):
            used = _symbols(model, statistic)
            is_statistic = used & model.random and used.isdisjoint(model.params) and not statistic.has(Moment, Density)
            if is_statistic and not moment.has(Named, Maximiser):
                return True
    return False


def _symbols(model: Declaration, expr: Expr) -> frozenset[Symbol]:
    return symbols_in(resolve_named(model, expr).expr)
