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

from sympy import Expr, Le

from symlik.checking import context_dependent, document_steps, relations
from symlik.checking.algebra_steps import (
    breaks_the_chain,
    free_letters_in,
)
from symlik.checking.ambiguous_names import disambiguate
from symlik.checking.distribution_claims import check_distribution
from symlik.checking.kernels import compare_proportional
from symlik.checking.limit_laws import check_approximate_law, check_limit_law
from symlik.checking.named_quantities import has_named_quantity
from symlik.checking.numerical_steps import is_numerical, is_one_operand, stated_numbers, substitutions
from symlik.checking.prose import MATCHES_MOMENTS
from symlik.checking.relations import ChainStep
from symlik.checking.side_conditions import unless_conditional
from symlik.checking.single_step import SENTENCE_END, SingleStepChecker, are_scalars
from symlik.checking.stationary_points import check_at_the_root
from symlik.checking.sum_reach import shows_usual_reach
from symlik.checking.verdict import Status, Verdict, undecided_on_error
from symlik.proof.claims import Relation
from symlik.proof.nodes import Moment, Named, Partial, Prob, is_one_formula
from symlik.reader import ReadError
from symlik.reader.ambiguous_readings import Reading
from symlik.reader.calculus_nodes import Argmax
from symlik.reader.errors import UnknownNameError
from symlik.reader.formula_reader import PLUS_OR_MINUS
from symlik.reader.free_letters import is_formula_with_constants
from symlik.reader.named_densities import UNSETTLED
from symlik.reader.statements import Statement
from symlik.reader.tokens import Token
from symlik.reader.vocabulary import FreeLetter

_MOST_AMBIGUITIES = 3
"""With no more than these, every reading is tried."""
_OTHER_ESTIMATOR = "it is not the MLE, but the hat may mark the text's other estimator"
_SOLVES = re.compile(r"(?i)\bsolv|\brearrang|\bdeduc|\bisolat|解くと|解いて")
_PROPOSES = re.compile(r"(?i)\b(?:define|let|consider|propose|use|following estimator)\b(?!.*\b(?:then|so)\b)")
_DEFINING = re.compile(r"(?i)\b(define[sd]?|let|put|write|denote[sd]?)\b(?!.*\b(then|so|be)\b)|定義")
_REDEFINING = re.compile(r"(?i)\b(define|let|take|consider)\b(?!.*\b(then|so|write|us)\b)|定義")


class StepResult(NamedTuple):
    row: int
    position: int
    found: Verdict | ReadError | None
    """None for a definition."""


class StepChecker(SingleStepChecker):
    """Checks one display. If `in_document`, prose may make it hold only in some case, or for some data."""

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
        if verdict is None or verdict or not self.in_document or self.is_proportional or not are_scalars(step):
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
        by_moments = parsed.vocabulary.matches_moments and parsed.vocabulary.has_other_estimator and are_scalars(step)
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
        if not are_scalars(step):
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
        depths = accumulate(token.nesting for token in unread)
        if any(token.kind == "SEPARATOR" and not depth for token, depth in zip(unread, depths, strict=True)):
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


def announces_a_definition(prose: str) -> bool:
    return bool(_DEFINING.search(SENTENCE_END.split(prose.strip())[-1]))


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


def _head(sides: list[Any]) -> Expr | None:
    return None if isinstance(sides[0], ReadError) or sides[0].is_Matrix else sides[0]


def _has_stray_bracket(tokens: list[Token]) -> bool:
    return sum(token.kind == "OPEN" for token in tokens) != sum(token.kind == "CLOSE" for token in tokens)


def _are_likelihood_equations(statement: Statement, sides: list[Any]) -> bool:
    """`dl/da = dl/db = 0` sets each derivative to 0, and does not say that the two are one formula."""
    if len(sides) < 3 or sides[-1] != 0 or any(sign.text != "=" for sign in statement.signs):
        return False
    derivatives = [side for side in sides[:-1] if isinstance(side, Partial) and len(side.args) == 2]
    return len({derivative.args[1] for derivative in derivatives}) == len(sides) - 1
