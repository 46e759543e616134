"""Settle the rows of a document that are no identities: equations being solved, estimators and rounded numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from sympy import Abs, Add, Expr, Integral, S, Sum, Tuple

from symlik.algebra.sums import expand_sums
from symlik.checking.algebra_steps import free_letters_in
from symlik.checking.assumptions import Assumptions
from symlik.checking.compare import compare
from symlik.checking.consequences import check_consequence, in_unknowns, moment_equations, unknowns_in
from symlik.checking.explanations import SIDES
from symlik.checking.formulas import entries_of
from symlik.checking.likelihood_equations import remove_hats
from symlik.checking.named_quantities import has_named_quantity, resolve_named, try_symbolic
from symlik.checking.relations import ChainStep, check_equal
from symlik.checking.verdict import Status, Verdict, weakest
from symlik.proof.claims import Relation
from symlik.proof.named_functions import FunctionRole, is_named_function
from symlik.proof.nodes import (
    Aggregate,
    At,
    Density,
    Info,
    Lik,
    LogLik,
    Maximiser,
    Moment,
    Named,
    Partial,
    Total,
    mentions,
    mle_of,
    outermost,
    symbols_in,
)
from symlik.reader import ReadError
from symlik.reader.free_letters import parse_with_free_letters
from symlik.reader.parsed_text import ParsedText
from symlik.reader.tokens import Token
from symlik.reader.vocabulary import FreeLetter, HeldEquation, Vocabulary

WRONG_SOLUTION = "it does not solve the equation"
_MOST_HELD = 12
_MOST_PREMISES = 4
_LONGEST_SOLVING = 2
"""In displays."""
_BY_MOMENTS = re.compile(r"(?i)mo?me?|moments?")
_POSTERIOR_MEAN = re.compile(r"(?i)bayes|b|pm|mmse|eap")
_LEAST_SQUARES = re.compile(r"(?i)o?lse?")


def as_rounded(parsed: ParsedText, assumed: Assumptions, step: ChainStep, verdict: Verdict, entry: int = 0) -> Verdict:
    """Each decimal may be off by half its last place, and the errors add.

    One of a digit or two is more likely exact, so it only excuses the row, as does a last digit that is cut off.
    """
    sides = step.statement.sides[step.place : step.place + 2]
    errors = [error for side in sides for error in _rounding_errors(parsed, side, step.sign == "≈", entry)]
    gap = Abs(step.left - step.right, evaluate=False)
    if (sure := [error for error, is_long in errors if is_long]) and compare(assumed, gap, Add(*sure), "<="):
        return Verdict(Status.AGREES, assumed.model, step.relation, reason="as rounded")
    is_numerical = verdict.status is Status.REFUTED and errors and (step.left - step.right).is_number
    if is_numerical and compare(assumed, gap, 2 * Add(*(error for error, _ in errors)), "<="):
        return step.undecided(assumed.model, "it holds only if its decimals are rounded roughly")
    return verdict


def entries_as_rounded(parsed: ParsedText, assumed: Assumptions, step: ChainStep, verdict: Verdict) -> Verdict:
    """The ends of an interval, say."""
    pairs = entries_of(step.left), entries_of(step.right)
    if len(pairs[0]) != len(pairs[1]) or not all(entry.is_number for entries in pairs for entry in entries):
        return verdict
    steps = (replace(step, left=left, right=right) for left, right in zip(*pairs, strict=True))
    exact = ((each, check_equal(assumed, each.left, each.right)) for each in steps)
    return weakest(found or as_rounded(parsed, assumed, each, found, k) for k, (each, found) in enumerate(exact))


def _rounding_errors(
    parsed: ParsedText, side: list[Token], is_rounded: bool, entry: int
) -> Iterator[tuple[Expr, bool]]:
    """How far each decimal can move the side, and whether it has enough digits to be a rounded number."""
    decimals = [k for k, token in enumerate(side) if token.kind == "NUMBER" and re.fullmatch(r"\d*\.\d+", token.text)]
    for place in decimals[:8]:
        text = side[place].text
        places = len(text.partition(".")[2])
        moved = side[place]._replace(text=str(Fraction(text) + Fraction(1, 2 * 10**places)))
        is_long = len(text.replace(".", "").lstrip("0")) > 2 or (len(side) <= 2 and (places > 1 or is_rounded))
        with suppress(ReadError):
            shift = parsed.formula([*side[:place], moved, *side[place + 1 :]]) - parsed.formula(side)
            if isinstance(shift, Expr) and entry < len(entries := entries_of(shift)):
                yield Abs(entries[entry], evaluate=False), is_long


def is_an_equation(assumed: Assumptions, step: ChainStep) -> bool:
    """Whether it could be solved. A formula for a density or a likelihood is an assertion."""
    sides = step.sides
    is_assertion = sides.has(Lik, Density, Info, Integral, Sum) or any(map(is_named_function, sides))
    is_assertion |= sides.has(LogLik) and 0 not in sides
    return not is_assertion and bool(unknowns_in(assumed.model, remove_hats(assumed.model, sides)))


def differentiates_an_objective(step: ChainStep) -> bool:
    """Whether the chain starts with the slope of a posterior or of the text's own function, to set it to 0."""
    slope = step.head.body if isinstance(step.head, At) else step.head
    if not isinstance(slope, Partial) or len(slope.args) != 2:
        return False
    return slope.args[1] in free_letters_in(slope.body) or any(map(is_named_function, slope.body.atoms(Named)))


def hold_implicit_definition(vocabulary: Vocabulary, formula: str) -> None:
    r"""An equation of the running text that ties one new letter to the model, as `\log g = \bar y` does."""
    if not vocabulary.has_model or re.fullmatch(r"[^=]{0,8}=[-\d. ]+", formula):
        return
    parsed = parse_with_free_letters(vocabulary, formula, defines_letters=False)
    for statement in (each for each in parsed.statements[:1] if len(each.sides) == 2 and all(each.sides)):
        sides, model = Tuple(*map(parsed.formula, statement.sides)), parsed.vocabulary.model
        if len(sides.atoms(FreeLetter)) == 1 and not any(side.is_Matrix or has_named_quantity(side) for side in sides):
            hold(parsed, Assumptions(model), sides[0], sides[1], False)


def with_implicit_letters(parsed: ParsedText, assumed: Assumptions, step: ChainStep) -> Verdict | None:
    """The verdict once an earlier equation is solved for the row's one letter that the model lacks.

    Only an equation that has made a row true is taken for the letter's definition, and so can refute one.
    """
    letters = step.sides.atoms(FreeLetter)
    held, refuted = parsed.vocabulary.equations, None
    for place, old in enumerate(held if parsed.vocabulary.has_model else ()):
        own = (gap := old.left - old.right).atoms(FreeLetter)
        verdict = (
            check_consequence(assumed, step.relation, [gap], letters) if len(own) == 1 and own <= letters else None
        )
        if verdict:
            held[place] = old._replace(defines=step.named or old.defines)
            return verdict
        if verdict is not None and verdict.status is Status.REFUTED and old.defines and own == letters:
            refuted = verdict
    return refuted if step.named and step.right != 0 and step.left.has(Lik, LogLik) else None


def hold(parsed: ParsedText, assumed: Assumptions, left: Expr, right: Expr, is_established: bool) -> None:
    """Keep an equation for the rows and the displays that follow."""
    sides = [in_unknowns(assumed.model, side) for side in (left, right)]
    if not any(map(has_named_quantity, sides)):
        held = parsed.vocabulary.equations
        held[:] = [HeldEquation(sides[0], sides[1], is_established), *held[: _MOST_HELD - 1]]


def follows(parsed: ParsedText, assumed: Assumptions, step: ChainStep) -> Verdict | None:
    """A verdict for an equation that follows from those before it, or from those of the method of moments."""
    model, vocabulary = assumed.model, parsed.vocabulary
    systems = list(moment_equations(model)) if vocabulary.matches_moments else []
    left, right = (in_unknowns(model, side) for side in step.sides)
    if (step.place or not step.statement.sides[0]) and set(unknowns_in(model, right)) >= set(unknowns_in(model, left)):
        return None  # A later link of a chain is an identity, unless it puts in a value.
    # Once the solving is over, a false identity must not pass because it holds at the solution.
    is_solving = any(old.age <= (3 if left.is_Symbol else 1) for old in vocabulary.equations)
    if is_solving and not step.sides.has(Moment):
        # To say again what was only asserted proves nothing.
        if any(not old.is_established and _restates(assumed, left, right, old) for old in vocabulary.equations):
            held = [old.left - old.right for old in vocabulary.equations if old.is_established]
        else:
            held = [old.left - old.right for old in vocabulary.equations]
        # From many equations that are only asserted, anything may follow.
        most = 2 * _MOST_PREMISES if vocabulary.has_model else 2
        systems += [held[:1], held[:most]] if len(held) > 1 else [held]
    return next(filter(None, (check_consequence(assumed, step.relation, system) for system in systems)), None)


def _restates(assumed: Assumptions, left: Expr, right: Expr, old: HeldEquation) -> bool:
    """Whether the two equations have one side in common, and the others are equal."""
    for own, other in ((left, right), (right, left)):
        for same, rest in ((old.left, old.right), (old.right, old.left)):
            if own == same and symbols_in(other) == symbols_in(rest) and compare(assumed, other, rest):
                return True
    return False


def is_solved_wrongly(parsed: ParsedText, assumed: Assumptions, step: ChainStep) -> Verdict | None:
    """A refutation, if the row has the unknowns and the statistics of an established equation, and does not follow."""
    model, old = assumed.model, next(iter(parsed.vocabulary.equations), None)
    left, right = (in_unknowns(model, side) for side in step.sides)
    # An arrow claims that the row follows, whether or not the one before is true.
    if old is None or old.age > _LONGEST_SOLVING or not (old.is_established or (step.after_arrow and not old.age)):
        return None
    ingredients = [
        (symbols_in(gap) - {model.n}, set(outermost(expand_sums(model, gap), Aggregate)))
        for gap in (left - right, old.left - old.right)
    ]
    unknowns = unknowns_in(model, old.left - old.right)
    is_solution = (left in unknowns or (step.after_arrow and left.is_Symbol)) and left not in symbols_in(right)
    # With several unknowns, an equation that is not solved for one may be the next of a system.
    if ingredients[0] != ingredients[1] or not (is_solution or (len(unknowns) == 1 and not step.place)):
        return None
    verdict = check_consequence(assumed, step.relation, [old.left - old.right])
    if verdict is None or verdict.status is not Status.REFUTED:
        return None
    letters = free_letters_in(left - right)
    for high in (S.Infinity, S.Half) if letters else ():
        ranges = (Relation(*ends) for s in letters for ends in ((S.Zero, "<", s), (s, "<", high)))
        if check_consequence(assumed.assuming(*ranges), step.relation, [old.left - old.right]):
            return None
    # It may be another root of an earlier equation, or come from the moments.
    earlier = [[each.left - each.right] for each in parsed.vocabulary.equations[1:_MOST_PREMISES]]
    if any(check_consequence(assumed, step.relation, system) for system in (*earlier, *moment_equations(model))):
        return None
    finding = "it gives {claimed}, and the equation before it has the solution {right}"
    finding = finding if is_solution else f"where the equation before it holds, {SIDES}"
    return replace(verdict, reason=WRONG_SOLUTION).with_finding(finding)


def poses_an_equation(step: ChainStep) -> bool:
    """Whether an arrow leads on from an equation that has a letter of the text's own on one side only."""
    sides = free_letters_in(step.left), free_letters_in(step.right)
    is_plain = not step.sides.has(Lik, LogLik, Partial, Maximiser)
    return step.leads_to_arrow and not step.after_arrow and is_plain and bool(sides[0]) != bool(sides[1])


def names_an_estimate(step: ChainStep) -> bool:
    """Whether it opens with a hat on a parameter, and gives that a formula."""
    root = step.left.as_base_exp()[0]
    return not step.place and isinstance(root, Named) and root.has(Maximiser) and not step.right.has(Maximiser)


def is_not_worth_a_fit(vocabulary: Vocabulary, step: ChainStep) -> bool:
    """Whether only a slow numerical fit gives this MLE, though the model is in doubt or the formula has no data."""
    model = vocabulary.model
    if not (names_an_estimate(step) and resolve_named(model, step.left).expr.has(Maximiser)):
        return False
    return vocabulary.is_in_doubt or not mentions(resolve_named(model, step.right).expr, model.random)


def check_labelled_estimator(
    parsed: ParsedText, assumed: Assumptions, name: list[Token], value: Expr, prose: str
) -> Verdict | None:
    r"""A formula for `\hat\theta_{MM}`, `\hat\theta_{Bayes}` or `\hat\beta_{OLS}`. None if nothing can be said."""
    model, vocabulary = assumed.model, parsed.vocabulary
    try:
        node = parsed.tree(name).core
    except ReadError:
        return None
    under = node.parts[0].core if node.kind == "accent" else node
    scripts = [script.label() for part in (node, under) for script in (part.sub, part.sup) if script]
    label, letter = next((each for each in scripts if each != "2"), ""), vocabulary.find(under.text)
    target = None if letter is None else letter ** (2 if "2" in scripts else 1)
    if target is None or (parameter := vocabulary.parameter(target)) is None:
        return None
    if _LEAST_SQUARES.fullmatch(label):
        return check_equal(assumed, target.xreplace({parameter: mle_of(parameter)}), value) or None
    if label.lower() in ("umvue", "mvue"):
        from symlik.inference.best_estimators.lehmann_scheffe import umvue

        best = try_symbolic(lambda: umvue(model, target))
        if best is None or best.value is None:
            return None
        return check_equal(assumed.assuming(*best.conditions), best.value, value)
    if _POSTERIOR_MEAN.fullmatch(label) and vocabulary.posterior:
        mean = vocabulary.posterior(FunctionRole.POSTERIOR_MEAN, target)
        found = None if mean is None else check_equal(assumed.assuming(*vocabulary.conditions), mean, value)
        # Under another loss, the Bayes estimator is another.
        return found if found or re.search(r"(?i)posterior mean|squared|quadratic|事後平均", prose) else None
    if not _BY_MOMENTS.fullmatch(label):
        return None
    systems = list(moment_equations(model))
    verdicts = [check_consequence(assumed, Relation(target, "=", value), system) for system in systems]
    if held := next(filter(None, verdicts), None):
        return replace(held, reason="it solves the equations of the method of moments")
    # Other moments give other estimators, but not in the statistic of this one.
    statistics = [set(outermost(expand_sums(model, each), Aggregate)) for each in (value, *(systems or [[S.Zero]])[0])]
    is_usual = len(model.params) == 1 and statistics[0] == statistics[1] == {Total(x) for x in model.support}
    if not (is_usual and verdicts[0] is not None and verdicts[0].status is Status.REFUTED):
        return None
    return replace(verdicts[0], reason=WRONG_SOLUTION).with_finding(
        "it gives {claimed}, and matching the mean gives {right}"
    )
