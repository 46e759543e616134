"""Judge one step under one reading: as an identity, an inequality, or a row of an equation being solved."""

from __future__ import annotations

import re
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

from sympy import Expr, S, Symbol

from symlik.checking import context_dependent, document_steps, relations
from symlik.checking.algebra_steps import (
    check_antiderivative,
    check_in_free_letters,
    evaluates_an_operator,
    free_letters_in,
    is_meant_as_identity,
)
from symlik.checking.assumptions import Assumptions
from symlik.checking.likelihood_equations import (
    Equation,
    check_likelihood_equation,
    check_same_roots,
    could_be_solved,
    parameters_in,
    remove_hats,
)
from symlik.checking.maximisers import check_maximisers
from symlik.checking.named_quantities import NAMED_QUANTITIES, has_named_quantity
from symlik.checking.profile_likelihood import check_in_some_parameters
from symlik.checking.relations import ChainStep
from symlik.checking.side_conditions import INEQUALITIES, attach_side_conditions, unless_conditional
from symlik.checking.verdict import Status, Verdict
from symlik.proof.claims import Relation
from symlik.proof.named_functions import is_named_function
from symlik.proof.nodes import Info, Maximiser, Moment, Named, Partial, is_one_formula, mle_of, outermost
from symlik.reader import ReadError
from symlik.reader.calculus_nodes import Antiderivative, Argmax
from symlik.reader.parsed_text import ParsedText
from symlik.reader.statements import Statement
from symlik.reader.tokens import Token

_TAKEN_AS_GIVEN = "it is not the likelihood equation, so it is taken as given"
_ONLY_AS_EQUATION = "it is not an identity, though it has the solutions of the likelihood equation"
_SIGN = "symlik only equates a maximiser with another, or with one value"
_GOES_ON = re.compile(
    r"(?i)\W*(?:(?:so|and|hence|thus|therefore|then|that|this|which|i\.e|is|we|get|have|find|obtain|gives?|yields?"
    r"|implies|finally|simplify(?:ing)?|equivalently|よって|したがって|ゆえに|すなわち)\W+){0,5}"
)
SENTENCE_END = re.compile(r"[.?!]\s+(?=[A-Z])|\n\s*\n(?=\s*\S)|。(?=.)")
_AT_THE_MAXIMUM = re.compile(r"(?i)\b(?:maximum|maximi[sz]ed|largest)(?: \w+){0,2} at\W*$|最大")
_AT_AN_ESTIMATE = re.compile(r"(?i)\bat (?:the|this|that|\$)|evaluat|expect|average|において|期待値")
_ARROW = r"(?:\\(?:to|(?:x|long)?rightarrow|downarrow|uparrow|searrow|nearrow)(?![a-zA-Z])|[→↓↑]|->)"


class SingleStepChecker:
    def __init__(self, parsed: ParsedText, assumed: Assumptions, in_document: bool = False, prose: str = "") -> None:
        self.prose = SENTENCE_END.split(prose.strip())[-1]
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

    def _read(self, side: list[Token]) -> Any:
        self.parsed.reading.offers_slashes = self.offers_slashes
        try:
            return self.parsed.require_meaningful(self.parsed.formula(side), side)
        except ReadError as error:
            return error
        finally:
            self.parsed.reading.offers_slashes = False

    def _check_step(self, step: ChainStep) -> Verdict | None:
        if isinstance(step.left, Argmax) or isinstance(step.right, Argmax):
            is_plain = step.sign == "=" and are_scalars(step)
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


def are_scalars(step: ChainStep) -> bool:
    return not (step.left.is_Matrix or step.right.is_Matrix)


def _is_compound(statement: Statement) -> bool:
    """Whether it is of the form `a < b < c`."""
    return len(statement.signs) > 1 and all(sign.text in INEQUALITIES for sign in statement.signs)
