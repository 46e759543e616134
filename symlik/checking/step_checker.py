"""Check a derivation step by step, telling an identity from an equation that is being solved."""

from __future__ import annotations

import re
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import accumulate
from operator import ne
from typing import Any, NamedTuple

from sympy import Expr, Le, S, Symbol

from symlik.checking import context_dependent, document_steps, relations
from symlik.checking.algebra_steps import (
    breaks_the_chain,
    check_antiderivative,
    check_in_free_letters,
    evaluates_an_operator,
    free_letters_in,
    is_meant_as_identity,
)
from symlik.checking.ambiguous_names import disambiguate
from symlik.checking.assumptions import Assumptions
from symlik.checking.distribution_claims import check_distribution
from symlik.checking.kernels import compare_proportional
from symlik.checking.likelihood_equations import (
    Equation,
    check_likelihood_equation,
    check_same_roots,
    could_be_solved,
    parameters_in,
    remove_hats,
)
from symlik.checking.limit_laws import check_approximate_law, check_limit_law
from symlik.checking.maximisers import check_maximisers
from symlik.checking.named_quantities import NAMED_QUANTITIES, has_named_quantity
from symlik.checking.numerical_steps import is_numerical, is_one_operand, stated_numbers, substitutions
from symlik.checking.profile_likelihood import check_in_some_parameters
from symlik.checking.prose import MATCHES_MOMENTS
from symlik.checking.relations import ChainStep
from symlik.checking.side_conditions import INEQUALITIES, attach_side_conditions, unless_conditional
from symlik.checking.stationary_points import check_at_the_root
from symlik.checking.sum_reach import shows_usual_reach
from symlik.checking.verdict import Status, Verdict, undecided_on_error
from symlik.proof.claims import Relation
from symlik.proof.named_functions import is_named_function
from symlik.proof.nodes import Info, Maximiser, Moment, Named, Partial, Prob, is_one_formula, mle_of, outermost
from symlik.reader import ReadError
from symlik.reader.ambiguous_readings import Reading
from symlik.reader.calculus_nodes import Antiderivative, Argmax
from symlik.reader.errors import UnknownNameError
from symlik.reader.formula_reader import PLUS_OR_MINUS
from symlik.reader.free_letters import is_formula_with_constants
from symlik.reader.named_densities import UNSETTLED
from symlik.reader.parsed_text import ParsedText
from symlik.reader.statements import Statement
from symlik.reader.tokens import Token
from symlik.reader.vocabulary import FreeLetter

_MOST_AMBIGUITIES = 3
"""With no more than these, every reading is tried."""
_TAKEN_AS_GIVEN = "it is not the likelihood equation, so it is taken as given"
_ONLY_AS_EQUATION = "it is not an identity, though it has the solutions of the likelihood equation"
_SIGN = "symlik only equates a maximiser with another, or with one value"
_OTHER_ESTIMATOR = "it is not the MLE, but the hat may mark the text's other estimator"
_SOLVES = re.compile(r"(?i)\bsolv|\brearrang|\bdeduc|\bisolat|解くと|解いて")
_GOES_ON = re.compile(
    r"(?i)\W*(?:(?:so|and|hence|thus|therefore|then|that|this|which|i\.e|is|we|get|have|find|obtain|gives?|yields?"
    r"|implies|finally|simplify(?:ing)?|equivalently|よって|したがって|ゆえに|すなわち)\W+){0,5}"
)
_PROPOSES = re.compile(r"(?i)\b(?:define|let|consider|propose|use|following estimator)\b(?!.*\b(?:then|so)\b)")
_SENTENCE_END = re.compile(r"[.?!]\s+(?=[A-Z])|\n\s*\n(?=\s*\S)|。(?=.)")
_DEFINING = re.compile(r"(?i)\b(define[sd]?|let|put|write|denote[sd]?)\b(?!.*\b(then|so|be)\b)|定義")
_REDEFINING = re.compile(r"(?i)\b(define|let|take|consider)\b(?!.*\b(then|so|write|us)\b)|定義")
_AT_THE_MAXIMUM = re.compile(r"(?i)\b(?:maximum|maximi[sz]ed|largest)(?: \w+){0,2} at\W*$|最大")
_AT_AN_ESTIMATE = re.compile(r"(?i)\bat (?:the|this|that|\$)|evaluat|expect|average|において|期待値")
_ARROW = r"(?:\\(?:to|(?:x|long)?rightarrow|downarrow|uparrow|searrow|nearrow)(?![a-zA-Z])|[→↓↑]|->)"


class StepResult(NamedTuple):
    row: int
    position: int
    found: Verdict | ReadError | None
    """None for a definition."""


class StepChecker:
    """Checks one display. If `in_document`, prose may make it hold only in some case, or for some data."""

    def __init__(self, parsed: ParsedText, assumed: Assumptions, in_document: bool = False, prose: str = "") -> None:
        self.prose = _SENTENCE_END.split(prose.strip())[-1]
        """The sentence that leads to the display."""
        self.goes_on = parsed.vocabulary.has_model and bool(_GOES_ON.fullmatch(prose))
        """Whether no more than a few joining words stand between it and the display before."""
        self.antiderivative: Symbol | None = None
        """The variable of an antiderivative earlier in the chain."""
        self.is_proportional = False
        """Whether the chain has dropped a factor already, after which authors drop more without saying so."""
        self.parsed, self.model, self.in_document = parsed, assumed.model, in_document
        self.asserted = attach_side_conditions(parsed, assumed)
        self.statements = [statement for statement, _ in self.asserted]
        signs = {sign.text for statement in self.statements for sign in statement.signs}
        self.offers_slashes = in_document and signs <= {"=", "∝"}
        """Only equations are checked under every reading of a/bc."""
        self.assumed = assumed
        """The assumptions of the current statement."""
        self.premise: tuple[Relation, ...] = ()
        self.equation: Equation | None = None
        self.inequality: tuple[Relation, ...] = ()
        """The last one, as one relation or, for `a < b < c`, several."""
        self.antecedent: tuple[Relation, ...] = ()
        """The inequality before the statement at hand."""
        self.special_case: tuple[Relation, ...] = ()
        """An equation such as `p = 1/2`, if an arrow leads from it to the statement at hand."""

    def results(self) -> Iterator[StepResult]:
        last: Any = ReadError("nothing stands before this sign", 0, text=self.parsed.text)
        other_root, last_written = None, list[Token]()
        for (statement, assumed), following in zip(self.asserted, [*self.statements[1:], None], strict=False):
            if statement is other_root:
                continue
            if statement.sides[0]:
                self.antiderivative, self.is_proportional = None, False
            sides, written = (
                self._read_sides(statement, last),
                [statement.sides[0] or last_written, *statement.sides[1:]],
            )
            if self.equation and following and (both := self._both_roots(statement, sides[-1], following)) is not None:
                sides[-1], other_root = both, following
            self.assumed, self.premise = assumed.assuming(*self.premise, *self.parsed.vocabulary.conditions), ()
            if not statement.signs and not (following and not following.sides[0]):
                lone = ReadError("a formula with no relation asserts nothing", statement.start, text=self.parsed.text)
                yield StepResult(0, statement.start, lone)
            for place, (sign, row) in enumerate(zip(statement.signs, statement.rows, strict=True)):
                left, right = sides[place : place + 2]
                self.is_proportional |= sign.text == "∝"
                if _are_likelihood_equations(statement, sides):
                    right, self.equation = sides[-1], None
                if (start := _start_of_laws(statement, place)) is not None and isinstance(left, ReadError):
                    left, sign = sides[start], sign._replace(text="~")
                if self._defines(statement, right) if not place else _names_the_limit(statement, place - 1):
                    yield StepResult(row, sign.start, None)
                elif sign.text == "~" and is_one_formula(left):
                    yield StepResult(row, sign.start, self._check_law(left, statement.sides[place + 1]))
                elif (
                    sign.text in "→≈"
                    and (
                        limit := self._check_limit_law(
                            left, sign, written[place + 1 + _names_the_limit(statement, place)]
                        )
                    )
                    is not None
                ):
                    yield StepResult(row, sign.start, limit)
                elif place and isinstance(right, UnknownNameError) and _names_its_factors(statement, place):
                    yield StepResult(row, sign.start, None)
                elif not place and (estimator := self._check_estimator(statement, left, right)) is not None:
                    yield StepResult(row, sign.start, estimator)
                elif isinstance(left, ReadError) or isinstance(right, ReadError):
                    unread = right if isinstance(right, ReadError) else left
                    across = self._refuted_across_unread(statement, sides, place, following)
                    found = unread if across is None else across
                    yield StepResult(row, sign.start, self._or_in_numbers(found, statement, place, written))
                else:
                    step = ChainStep(left, right, _head(sides), statement, place, following)
                    check = partial(self._check_in_its_chain, step, written, sides[place + 2 : place + 3])
                    found = undecided_on_error(self.model, check)
                    yield StepResult(row, sign.start, self._or_in_numbers(found, statement, place, written))
            last, last_written = sides[-1], written[-1]
            self.special_case = self._special_case(statement, sides, following)

    def _or_in_numbers(
        self, found: Verdict | ReadError | None, statement: Statement, place: int, written: list[list[Token]]
    ) -> Verdict | ReadError | None:
        """An undecided step may put numbers for letters. If it is the first to give them, it is a premise."""
        left, right = written[place : place + 2]
        is_decided = found is None or (isinstance(found, Verdict) and found.status is not Status.UNDECIDED)
        if is_decided or not (self.in_document and statement.signs[place].text in ("=", "≈") and is_numerical(right)):
            return found
        own, is_alone = self._read(left), is_one_operand(left)
        is_claim = is_one_formula(own) and has_named_quantity(own)
        if is_alone and (is_claim or not place):
            return found
        given = stated_numbers(self.parsed.vocabulary, self.parsed.vocabulary.formulas)
        if is_alone and not any(each.is_given for each in substitutions(left, right, given)):
            return None  # It works out a statistic of data that only the prose or a table gives.
        for tokens, is_given in substitutions(left, right, given):
            sides = [self._read(side) for side in (tokens, right)]
            if all(map(is_one_formula, sides)) and (is_given or not is_claim):
                in_numbers = replace(statement, sides=[*statement.sides[:place], tokens, *statement.sides[place + 1 :]])
                step = ChainStep(sides[0], sides[1], None, in_numbers, place, None)
                verdict = relations.check_equal(self.assumed, *sides)
                if verdict := verdict or document_steps.as_rounded(self.parsed, self.assumed, step, verdict):
                    return replace(verdict, reason="at the values that the text gives") if is_given else None
        return found

    def _read_sides(self, statement: Statement, last: Any) -> list[Any]:
        first = self._read(statement.sides[0]) if statement.sides[0] else last
        return disambiguate(self.parsed, statement.sides, [first, *map(self._read, statement.sides[1:])])

    def _check_estimator(self, statement: Statement, left: Any, right: Any) -> Verdict | None:
        if not (self.in_document and is_one_formula(right)) or statement.signs[0].text != "=":
            return None
        if isinstance(right, Argmax):
            return None
        if not isinstance(left, ReadError) and not isinstance(left.as_base_exp()[0], Named | FreeLetter):
            return None
        check = partial(
            document_steps.check_labelled_estimator, self.parsed, self.assumed, statement.sides[0], right, self.prose
        )
        return undecided_on_error(self.model, check) if statement.sides[0] else None

    def _check_in_its_chain(self, step: ChainStep, written: list[list[Token]], after: list[Any]) -> Verdict | None:
        """No prose can excuse a side that differs from two neighbours which agree."""
        verdict = self._check_in_its_place(step, written)
        if verdict and self.in_document and context_dependent.mixes_an_index_and_none(self.parsed, step):
            return step.undecided(self.model, "the density's argument and its formula differ by an index")
        if verdict is None or verdict or not self.in_document or self.is_proportional or not _are_scalars(step):
            return verdict
        signs = [sign.text for sign in step.statement.signs[step.place : step.place + 2]]
        is_open = verdict.status is Status.UNDECIDED and self.parsed.reading.offered
        has_decimals = any("." in token.text for token in written[step.place + 1])
        if signs != ["=", "="] or is_open or has_decimals or not is_one_formula(after[0]):
            return verdict
        broken = breaks_the_chain(self.assumed, step, after[0])
        return verdict if broken is None else broken

    def _check_in_its_place(self, step: ChainStep, written: list[list[Token]]) -> Verdict | None:
        """In a document, a row that is no identity may be rounded, or follow from the equations before it."""
        parsed, solving = self.parsed, self.equation
        # The equations of the moments are asked first, as an MLE with no formula takes seconds to fit.
        by_moments = parsed.vocabulary.matches_moments and parsed.vocabulary.has_other_estimator and _are_scalars(step)
        is_by_moments = by_moments and step.sign == "=" and document_steps.names_an_estimate(step)
        if (
            is_by_moments
            and not step.right.has(Argmax)
            and (found := document_steps.follows(parsed, self.assumed, step))
        ):
            document_steps.hold(parsed, self.assumed, step.left, step.right, True)
            parsed.define(step.statement.sides[0], step.right, redefine=True)
            return found
        verdict = self._check_each_reading(step, written)
        if verdict is None or not self.in_document or step.sign not in ("=", "≈"):
            return verdict
        if not _are_scalars(step):
            return verdict or document_steps.entries_as_rounded(parsed, self.assumed, step, verdict)
        if step.sides.has(Argmax):
            return verdict
        if not verdict:
            verdict = document_steps.as_rounded(parsed, self.assumed, step, verdict)
        if verdict.status is Status.REFUTED and self.is_proportional and step.sign == "=":
            verdict = compare_proportional(self.assumed, step.right, step.left) or verdict
        if verdict.status is Status.UNDECIDED and step.sign == "=":
            implied = document_steps.with_implicit_letters(parsed, self.assumed, step)
            verdict = verdict if implied is None else implied
        may_solve = step.sign == "=" and (not verdict or self.equation is not solving)
        if may_solve and (found := check_at_the_root(parsed, self.assumed, step, self.prose)) is not None:
            self.equation = None
            return found
        if verdict and self.equation and self.equation is not solving:
            document_steps.hold(parsed, self.assumed, self.equation.left, self.equation.right, True)
        if step.sign == "=" and document_steps.differentiates_an_objective(step):
            if verdict and step.right != 0:
                document_steps.hold(parsed, self.assumed, step.right, step.right - step.right, True)
            elif verdict.status is Status.UNDECIDED and step.right == 0:
                document_steps.hold(parsed, self.assumed, step.left, step.right, True)
                return None
        is_posed = verdict.status is Status.UNDECIDED and document_steps.poses_an_equation(step)
        if verdict or step.sign != "=" or not (is_posed or document_steps.is_an_equation(self.assumed, step)):
            return verdict
        is_own = parsed.vocabulary.has_other_estimator and document_steps.names_an_estimate(step)
        if verdict.status is Status.REFUTED and step.named and not is_own:
            return verdict
        found = document_steps.follows(parsed, self.assumed, step)
        if found is None and (step.after_arrow or _SOLVES.search(self.prose) or self.goes_on):
            found = document_steps.is_solved_wrongly(parsed, self.assumed, step)
        if found or not (step.sides.has(Moment) or verdict.status is Status.REFUTED):
            document_steps.hold(parsed, self.assumed, step.left, step.right, bool(found))
        if found is None and is_posed and not step.sides.has(Moment):
            return None
        if is_own and parsed.define(step.statement.sides[0], step.right, redefine=True) and found is None:
            is_proposed = _PROPOSES.search(self.prose) and not MATCHES_MOMENTS.search(self.prose)
            return None if is_proposed else step.undecided(self.model, _OTHER_ESTIMATOR)
        return verdict if found is None else found

    def _check_law(self, statistic: Expr, side: list[Token]) -> Verdict | ReadError:
        try:
            readings = self.parsed.laws(side)
            self.parsed.require_meaningful(Prob(Le(statistic, 0, evaluate=False)), side)
        except ReadError as error:
            return error
        check = partial(check_distribution, self.assumed, statistic, readings, self.prose + self.parsed.text)
        return unless_conditional(self.assumed, undecided_on_error(self.model, check))

    def _check_limit_law(self, statistic: Any, sign: Token, side: list[Token]) -> Verdict | None:
        """None unless a statistic is said to tend to a named law, or nearly to have it."""
        if not is_one_formula(statistic) or self._names_another_limit():
            return None
        try:
            readings = self.parsed.laws(side)
        except ReadError:
            return None
        judge = check_limit_law if sign.text == "→" else check_approximate_law
        check = partial(judge, self.assumed, statistic, readings, self.prose + self.parsed.text)
        return unless_conditional(self.assumed, undecided_on_error(self.model, check))

    def _refuted_across_unread(
        self, statement: Statement, sides: list[Any], place: int, following: Statement | None
    ) -> Verdict | None:
        """In `a = ? = c`, a must still equal c."""
        start = next((k for k in range(place, -1, -1) if not isinstance(sides[k], ReadError)), None)
        if start is None or isinstance(sides[place + 1], ReadError):
            return None
        # Words or commas in the unread part may start another statement.
        unread = [token for side in statement.sides[start + 1 : place + 1] for token in side]
        if any(token.kind in ("REMARK", "STOP") for token in unread) or _has_stray_bracket(unread):
            return None
        if any(sign.text != "=" for sign in statement.signs[start : place + 1]):
            return None
        step = ChainStep(sides[start], sides[place + 1], _head(sides), statement, place, following)
        written = [*statement.sides[:place], statement.sides[start], *statement.sides[place + 1 :]]
        verdict = undecided_on_error(self.model, partial(copy(self)._check_each_reading, step, written))
        if verdict is None or verdict.status is not Status.REFUTED:
            return None
        return replace(verdict, reason="these sides differ, whatever stands between them")

    def _check_each_reading(self, step: ChainStep, written: list[list[Token]]) -> Verdict | None:
        """A step is refuted only if it is false under every reading that is still open."""
        before, usual, defined = copy(self), Reading(), dict(self.parsed.vocabulary.defined)
        verdict = self._check_step(step)
        is_refuted = verdict is not None and verdict.status is Status.REFUTED and self.in_document
        if is_refuted and step.sign == "∝" and context_dependent.mixes_data_and_letters(self.model, step):
            return step.undecided(self.model, "one side is at the observed value, and the other at any")
        offered = self.parsed.reading.offered
        if verdict is None or not offered or (verdict and all(each.kind != "law" for each in offered)):
            return verdict
        before._step_as_read(step, written, usual)
        laws = [ambiguity for ambiguity in usual.offered if ambiguity.kind == "law"]
        if verdict and not laws:
            return verdict
        holding = [Reading()] if verdict else []
        for reading in usual.others():
            other = before._step_as_read(step, written, reading)
            if other is not None and (found := (checker := copy(before))._check_step(other)):
                if _needs_brackets(reading, usual) and shows_usual_reach(self.parsed, self.assumed, step):
                    continue
                self.equation = self.equation if verdict else checker.equation
                verdict = verdict or self._as_otherwise_read(step, found, reading, usual)
                holding.append(reading)
                if not laws:
                    break
        if verdict and len(holding) == 1:
            settled = {law.name: holding[0].taken.get(law, usual.offered[law][0]) for law in laws}
            self.parsed.vocabulary.law_conventions.update(settled)
        if not verdict and any(each.kind == "slash" for each in usual.offered):
            self.equation = None
            # A letter that took a new meaning took only one reading of it.
            for key in [key for key, value in self.parsed.vocabulary.defined.items() if defined.get(key) != value]:
                del self.parsed.vocabulary.defined[key]
            if verdict.status is Status.REFUTED and len(usual.offered) > _MOST_AMBIGUITIES:
                return step.undecided(self.model, "its slashes can be read in too many ways")
        if verdict.status is Status.REFUTED and (guesses := [each for each in usual.offered if each.kind == "guess"]):
            return step.undecided(self.model, f"it is false if {guesses[0].name}")
        if verdict.status is Status.REFUTED and (unsettled := UNSETTLED.intersection(law.name for law in laws)):
            return step.undecided(self.model, f"authors differ on the parameters of the {min(unsettled)} law")
        return verdict

    def _step_as_read(self, step: ChainStep, written: list[list[Token]], reading: Reading) -> ChainStep | None:
        checker = copy(self)
        checker.parsed = copy(self.parsed)
        checker.parsed.reading = reading
        tokens = written[step.place : step.place + 2]
        left, right = disambiguate(checker.parsed, tokens, [*map(checker._read, tokens)])
        unread = isinstance(left, ReadError) or isinstance(right, ReadError)
        return None if unread else replace(step, left=left, right=right)

    def _as_otherwise_read(self, step: ChainStep, found: Verdict, reading: Reading, usual: Reading) -> Verdict:
        changed = [each for each, option in reading.taken.items() if option != usual.offered[each][0]]
        if _needs_brackets(reading, usual):
            return step.undecided(
                self.model, "it holds only if a sum covers the terms after it, which brackets would show"
            )
        for law in (each for each in changed if each.kind == "law"):
            keywords = reading.taken[law]
            if any(re.search(rf"\b{word}\b", self.prose) for word in {*usual.offered[law][0]} - {*keywords, "p"}):
                return step.undecided(self.model, f"it holds only if the {law.name} law takes {', '.join(keywords)}")
        return found

    def _special_case(
        self, statement: Statement, sides: list[Any], following: Statement | None
    ) -> tuple[Relation, ...]:
        if not (following and following.arrow) or [sign.text for sign in statement.signs] != ["="]:
            return ()
        if not all(map(is_one_formula, sides)):
            return ()
        # A parameter that is declared as a square may be given by its root.
        equations = [Relation(left**k, "=", right**k) for left, right in (sides, sides[::-1]) for k in (1, 2)]
        return tuple(each for each in equations if each.left in (*self.model.params, self.model.n))[:1]

    def _read(self, side: list[Token]) -> Any:
        self.parsed.reading.offers_slashes = self.offers_slashes
        try:
            return self.parsed.require_meaningful(self.parsed.formula(side), side)
        except ReadError as error:
            return error
        finally:
            self.parsed.reading.offers_slashes = False

    def _both_roots(self, statement: Statement, root: Any, following: Statement) -> Expr | None:
        """`t = a or t = b` is one equation, with two solutions."""
        unknowns = ([token.text for token in each.sides[0]] for each in (statement, following))
        if following.words.strip(" ,") != "or" or len(following.signs) > 1 or (following.signs and ne(*unknowns)):
            return None
        other = self._read(following.sides[-1])
        if not all(map(is_one_formula, (root, other))):
            return None
        return (root + other) / 2 + PLUS_OR_MINUS * (root - other) / 2

    def _defines(self, statement: Statement, right: Any) -> bool:
        if statement.signs[0].text not in ("=", ":=") or isinstance(right, ReadError):
            return False
        if isinstance(right, Expr) and any(each.kind == "slash" for each in self.parsed.reading.offered):
            try:
                self.parsed.formula(statement.sides[1])
            except ReadError:
                return False
        announced = statement.signs[0].text == ":=" or announces_a_definition(self.prose)
        is_function = statement.sides[0][-1:] and statement.sides[0][-1].text == ")"
        if (
            isinstance(right, Expr)
            and not right.is_Matrix
            and free_letters_in(right)
            and not (announced or is_function or is_formula_with_constants(self.model, right))
        ):
            return False
        redefine = statement.signs[0].text == ":=" or bool(is_function and _REDEFINING.search(self.prose))
        return self.parsed.define(statement.sides[0], right, redefine=redefine, in_document=self.in_document)

    def _check_step(self, step: ChainStep) -> Verdict | None:
        if isinstance(step.left, Argmax) or isinstance(step.right, Argmax):
            is_plain = step.sign == "=" and _are_scalars(step)
            return (
                check_maximisers(self.assumed, step.left, step.right) if is_plain else step.undecided(self.model, _SIGN)
            )
        if step.left.is_Matrix or step.right.is_Matrix:
            return self._check_matrices(step)
        is_open = self.in_document and not self.assumed.fixed
        if is_open and document_steps.is_not_worth_a_fit(self.parsed.vocabulary, step):
            return step.undecided(self.model, "this model's MLE has no formula, and the text may be about another")
        conditions = [side for c in self.assumed.conditions for side in (c.left, c.right)]
        if {*free_letters_in(*conditions, *self.assumed.substitutions)} - {*free_letters_in(*step.sides)}:
            # A condition on a letter that nothing declares may say anything about the model.
            self.assumed = replace(self.assumed, incomplete=self.assumed.incomplete or step.named)
        for found in outermost(step.sides, Antiderivative):
            self.antiderivative = found.args[1]
        if self.in_document and context_dependent.sets_a_threshold(step):
            return None
        if free_letters_in(*step.sides) or not self.parsed.vocabulary.has_model:
            if step.sign in INEQUALITIES and step.alone and (step.after_arrow or step.leads_to_arrow):
                return self._rearranged(step)
            check = partial(self._check_alone, step)
            verdict = unless_conditional(self.assumed, check_in_free_letters(self.assumed, step, check, self.prose))
            if (
                not (verdict or step.place)
                and step.sign == "="
                and self.parsed.forget_function(step.statement.sides[0])
            ):
                return step.undecided(self.model, "it differs from the function's definition, and may be a new one")
            if not verdict and self._redefines(step):
                return step.undecided(self.model, "it gives a letter a new meaning")
            return self._in_context(step, verdict) if step.left.has(Moment) else verdict
        if self.antiderivative is not None or evaluates_an_operator(step, self.prose):
            return self._worked_out(step)
        if step.sign in INEQUALITIES:
            return self._check_inequality(step)
        if (held := check_in_some_parameters(self.parsed, self.assumed, step)) is not None:
            return held
        if step.sign == "→" and self._names_another_limit():
            return step.undecided(self.model, "symlik takes limits only as the sample grows")
        if step.sign != "=":
            return relations.check_approximate(self.assumed, step)
        if step.states_derivative and self.in_document and step.right.has(Maximiser) and not step.left.has(Maximiser):
            # On the way to "= 0", a text may already write the derivative at the estimate.
            plain = relations.check_equal(self.assumed, step.left, remove_hats(self.model, step.right))
            if plain:
                return plain
        if step.states_derivative:
            return self._in_context(step, relations.check_equal(self.assumed, step.left, step.right))
        solvable = could_be_solved(self.model, step.left, step.right)
        if self.equation and (solvable or (step.after_arrow and not step.named)):
            return self._check_solving_step(step, self.equation)
        return self._check_equality(step)

    def _rearranged(self, step: ChainStep) -> Verdict | None:
        """An inequality in free letters that is rearranged. A false step may have renamed a constant."""
        before = (*self.inequality, step.relation)
        letters = free_letters_in(*(side for each in before for side in (each.left, each.right)))
        positive = (Relation(S.Zero, "<", letter) for letter in letters)
        verdict = copy(self)._check_inequality(step)
        if verdict is not None and not verdict:
            self.assumed = self.assumed.assuming(*positive)
        verdict = self._check_inequality(step)
        if verdict is None or verdict.status is not Status.REFUTED:
            return verdict
        return step.undecided(self.model, "it does not follow for every value of the letters that no model declares")

    def _redefines(self, step: ChainStep) -> bool:
        """A letter that is equated to another plain formula takes that meaning from here on."""
        is_letter = isinstance(step.left.as_base_exp()[0], Named) and not is_named_function(step.left)
        name = step.statement.sides[0]
        if step.place or step.sign != "=" or not (is_letter and name) or has_named_quantity(step.right):
            return False
        return self.parsed.define(name, step.right, redefine=True)

    def _check_matrices(self, step: ChainStep) -> Verdict:
        verdict = relations.check_matrices(self.assumed, step)
        if verdict.status is not Status.REFUTED:
            return verdict
        if step.right.is_Matrix and step.right.is_zero_matrix and parameters_in(self.model, step.left):
            return step.undecided(self.model, "it is a system of equations to solve, so it is taken as given")
        if step.left.has(Partial) and not step.left.has(Maximiser) and _AT_AN_ESTIMATE.search(self.prose):
            return step.undecided(self.model, "the derivatives may be taken at the estimate, or on average")
        return verdict

    def _worked_out(self, step: ChainStep) -> Verdict:
        verdict = self._check_alone(step, self.assumed)
        if verdict.status is Status.REFUTED and not step.right.is_Integer and relations.rounds_to(self.assumed, step):
            return step.undecided(self.model, "it holds only as rounded, which \\approx would say")
        return unless_conditional(self.assumed, verdict)

    def _check_alone(self, step: ChainStep, assumed: Assumptions) -> Verdict:
        """As an assertion, and not as a row of an equation that is being solved."""
        if self.antiderivative is not None and step.sign == "=":
            return check_antiderivative(assumed, step, self.antiderivative)
        if self.antiderivative is not None or (step.sign == "→" and self._names_another_limit()):
            return step.undecided(self.model, f"symlik cannot confirm this use of {step.sign}")
        if step.sign in INEQUALITIES:
            return relations.check_inequality(assumed, step.relation)
        if step.sign == "=":
            return relations.check_equal(assumed, step.left, step.right)
        return relations.check_approximate(assumed, step)

    def _names_another_limit(self) -> bool:
        """Whether a remark or a label holds an arrow other than that of `n → ∞`."""
        growing = rf"(?<![\w/]){re.escape(str(self.model.n))}\s*{_ARROW}\s*\+?\s*(?:\\infty|∞|oo|inf)"
        arrows = len(re.findall(_ARROW, re.sub(growing, "", self.parsed.text)))
        return arrows > sum(sign.text == "→" for statement in self.statements for sign in statement.signs)

    def _check_solving_step(self, step: ChainStep, old: Equation) -> Verdict:
        new, rewritten = Equation(step.left, step.right, old.unknown), None
        if step.place:
            # After the first sign of a row, the next most likely only rewrites one side.
            rewritten = relations.check_equal(
                self.assumed, *(remove_hats(self.model, side) for side in (step.left, step.right))
            )
            if rewritten:
                return replace(rewritten, reading=step.relation)
        verdict = check_same_roots(self.assumed, new, old)
        if not verdict and step.place and step.head is not None:
            verdict = check_same_roots(self.assumed, new := replace(new, left=step.head), old)
        # Unless an arrow ties it to the row before, the row may start something else that is true.
        if not verdict and not (step.after_arrow and step.alone and not step.named):
            fresh = self._check_equality(step)
            if fresh or old.unknown not in parameters_in(self.model, new.gap):
                return fresh
        self.equation = new
        return rewritten if rewritten is not None and verdict.status is Status.REFUTED else verdict

    def _check_equality(self, step: ChainStep) -> Verdict:
        head = [step.head] if isinstance(step.head, Expr) else []
        solvable = could_be_solved(self.model, step.left, step.right, *head)
        if solvable and 0 in (step.left, step.right):
            return self._check_set_to_zero(step)
        identity = relations.check_equal(self.assumed, step.left, step.right)
        if not identity and (unknown := self._solved_for(step)) is not None:
            self.equation = Equation(step.left, step.right, unknown)
            return step.undecided(self.model, "it is an equation to solve, so it is taken as given")
        may_be_equation = step.leads_to_arrow or (not identity and (step.has_next_statement or self.in_document))
        is_solution = self.in_document and context_dependent.gives_a_solution(self.model, step)
        if not (solvable and (step.alone or is_solution) and may_be_equation):
            return self._in_context(step, identity)
        as_equation, equation = check_likelihood_equation(self.assumed, step.left, step.right, self._goal())
        if as_equation:
            self.equation = equation
            doubtful = not step.has_next_statement and context_dependent.reads_as_identity(self.model, step)
            if doubtful and not identity and is_meant_as_identity(self.assumed, step, self.prose):
                self.equation = None
                return self._in_context(step, identity)
            return identity or (step.undecided(self.model, _ONLY_AS_EQUATION) if doubtful else as_equation)
        if not identity and step.leads_to_arrow and not step.named:
            self.equation = equation
            return step.undecided(self.model, _TAKEN_AS_GIVEN)
        return self._in_context(step, identity)

    def _solved_for(self, step: ChainStep) -> Symbol | None:
        """The parameter that an arrow leads to from an equation about a moment, as in the method of moments."""
        about_a_moment = any(side.has(Moment, Info) for side in (step.head, step.left, step.right) if side is not None)
        if not (about_a_moment and step.leads_to_arrow and step.place == len(step.statement.signs) - 1):
            return None
        goal = self._goal()
        named = (
            []
            if goal is None or remove_hats(self.model, goal).has(*NAMED_QUANTITIES)
            else parameters_in(self.model, goal)
        )
        if not named and step.following and step.following.arrow == "⇔":
            named = list(self.model.params)
        return next(iter(named), None)

    def _check_set_to_zero(self, step: ChainStep) -> Verdict:
        """`... = 0` starts an equation to solve, unless it is the last row of a chain of equalities."""
        as_equation, equation = check_likelihood_equation(self.assumed, step.left, step.right, self._goal())
        ends_chain = bool(step.place) and not step.has_next_statement
        own_row = "\\\\" in self.parsed.text[step.statement.signs[step.place - 1].start : step.position]
        if as_equation and (self.in_document or not (ends_chain and own_row)):
            self.equation = equation
            return as_equation
        if identity := relations.check_equal(self.assumed, step.left, step.right):
            return identity
        if ends_chain:
            return step.undecided(self.model, _ONLY_AS_EQUATION) if as_equation else self._in_context(step, identity)
        self.equation = equation
        is_a_case = step.leads_to_arrow and step.left in self.model.params
        if (self.in_document or is_a_case) and as_equation.counterexample and not step.named:
            return step.undecided(self.model, _TAKEN_AS_GIVEN)
        return as_equation

    def _goal(self) -> Expr | None:
        """The left side of the last equation."""
        side = self._read(self.statements[-1].sides[0]) if len(self.statements) > 1 else None
        return side if is_one_formula(side) else None

    def _check_inequality(self, step: ChainStep) -> Verdict | None:
        statement, following = step.statement, step.following
        compound = _is_compound(statement)
        if compound and step.place:
            self.inequality += (step.relation,)
        else:
            self.antecedent, self.inequality = self.inequality, (step.relation,)
        if self.antecedent and statement.arrow and (compound or not step.place):
            # Each part of `a < b < c` follows by itself, but only the whole is equivalent.
            whole = not compound or step.place == len(statement.signs) - 1
            return relations.check_implication(
                self.assumed, self.antecedent, statement.arrow if whole else "⇒", self.inequality
            )
        if compound and following and following.arrow and any(sign.text in INEQUALITIES for sign in following.signs):
            is_a_bound = step.head is not None and step.head.has(Moment) and following.arrow != "⇔"
            if not is_a_bound:
                return None
        elif compound and step.leads_to_arrow and not step.named:
            self.premise = self.inequality
            return None
        if step.following and step.leads_to_arrow and step.alone:
            if any(sign.text in INEQUALITIES for sign in step.following.signs):
                return None
            if not step.named:
                self.premise = (step.relation,)
                return None
        return self._in_context(step, relations.check_inequality(self.assumed, step.relation))

    def _in_context(self, step: ChainStep, verdict: Verdict) -> Verdict:
        verdict = unless_conditional(self.assumed, verdict)
        if verdict.status is Status.REFUTED and step.sign == "=":
            if self.special_case and relations.check_equal(
                self.assumed.with_equations(*self.special_case), step.left, step.right
            ):
                return step.undecided(self.model, "it holds only where the equation before it does")
            if self.parsed.vocabulary.posterior and context_dependent.may_average_over_the_prior(self.model, step):
                return step.undecided(self.model, "it may be a moment with the parameters drawn from the prior")
        if self.in_document and verdict.status is Status.REFUTED:
            if step.sign == "=" and step.left in self.model.params and _AT_THE_MAXIMUM.search(self.prose):
                return relations.check_equal(self.assumed, mle_of(step.left), step.right) or step.undecided(
                    self.model, "it is not the MLE, but may be where something else is largest"
                )
            return context_dependent.allow_for_context(self.parsed, self.assumed, step, verdict)
        return verdict


def announces_a_definition(prose: str) -> bool:
    return bool(_DEFINING.search(_SENTENCE_END.split(prose.strip())[-1]))


def _needs_brackets(reading: Reading, usual: Reading) -> bool:
    return any(each.kind == "brackets" and option != usual.offered[each][0] for each, option in reading.taken.items())


def _start_of_laws(statement: Statement, place: int) -> int | None:
    """In `T ~ N(a, b) = N(c, d)`, the second law is T's too."""
    signs = [sign.text for sign in statement.signs[: place + 1]]
    start = signs.index("~") if "~" in signs[:-1] else None
    return start if start is not None and set(signs[start:]) <= {"~", "="} else None


def _names_the_limit(statement: Statement, place: int) -> bool:
    """Whether this arrow leads to `Z ~ N(0, 1)` or its like."""
    return [sign.text for sign in statement.signs[place : place + 2]] == ["→", "~"] and len(
        statement.sides[place + 1]
    ) == 1


def _names_its_factors(statement: Statement, place: int) -> bool:
    """Whether a chain ends by calling its factors g(T, θ) and h(x)."""
    depths = accumulate(token.nesting for token in statement.sides[-1])
    outside = "".join(token.text for token, depth in zip(statement.sides[-1], depths, strict=True) if not depth)
    return place == len(statement.signs) - 1 and bool(re.fullmatch(r"(?:[ghkuv](?:_\})?\)\*?){2}", outside))


def _are_scalars(step: ChainStep) -> bool:
    return not (step.left.is_Matrix or step.right.is_Matrix)


def _head(sides: list[Any]) -> Expr | None:
    return None if isinstance(sides[0], ReadError) or sides[0].is_Matrix else sides[0]


def _has_stray_bracket(tokens: list[Token]) -> bool:
    return sum(token.kind == "OPEN" for token in tokens) != sum(token.kind == "CLOSE" for token in tokens)


def _is_compound(statement: Statement) -> bool:
    """Whether it is of the form `a < b < c`."""
    return len(statement.signs) > 1 and all(sign.text in INEQUALITIES for sign in statement.signs)


def _are_likelihood_equations(statement: Statement, sides: list[Any]) -> bool:
    """`dl/da = dl/db = 0` sets each derivative to 0, and does not say that the two are one formula."""
    if len(sides) < 3 or sides[-1] != 0 or any(sign.text != "=" for sign in statement.signs):
        return False
    derivatives = [side for side in sides[:-1] if isinstance(side, Partial) and len(side.args) == 2]
    return len({derivative.args[1] for derivative in derivatives}) == len(sides) - 1
