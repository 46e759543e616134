"""Check a document's display in matrices. It is refuted only if no reading that the prose leaves open makes it true."""

from __future__ import annotations

import re
from contextlib import suppress
from copy import copy
from dataclasses import replace
from itertools import chain, islice
from typing import Literal

from sympy import Expr, Tuple, log

from symlik.checking.kernels import has_constant
from symlik.checking.matrices.closed_forms import with_closed_forms
from symlik.checking.matrices.compare import MISFIT, compare_up_to_constant, fitted_together
from symlik.checking.matrices.context import DEFINING, NO_LETTERS, PassageStepChecker, has_no_value
from symlik.checking.matrices.data import assumed_at, is_numeric
from symlik.checking.matrices.equations import without_hats
from symlik.checking.matrices.free_letters import free_letters
from symlik.checking.matrices.laws import WRONG_DEGREES, WRONG_LAWS
from symlik.checking.matrices.mistakes import has_plain_slip
from symlik.checking.matrices.special import INTERCEPT, solved_forms, special_forms
from symlik.checking.matrices.statements import spelling_of, terminals_of
from symlik.checking.matrices.steps import Found, MatrixStepChecker, StepSides
from symlik.checking.named_quantities import has_named_quantity
from symlik.checking.verdict import Status, Verdict, undecided
from symlik.errors import DataError
from symlik.proof.distribution_functions import QuantileFunction
from symlik.proof.matrices import Eye, MatrixLetter, Stacked, has_matrices, is_column, is_matrix, shape_of, transpose
from symlik.proof.nodes import (
    Density,
    Estimate,
    Info,
    Lik,
    LogLik,
    Maximiser,
    Mean,
    Moment,
    Named,
    Partial,
    evaluated_at,
    expand_names,
    mle_of,
    symbols_in,
)
from symlik.reader import ReadError
from symlik.reader.matrices.calls import Optimum
from symlik.reader.matrices.shapes import Blocks, ShapeError, Shapes
from symlik.reader.matrices.text import Name
from symlik.reader.matrices.tokens import with_one_transpose
from symlik.reader.statements import Statement
from symlik.reader.tokens import Token

_MOMENT = re.compile(r"\b([EV]) [(\[]")
_NOT_SYMMETRIC = re.compile(
    r"(?i)(?:not(?: \w+){0,3}|non-?|a) ?symmetric(?<!a symmetric)|(?:arbitrary|general|any) (?:square )?matri"
    r"|対称とは限ら"
)
_SPECIAL_MATRIX = re.compile(
    r"(?i)ortho|idempotent|diagonal|eigen|unitary|projection|triangular|singular value|\bSVD|\bQR\b|commut"
    r"|cholesky|permutation|rotation|skew|stochastic|unit (?:vector|norm|length)|square root|直交|固有|対角|冪等"
)
_SQUARE_KINDS = {"idempotent", "projection", "冪等"}
_SPECIAL_DATA = re.compile(
    r"(?i)orthonormal|orthogonal (?:design|col)|cent(?:e?red|e?ring)|standardi[sz]|中心化|標準化"
)
_CONDITIONAL = re.compile(
    r"(?i)\b(?:if|iff|when|whenever|unless|suppos\w+|assum\w+|satisf\w+|such that|condition\w*|requir\w+|solv\w+|want"
    r"|not|wrong|incorrect|false|mistake|approx\w*|asymptot\w*|constraints?|subject to|null|hypothesis)\b"
    r"|ならば|とき|満たす"
)
DROPS_CONSTANTS = re.compile(r"(?i)constant|\b(?:drop|ignor|omit|discard|neglect)|not depend|independent of|定数")
_PLUGS_IN = re.compile(r"(?i)\b(?:substitut|plug|insert)\w*(?: \w+){0,4} (?:estimat|MLE)|代入")
_LIKELIHOOD = re.compile(r"(?i)likelihood|\bm\.?l\.?e|\bML\b|尤度|最尤")
_LEAST_SQUARES = re.compile(r"(?i)least[- ]squares?|\bOLS\b|normal equation|最小[二2]乗|正規方程式")
_ANOTHER_ESTIMATOR = re.compile(
    r"(?i)ridge|lasso|penal|regulari|bayes|posterior|\bMAP\b|instrument"
    r"|restrict|constrain|omitted|partition|shrink|misspecif|leave-one|リッジ|正則化|事後"
)
_GENERALISED = re.compile(r"(?i)weighted|generali[sz]ed least|\b[GW]LS\b|重み付き|一般化最小")
_ORDINARY = re.compile(r"(?i)ordinary|\bOLS\b|(?<!weighted )(?<!ed )least[- ]squares")
_LOSS = re.compile(r"(?i)negative|minus|average|\bloss|\bcost|objective|entropy|penal|\bNLL|損失|負の")
_NOT_EXACT = re.compile(r"(?i)approx|asymptot|large|estimat\w+ (?:by|of the (?:co)?var)|null|hypothes|近似")
_OPERATORS = frozenset(["lambda", "pi", "sigma", "e", "E", "bbE", "bbV", "N", "n", "d", "p", "ell", "L", "calL"])
"""With the letters that are numbers whatever the text."""
_MOST_TRANSPOSES = 40
_OF_THE_MODEL = (Lik, LogLik, Density, Moment, Info)


class DisplayChecker(PassageStepChecker):
    def _at_the_data(self, step: StepSides) -> Verdict | None:
        """A step that gives numbers is about the example's data. Rounded numbers are never refuted."""
        if not (self.context.data and step.sign == "=" and (is_numeric(step.right) or step.right.is_number)):
            return None
        with suppress(DataError):
            checker = copy(self)
            checker.assumed = assumed_at(self.model, self.context.data)
            found = checker.check_equal(step.left, step.right)
            used = symbols_in(with_closed_forms(self.model, step.left).expr) - {self.model.n, *self.model.dimensions}
            is_exact = not any("." in token.text for token in step.statement.sides[step.place + 1])
            if found or (
                is_exact and found.counterexample and used <= dict(checker.assumed.fixed).keys() and step.right != 0
            ):
                return found
        return self.undecided(step, "it seems to be about particular values") if step.right != 0 else None

    def _may_mean_another_estimator(self, statistic: object) -> bool:
        """A hat on a variance often marks the unbiased estimator."""
        hats = statistic.atoms(Maximiser) - self.context.confirmed if isinstance(statistic, Expr) else set()
        return any(not is_column(hat) or self._has_another_estimator() for hat in hats)

    def check_moment(self, claim: Expr, truth: Expr) -> Verdict:
        verdict = super().check_moment(claim, truth)
        forms = solved_forms(self.model, [claim, truth], self._supposed(None))
        return verdict or next(
            filter(None, (super(DisplayChecker, self).check_moment(*each) for each in forms)), verdict
        )

    def law_verdict(self, verdict: Verdict, subject: list[Token]) -> Verdict:
        if verdict.status is not Status.REFUTED or has_plain_slip(verdict):
            return verdict
        context, reading = self.context, verdict.reading
        lead, text, tokens = context.lead, self.text, self.parsed.terminals
        has_free_letters = reading is not None and bool(free_letters(self.model, reading))
        if verdict.reason == WRONG_DEGREES:
            # They are the same under any hypothesis, and at any value of the constants.
            lead, text = re.sub(r"(?i)null|hypothes", "", lead), re.sub(r"\\(?:overset|stackrel)\s*\{H", "", text)
            supposed = {token.text for token in terminals_of(context.hypothesis)}
            tokens, has_free_letters = [token for token in tokens if token.text not in supposed], False
        is_marked = _NOT_EXACT.search(lead) or re.search(r"\\(?:overset|stackrel|dot)", text)
        is_open = context.doubt or is_marked or has_free_letters or self._is_constrained(tokens)
        statistics = [values[0] for values in self.readable(subject)]
        is_open = is_open or (not context.is_under_null and self._is_constrained([], *statistics))
        # An intercept may or may not count among the stated covariates.
        is_open = is_open or (
            INTERCEPT in context.facts and bool(self.model.covariates) and verdict.reason in WRONG_LAWS
        )
        if is_open or verdict.counterexample is None or self._may_mean_another_estimator(reading):
            return undecided(self.model, "it is not the exact law under the model that symlik took")
        return verdict

    def unread(
        self, errors: list[ReadError], statement: Statement, place: int, written: list[list[Token]], name: Name | None
    ) -> Found:
        if (mended := self._with_one_transpose(statement, place, written, errors[0].problem)) is not None:
            return mended
        has_gradient = any(token.text == "nabla" for side in written[place : place + 2] for token in side[1:])
        is_misfit = all(isinstance(error, ShapeError) for error in errors) and not has_gradient
        if is_misfit and self._shapes_are_settled(
            errors[0].problem, written[place : place + 2], all(getattr(e, "is_between_declared", False) for e in errors)
        ):
            if place and any(isinstance(values, ShapeError) for values in self.readings(written[place])):
                return errors[0]
            return super().unread(errors, statement, place, written, name)
        if name and not name.mark and not self.vocabulary.is_declared(*name.key):
            return self.define(name, statement) or errors[0]
        if len(statement.signs) == 1:
            self._constrain(statement)
        return errors[0]

    def _with_one_transpose(
        self, statement: Statement, place: int, written: list[list[Token]], problem: str
    ) -> Verdict | None:
        """Shapes that clash are a slip, whatever the text has declared, if one transpose makes the step true."""
        sides, context = written[place : place + 2], self.context
        if statement.signs[place].text != "=" or not all(sides) or "×" not in problem:
            return None
        shown = context.fitted | context.transposed
        # A gradient is a row to some authors.
        plain = [k for k in (1, 0) if {"nabla", "partial"}.isdisjoint(token.text for token in sides[k])]
        for which in (k for k in plain if k or (statement.sides[0] and not place)):
            for token, side in islice(with_one_transpose(sides[which]), _MOST_TRANSPOSES):
                # A vector may be a row, if the text never transposes it.
                if token.kind == "NAME" and token.text not in (
                    shown if token.text[0].isupper() else context.transposed
                ):
                    continue
                for values in MatrixStepChecker.readings(self, *([sides[0], side] if which else [side, sides[1]])):
                    if not isinstance(values, ReadError) and self._holds(statement, place, values):
                        where = f"on {token.text}" if token.kind == "NAME" else "on a bracket"
                        slip = f"a transpose is missing or stray {where}"
                        return Verdict(Status.REFUTED, self.model, reason=f"{MISFIT}: {problem}", slip=slip)
        return None

    def _holds(self, statement: Statement, place: int, values: list[Expr]) -> bool:
        """As an identity, or as the next row of an equation."""
        with suppress(ShapeError):
            left, right = fitted_together(self.model, *values)
            step = StepSides(left, right, statement, place, None, False)
            return not step.sides.has(Optimum) and bool(
                self.check_equal(left, right) or (not step.sides.has(Partial) and self._check_as_equation(step))
            )
        return False

    def _shapes_are_settled(self, problem: str, sides: list[list[Token]], is_declared: bool = False) -> bool:
        vocabulary = self.vocabulary
        names = {token.text for side in sides for token in side if token.kind == "NAME"} - NO_LETTERS
        is_known = is_declared or all(
            vocabulary.find(name) is not None or name in (*vocabulary.free_sizes, *_OPERATORS) for name in names
        )
        is_open = (
            "any" in problem
            or any(re.search(r"(?:beta|mu|theta|w|Sigma) _ [1-9]", spelling_of(side)) for side in sides)
            or any(vocabulary.find(name) is not None for side in sides for name in _MOMENT.findall(spelling_of(side)))
            or "scalar" in problem
            # A letter that has been one observation's number may now be some vector.
            or any(isinstance(value := vocabulary.find(name), Named) and self.model.varies(value) for name in names)
            or (not is_declared and not names.isdisjoint(self.context.constrained))
        )
        names &= {
            name for name in names if (value := vocabulary.find(name)) is None or has_matrices(value)
        } - _OPERATORS
        declared = {name for name in names if vocabulary.find(name) is not None}
        covariates = {name for name in declared if vocabulary.find(name) in self.model.covariates}
        is_shown = (covariates or declared) <= self.context.fitted
        return (self.context.has_stated_shapes or is_shown) and is_known and not is_open

    def reject(self, step: StepSides, verdict: Verdict, has_every_reading: bool) -> Found:
        if step.sign == "=" and any(
            self._take_data(*v) for v in self.readable(*step.statement.sides[:2]) if not step.place
        ):
            return None
        if verdict.reason.startswith(MISFIT) and 1 not in (shape_of(step.left) or (1,) if step.is_derivative else ()):
            problem, written = verdict.reason.removeprefix(f"{MISFIT}: "), step.statement.sides
            is_turned = shape_of(step.left) == shape_of(transpose(step.right))
            if (
                not is_turned
                and (mended := self._with_one_transpose(step.statement, step.place, written, problem)) is not None
            ):
                return mended
        if (at_the_data := self._at_the_data(step)) is not None:
            return at_the_data
        if (other := self._under_another_convention(step)) is not None:
            return self.accept(step, other) if other else other
        if step.sign == "=" and step.name and (renamed := self._as_new_meaning(step, step.name, verdict)) is not False:
            return renamed
        last = self.parsed.name(step.statement.sides[-1])
        if step.sign == "=" and 0 < step.place == len(step.statement.signs) - 1 and last and not last.mark:
            is_free = self.vocabulary.find(*last.key) is None and last.letter not in ("I", "O")
            if is_free and not symbols_in(step.right) <= symbols_in(step.left) and not has_named_quantity(step.left):
                return None if self.parsed.define(step.statement.sides[-1], step.left) else self._excused(step, verdict)
        found = self._excused(step, verdict) if has_every_reading else self.undecided(step, "it has too many readings")
        if step.name and isinstance(step.left, Estimate) and step.sign == "=" and not step.right.has(step.left):
            # The text goes on with its own formula, and one slip is reported once.
            self.context.constrained.add(step.name.label)
        return found

    def _excused(self, step: StepSides, verdict: Verdict) -> Verdict:
        excuse = self._excuse(step, verdict) if verdict.status is Status.REFUTED else ""
        if excuse and has_plain_slip(verdict):
            return verdict
        if excuse and step.alone and step.sign == "=" and not has_named_quantity(step.sides):
            self._constrain(step.statement)
            lead, is_constraint = self.context.lead, step.right == 0 or isinstance(step.right, Eye)
            if is_constraint or _CONDITIONAL.search(lead) or DEFINING.search(lead):
                self._suppose_equation(step.statement)
        elif excuse and step.sign == "=":
            # A letter that appears from nowhere in a chain has a meaning that the reader is expected to know.
            names = [{s.name for s in free_letters(self.model, side) if is_matrix(s)} for side in step.sides]
            self.context.constrained |= names[0] ^ names[1]
        return self.undecided(step, excuse) if excuse else verdict

    def _under_another_convention(self, step: StepSides) -> Verdict | None:
        """A derivative as a row, symmetric letters, dropped constants, or hats that only name the variables."""
        context, left, right = self.context, step.left, step.right
        if step.sides.has(Optimum, Blocks):
            return None
        if step.sign == "∝" or has_constant(step.sides):
            letters = [*self.model.params, *(s for s in free_letters(self.model, left) if is_matrix(s))]
            return next(
                filter(None, (self.check_up_to_constant(step, [s]) for s in letters if s in symbols_in(left))), None
            )
        if step.sign != "=":
            return None
        is_vector = 1 in (shape_of(left) or ())
        if step.is_derivative and is_vector and (flipped := self.check_equal(left, transpose(right))):
            return flipped
        unhatted = [without_hats(self.model, side) for side in step.sides]
        if step.sides.has(Estimate) and step.is_derivative and (found := self.check_equal(*unhatted)):
            return found
        for letter, value in reversed(context.cases.items()):
            if found := self.check_equal(*(evaluated_at(side, {letter: value}) for side in step.sides)):
                return replace(found, reason=f"in the case that the text gives for {letter.name}")
        absent = [p for p in self.model.params if p in symbols_in(left) - symbols_in(right)]
        is_profiled = step.is_derivative or (right.has(Estimate) and _PLUGS_IN.search(context.passage))
        if absent and is_profiled and len(absent) < len(self.model.params):
            found = self.check_equal(evaluated_at(left, {p: mle_of(p) for p in absent}), right)
            if found:
                return replace(found, reason="with the other parameters at their estimates")
        nearly: list[Verdict] = []
        solved = solved_forms(self.model, step.sides, self._supposed(step.statement))
        forms = special_forms(self.model, step.sides, context.facts)
        unknowns = {p: mle_of(p) for p in self.model.params if is_matrix(p) and p in symbols_in(left)}
        if unknowns and step.alone and self.model.covariates and not step.sides.has(Estimate, Named, Partial, Moment):
            fitted = [evaluated_at(side, unknowns) for side in step.sides]
            forms = chain(forms, special_forms(self.model, fitted, context.facts))
        for special in chain(forms, solved):
            if found := self.check_equal(*special):
                return replace(found, reading=None, reason="for matrices as special as the text says they are")
            nearly += [replace(found, reading=None, expected=None)]
        if step.is_derivative and left.has(Lik) and not left.has(log):
            logarithm = left.replace(Lik, LogLik)
            for sign in (1, -1) if _LOSS.search(context.passage) or "minimi" in context.passage else (1,):
                if found := self.check_equal(sign * logarithm, right):
                    return replace(found, reason=f"if L is {'minus ' * (sign < 0)}the log-likelihood")
        if not _NOT_SYMMETRIC.search(context.passage) and (sides := self._made_symmetric(step)):
            found = self.check_equal(*sides)
            if found or (
                step.is_derivative and is_vector and (found := self.check_equal(sides[0], transpose(sides[1])))
            ):
                changed = {s.name for s in symbols_in(Tuple(*sides)) - symbols_in(step.sides) if is_matrix(s)}
                said = re.search(r"(?i)symmetr|対称", f"{context.lead} {self.text}") or (
                    changed & context.symmetric or re.search(r"(?i)symmetr|definite|対称|正定値", context.passage)
                )
                is_transposed = not changed.isdisjoint(context.transposed)
                if not said and is_transposed:
                    return None
                is_named = changed & context.transposed <= context.symmetric
                return (
                    found
                    if said and is_named
                    else self.undecided(step, "it holds for symmetric matrices, and the text says no such thing")
                )
        by_symmetric = step.is_derivative and any(getattr(s, "symmetric", False) for s in symbols_in(left))
        is_square = is_matrix(left) and shape_of(left) == shape_of(right) == shape_of(transpose(right))
        if by_symmetric and is_square and self.check_equal(*(side + transpose(side) for side in step.sides)):
            return self.undecided(step, "it holds up to the convention for a derivative by a symmetric matrix")
        if DROPS_CONSTANTS.search(context.lead) and not is_matrix(left) and not left.has(Partial, Moment):
            letters = [p for p in self.model.params if p in symbols_in(left) and p in symbols_in(right)]
            return next(filter(None, (self.check_up_to_constant(step, [p]) for p in letters)), None)
        return next(filter(has_plain_slip, nearly[-2:]), None) if not step.name else None

    def _made_symmetric(self, step: StepSides) -> list[Expr] | None:
        """With every free letter that can be square taken as symmetric, but for one that a derivative is by."""
        try:
            sides = fitted_together(self.model, step.left, step.right, same_shape=False)
        except ShapeError:
            return None
        shapes, variables = Shapes(self.model), {s for part in Tuple(*sides).atoms(Partial) for s in part.args[1:]}
        letters = [s for s in free_letters(self.model, *sides) if isinstance(s, MatrixLetter) and not s.symmetric]
        square = [s for s in letters if s.shape[0] == s.shape[1] and not re.search(r"_(\w)(?!\1)\w$", s.name)]
        chosen = [s for s in square if s not in variables] or square
        changes = {s: MatrixLetter(s.name, *s.shape, True) for s in chosen}
        return [shapes.finished(side.xreplace(changes)) for side in sides] if changes else None

    def _as_new_meaning(self, step: StepSides, name: Name, verdict: Verdict) -> Found | Literal[False]:
        """What to say if a false `name = formula` may rather define the name anew. False if it is a claim."""
        context, left, right, model = self.context, step.left, step.right, self.model
        if self.vocabulary.is_declared(*name.key):
            is_update = step.statement.signs[0].text == ":=" or (left in model.params and left in symbols_in(right))
            return None if is_update else False
        if verdict.reason == "the solutions differ" or (
            verdict.reason.startswith(MISFIT) and name.mark and left.has(*model.random)
        ):
            return False
        is_other = isinstance(left, Lik | LogLik) or DEFINING.search(context.lead) or free_letters(model, right)
        if not is_other and has_plain_slip(verdict):
            return False
        if name.arguments and isinstance(left, Partial) and not is_matrix(right) and is_matrix(left):
            return self.define(name, step.statement)
        if isinstance(left, Lik | LogLik | Density):
            return self._as_own_objective(step, name, verdict)
        if isinstance(left, Estimate) and name.sub in ("ml", "mle") and free_letters(model, right):
            return self.undecided(step, "the text does not say what its letters are")
        if isinstance(left, Estimate) and (has_no_value(left) or left.has(Maximiser)):
            return False if left.has(Maximiser) and self._must_be_the_mle(step) else self.define(name, step.statement)
        if not isinstance(left.as_base_exp()[0], Named) and name.key not in self.vocabulary.defined:
            return None if symbols_in(left) <= symbols_in(right) and free_letters(model, left) else False
        is_same = self._letters(left) == self._letters(right) and name.letter in context.fresh
        if is_same and not DEFINING.search(context.lead) and not self._differs_by_a_constant(left, right):
            return False
        found = self.define(name, step.statement)
        is_same |= isinstance(left, Estimate) and self._letters(left) == self._letters(right)
        return found or (self.undecided(step, "it gives the name a new meaning") if is_same else None)

    def _as_own_objective(self, step: StepSides, name: Name, verdict: Verdict) -> Found | Literal[False]:
        """L may be the logarithm, a multiple of it, its kernel, or a loss."""
        context, model = self.context, self.model
        if (isinstance(step.left, Density) and not context.doubt) or step.left.has(Estimate):
            return False
        is_log = name.letter in ("L", "calL") and not re.search(r"\\(?:log|ln)\s*\\?\w*\{?L", self.text)
        as_log = self.check_equal(LogLik(*model.params), step.right) if is_log else None
        words = context.lead if _LIKELIHOOD.search(context.lead) or is_log else context.passage
        is_called_so = _LIKELIHOOD.search(words) and not _LOSS.search(words)
        is_in_doubt = context.doubt and not has_plain_slip(verdict)
        if as_log or not (is_called_so and not is_in_doubt and not free_letters(model, step.right)):
            found = self.define(name, step.statement)
            return as_log or found
        if is_log and re.search(r"(?i)log[- ]?lik|対数", context.lead) and as_log is not None:
            return self._excused(step, as_log)
        return False

    def _has_another_estimator(self) -> bool:
        """Whether the passage speaks of one that is not this model's MLE."""
        least_squares = _GENERALISED if self.context.is_least_squares else _ORDINARY
        return any(words.search(self.context.passage) for words in (_ANOTHER_ESTIMATOR, least_squares))

    def _must_be_the_mle(self, step: StepSides) -> bool:
        context = self.context
        if free_letters(self.model, step.right) or self._has_another_estimator() or step.right.has(Optimum):
            return False
        if is_matrix(step.left) and context.is_least_squares:
            is_named = _LEAST_SQUARES.search(context.passage) or _LIKELIHOOD.search(context.passage)
            is_plain = (
                step.name and (step.name.mark, step.name.sub) == ("hat", "") and not DEFINING.search(context.lead)
            )
            return bool(is_named or (is_plain and not context.doubt))
        is_called_so = _LIKELIHOOD.search(context.lead) or (step.name and step.name.sub in ("ml", "mle"))
        is_called_so = is_called_so or (is_column(step.left) and _GENERALISED.search(context.lead))
        is_unbiased = re.search(r"(?i)bias|sample (?:co)?variance|instead|不偏", context.lead)
        return bool(is_called_so and not is_unbiased and not context.doubt)

    def _differs_by_a_constant(self, left: Expr, right: Expr) -> bool:
        """An objective is often halved, averaged or stripped of a constant without a new name."""
        letters = [s for s in (*self.model.params, *free_letters(self.model, left)) if s in symbols_in(left)]
        if is_matrix(left) or is_matrix(right):
            return False
        return bool(compare_up_to_constant(self.assumed, right, left, letters, factor=True))

    def _letters(self, formula: Expr) -> set[str]:
        """Those that its value may depend on, other than sizes."""
        model = self.model
        used = symbols_in(with_closed_forms(model, formula).expr)
        sizes = {size for s in used if isinstance(s, MatrixLetter) for size in s.shape}
        ignored = {model.n, model.index, *model.dimensions, *sizes}
        return {s.name for s in used - ignored if s in model.domains or s in free_letters(model, s)}

    def _excuse(self, step: StepSides, verdict: Verdict) -> str:
        """Why a step that is false for some values may still be right where it stands."""
        context, model, left, right = self.context, self.model, step.left, step.right
        free, sides = free_letters(model, left, right), step.statement.sides[step.place : step.place + 2]
        if verdict.reason.startswith(MISFIT):
            is_transposed = shape_of(left) == shape_of(transpose(right))
            return (
                ""
                if self._shapes_are_settled(verdict.reason, sides) and not is_transposed and not step.name
                else verdict.reason
            )
        if step.sign != "=":
            return "it does not always hold, and may be a condition"
        own = {token.text for side in sides for token in side if token.kind == "NAME"} - {"T", "top"}
        remarks = (each for each in self.remarks if any(token.text in own for side in each.sides for token in side))
        is_qualified = any(each.signs and self.parsed.name(each.sides[0]) is None for each in remarks)
        written = [token for side in sides for token in side] if all(sides) else self.parsed.terminals
        is_qualified |= bool(context.cases)
        if is_qualified or self._is_constrained(written, left, right):
            return "it does not always hold, and the text says more of its letters than symlik reads"
        if any(re.fullmatch(rf"{p.name}_[1-9]\d?", s.name) for p in model.params for s in free):
            return "it does not always hold, but a numbered letter may be an entry or a block"
        if context.doubt and step.sides.has(*_OF_THE_MODEL):
            return context.doubt
        if step.sides.has(QuantileFunction) and not self._settles_its_points(step):
            return "it is not exact as symlik reads it, but may rest on a hypothesis, a limit or another table"
        kinds = {word.lower() for word in _SPECIAL_MATRIX.findall(f"{context.passage} {context.lead} {self.text}")}
        matrices = [s for s in free if isinstance(s, MatrixLetter)]
        if matrices and (kinds - _SQUARE_KINDS or (kinds and any(s.shape[0] == s.shape[1] for s in matrices))):
            return "it does not hold for every matrix, but the text speaks of special ones"
        has_ones = any(
            isinstance(part, Mean) or part.body == 1 for part in expand_names(step.sides).atoms(Mean, Stacked)
        )
        if model.covariates and (has_ones or _SPECIAL_DATA.search(context.passage)):
            return "it does not hold for every design, but this one may have an intercept or be centred"
        if step.sides.has(Maximiser) and self._has_another_estimator() and not step.name:
            return "it is false for the MLE, but the hat may mark the text's other estimator"
        if left.has(Moment) and re.search(r"(?i)prior|posterior|事[前後]", context.passage):
            return "it is false under the sampling model, but the parameters may be random here"
        if left.has(Moment, Info) and (_NOT_EXACT.search(context.lead) or any(not _is_a_constant(s) for s in free)):
            return "it is false with these letters fixed, but the text may mean an estimate, or more that is random"
        if left.has(Moment, Info) and not symbols_in(right).isdisjoint(model.random):
            return "it is false as a moment, but may be meant as its estimate"
        if verdict.reason == "the solutions differ" or self._is_written_as_identity(step):
            return ""
        return "it does not always hold, and may be a condition or an equation to solve"

    def _settles_its_points(self, step: StepSides) -> bool:
        """Whether a probability is a pivot's, at points of any dimension whose tail the text has named."""
        model, context = self.model, self.context
        return (
            symbols_in(with_closed_forms(model, step.sides).expr).isdisjoint(model.params)
            and not (any(map(self._may_mean_another_estimator, step.sides)) or INTERCEPT in context.facts)
            and all(
                point.letter in context.upper_points and not symbols_in(point).isdisjoint(model.dimensions)
                for point in step.sides.atoms(QuantileFunction)
            )
        )

    def _is_written_as_identity(self, step: StepSides) -> bool:
        model, left, right = self.model, step.left, step.right
        if 0 in (left, right) or not {s.name for s in free_letters(model, right)} <= {
            s.name for s in free_letters(model, left)
        } | _sizes(left):
            return False
        if step.alone and _CONDITIONAL.search(self.context.lead) and not left.has(Partial):
            return False
        first, second = self._letters(left), self._letters(right)
        if left.has(*_OF_THE_MODEL, Partial) or (isinstance(left, Estimate) and not has_no_value(left)):
            return True
        if step.sides.has(Estimate) and any(map(has_no_value, step.sides.atoms(Estimate))) and first != second:
            return False
        if left.has(Named) and second <= first and not isinstance(right, Eye):
            return bool(second or not is_matrix(left)) and (first - second).isdisjoint(p.name for p in model.params)
        return first == second and (len(first) > 1 or not step.alone)


def _sizes(formula: Expr) -> set[str]:
    return {str(size) for s in symbols_in(formula) if isinstance(s, MatrixLetter) for size in s.shape}


def _is_a_constant(letter: Expr) -> bool:
    """Whether custom makes it fixed, and not another random variable."""
    return re.fullmatch(r"[A-DHMPQRWKLa-djkmnpqrvw]|lambda|alpha|x_\w+", letter.name) is not None
