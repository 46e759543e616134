"""Learn what a document's displays and running text say of their matrices: definitions, data and constraints."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from sympy import Expr, Symbol, Tuple

from symlik.checking.matrices.closed_forms import with_closed_forms
from symlik.checking.matrices.compare import fitted_together
from symlik.checking.matrices.data import listed_data
from symlik.checking.matrices.equations import MatrixEquation, check_follows, stationary_equation, without_hats
from symlik.checking.matrices.statements import latex_of_statement, spelled_formulas, spelling_of
from symlik.checking.matrices.steps import Found, MatrixStepChecker, Progress, StepSides, normal_arguments
from symlik.checking.named_quantities import has_named_quantity
from symlik.checking.verdict import Verdict
from symlik.proof.matrices import Eye, MatrixLetter, Stacked, has_matrices, is_matrix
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
    expand_names,
    symbols_in,
)
from symlik.reader import ReadError
from symlik.reader.matrices.calls import Optimum
from symlik.reader.matrices.shapes import ShapeError
from symlik.reader.matrices.text import MatrixText, Name
from symlik.reader.matrices.tokens import optimisation_in
from symlik.reader.matrices.vocabulary import MatrixVocabulary
from symlik.reader.statements import Statement
from symlik.reader.tokens import Token

DEFINING = re.compile(
    r"(?i)\b(?:define[sd]?|let|denote[sd]?|redefin\w+|consider|instead|now|new|replac\w+)\b|定義|とおく"
)
_OPTIMISES = re.compile(r"(?i)(?:minimi|maximi)[sz](?:e|es|ing)\b")
_SOLVES = re.compile(r"(?i)minimi[sz]er|maximi[sz]er|solv|solution|to (?:zero|0)|closed[- ]form|vanish|解くと")
NO_LETTERS = frozenset(["T", "top", "I", "i"])
"""The names of a transpose, the identity and the index."""
_MOST_READ_AGAIN = 10
_MOST_EQUATIONS = 4


@dataclass
class PassageContext:
    """What the text around a display says."""

    progress: Progress = field(default_factory=Progress)
    lead: str = ""
    """The words that lead to the display, and those that finish its sentence."""
    passage: str = ""
    """The words since the last heading."""
    doubt: str = ""
    """Why a false claim about the model's law is not refuted."""
    has_stated_shapes: bool = False
    is_least_squares: bool = False
    """Whether the coefficients' MLE is the ordinary least-squares estimate."""
    premises: list[str] = field(default_factory=list)
    """The statements that declare the model, as `spelling_of` spells them."""
    constrained: set[str] = field(default_factory=set)
    """The letters of which the text has said something that symlik could not use."""
    cases: dict[Symbol, Expr] = field(default_factory=dict)
    """The values that the passage has given to the model's letters."""
    data: dict[str, Any] = field(default_factory=dict)
    """Those of the worked example at hand."""
    facts: list[str] = field(default_factory=list)
    """The equations, such as Q'Q = I, that make a matrix special, as `spelling_of` spells them."""
    equations: list[str] = field(default_factory=list)
    """Those that the passage has imposed on its letters, such as P V P' = I, in LaTeX."""
    symmetric: set[str] = field(default_factory=set)
    """The letters in sentences that speak of symmetric matrices."""
    fitted: set[str] = field(default_factory=set)
    """The letters that have stood in a product whose shapes fit."""
    transposed: set[str] = field(default_factory=set)
    """The letters that the passage has transposed."""
    fresh: set[str] = field(default_factory=set)
    """The letters defined since the last heading."""
    hypothesis: str = ""
    """The equation of the passage's latest null hypothesis, in LaTeX."""
    is_under_null: bool = False
    """Whether the words that lead to the display suppose it."""
    upper_points: set[str] = field(default_factory=set)
    """The letters of the tables whose points the text has called upper ones."""
    confirmed: set[Expr] = field(default_factory=set)
    """The MLEs whose formulas the text has given, so that their hats mark no other estimators."""
    definitions: list[str] = field(default_factory=list)
    """In LaTeX, so that they can be read again when the model is revised."""


class PassageStepChecker(MatrixStepChecker):
    """Keeps what each statement says in the passage's context, for the statements after it."""

    def __init__(self, vocabulary: MatrixVocabulary, text: str, context: PassageContext, at: object = None) -> None:
        super().__init__(vocabulary, text, at, context.progress)
        self.context = context

    def is_premise(self, statement: Statement) -> bool:
        """It declares the model, or lists the entries of a vector or a matrix."""
        signs = [sign.text for sign in statement.signs]
        own = (each.text for each in spelled_formulas(self.text) if each.statement.start == statement.start)
        is_listed = signs == ["="] and re.fullmatch(r"[\w_^* ]+", spelling_of(statement.sides[0])) is not None
        is_listed &= (
            re.fullmatch(r"(?:[(\[]|matrix) [^+]*…[^+]*(?:[)\]]|matrix)(?: ')?", spelling_of(statement.sides[-1]))
            is not None
        )
        name = self.parsed.name(statement.sides[0]) if is_listed else None
        is_listed &= (
            name is None or self.vocabulary.find(*name.key) is not None or "… , …" in spelling_of(statement.sides[-1])
        )
        return signs == ["in"] or is_listed or next(own, "") in self.context.premises

    def learn(self, redefine: bool, is_known: bool) -> None:
        """Take the equations of running text as definitions where they can be, and else as constraints.

        With `is_known`, each has been a definition before.
        """
        self.parsed = MatrixText(self.vocabulary, self.text)
        for statement in self.parsed.statements:
            if not (statement.sides[0] and statement.signs and all(statement.sides)) or self.is_premise(statement):
                continue
            if statement.signs[0].text == "~" and (arguments := normal_arguments(statement.sides[1])):
                self.check_parameter_law(statement.sides[0], arguments)
            elif law := self.as_a_prior(statement):
                self.check_parameter_law(*law)
                continue
            if statement.signs[0].text == "!=":
                self._withdraw(statement)
            name = self.parsed.name(statement.sides[0]) if statement.signs[0].text in ("=", ":=") else None
            is_number = all(token.kind in ("NUMBER", "SIGN") for token in statement.sides[-1])
            if name and not is_number and (is_known or self.is_new(name, statement)):
                self.define(name, statement)
            elif statement.signs[0].text == "=" and (
                not name or not is_number or self.vocabulary.is_declared(*name.key)
            ):
                self._learn_unless_true(statement, name if redefine else None)

    def _withdraw(self, statement: Statement) -> None:
        """`V != I` ends the special case `V = I`."""
        context, sides = self.context, tuple(map(spelling_of, statement.sides))
        context.cases.pop(self.vocabulary.find(sides[0]), None)
        context.equations = [
            each for each in context.equations if all(f.sides != sides for f in spelled_formulas(each))
        ]
        name = self.parsed.name(statement.sides[0])
        if name and isinstance(value := self.vocabulary.defined.get(name.key), Named) and isinstance(value.body, Eye):
            del self.vocabulary.defined[name.key]

    def _learn_unless_true(self, statement: Statement, name: Name | None) -> None:
        readable = list(self.readable(*statement.sides[:2]))
        for left, right in readable:
            if self._take_data(left, right) or left.has(Moment, Optimum):
                return
            if self.check_equal(left, right):
                self.context.confirmed |= left.atoms(Maximiser) - right.atoms(Maximiser)
                return
        is_own = name and not self.vocabulary.is_declared(*name.key)
        if name and readable and readable[0][1] in self.model.params:
            return  # It says of an estimate that it is right, or unbiased.
        if readable and not is_own:
            self._suppose_equation(statement)
        if name and is_own and not (readable and readable[0][0].has(Lik, LogLik, Density, Info)):
            # A matrix is I only in a special case, as when a penalty is 0.
            if not (readable and isinstance(readable[0][1], Eye)):
                self.define(name, statement)
        elif not name:
            self._constrain(statement)
        elif readable and not is_own:
            self._suppose(*readable[0])

    def _take_data(self, left: Expr, right: Expr) -> bool:
        found = listed_data(self.model, left, right)
        self.context.data |= found
        return bool(found)

    def _suppose(self, left: Expr, right: Expr) -> None:
        """Running text such as "if V = I" gives a value to a letter of the model."""
        letter, power = left.as_base_exp()
        is_fixed = letter in self.model.params or letter in self.model.known
        if is_fixed and power in (1, 2) and letter not in symbols_in(right) and not right.has(Estimate):
            self.context.cases[letter] = right ** (1 / power) if power != 1 else right

    def finish(self, statement: Statement, outcomes: list[Found]) -> None:
        """If a chain that defines a name has a faulty link, the text goes on with its last formula."""
        name = self.parsed.name(statement.sides[0]) if statement.sides[0] and outcomes[:1] == [None] else None
        name = name if {sign.text for sign in statement.signs} <= {"=", ":="} else None
        if name and any(found is not None and not (isinstance(found, Verdict) and found) for found in outcomes):
            self.define(name, replace(statement, sides=[statement.sides[0], *statement.sides[:0:-1]]))
            self.context.constrained.add(name.label)

    def lone_formula(self, side: list[Token]) -> Found:
        """An objective to minimise is a premise."""
        operator, under, body = optimisation_in(side)
        for values in self.readable(body, under) if operator and under else ():
            if values[1].is_Symbol and not is_matrix(values[0]):
                self.progress.record(stationary_equation(*values), is_stated=False)
                return None
        for values in self.readable(side) if _OPTIMISES.search(self.context.lead) else ():
            held = [p for p in self.model.params if p in symbols_in(values[0])]
            if len(held) == 1 and not is_matrix(values[0]):
                self.progress.record(stationary_equation(values[0], held[0]), is_stated=False)
                return None
        return super().lone_formula(side)

    def is_new(self, name: Name, statement: Statement) -> bool:
        vocabulary = self.vocabulary
        if name.is_inverse and name.letter in spelling_of(statement.sides[1]).replace(f"{name.letter} _", "").split():
            return False
        if name.sub in ("jk", "ij", "kl") and not vocabulary.is_declared(name.letter):
            return vocabulary.find(name.letter) is None
        if name.letter == "E" and name.arguments and name.key not in vocabulary.defined:
            # A number is not the mean of a vector: E(w) is an error function.
            readings = self.readable(statement.sides[1])
            own = vocabulary.find(next(name.arguments[0].names()))
            return own in self.model.params and is_matrix(own) and not is_matrix(next(readings, [own])[0])
        if name.arguments or name.letter in ("L", "calL", "ell", "l"):
            return super().is_new(name, statement)
        recurs = _name_tokens(statement.sides[0]) in _name_tokens(statement.sides[1]) + " "
        whole = vocabulary.find(name.key[0])
        is_indexed = name.sub in ("i", "j", "t", "n", "ii") and whole is not None
        is_indexed &= name.sub != "n" or (whole is not None and self.model.n != 1 and self.model.varies(whole))
        if vocabulary.find(*name.key) is not None or is_indexed or (recurs and not name.sub and not name.mark):
            return False
        if not name.sub and any(getattr(each.unknown, "name", "") == name.letter for each in self.progress.equations):
            return False
        values = next(self.readings(statement.sides[0]))
        return isinstance(values, ReadError) or not values[0].has(Estimate, Mean)

    def define(self, name: Name, statement: Statement) -> Found:
        context, before = self.context, self._meaning(name)
        found = super().define(name, statement)
        # A sum whose terms are in brackets ends with them.
        is_closed = re.search(r"sum _ \w(?: = 1 \^ \w)? [(\[]", spelling_of(statement.sides[1]))
        readable = [
            values
            for values in self.readable(statement.sides[1])
            if not (is_closed and any(each.kind == "brackets" for each in self.parsed.reading.taken))
        ]
        context.constrained.discard(name.label)
        # A bare response is the whole column wherever that reading fits.
        whole = [values for values in readable if not self.model.varies(values[0])] or readable
        if self._meaning(name) is before or len(whole) > 1:
            context.constrained.add(name.label)
        if self._meaning(name) is before and before is not None:
            self.vocabulary.defined.pop(name.key, None)
        context.fresh.add(name.letter)
        for remark in self.remarks:
            # It was read first, but may use this name.
            if (own := self.parsed.name(remark.sides[0])) and own.key in self.vocabulary.defined and remark.signs:
                context.definitions.append(latex_of_statement(self.text, remark))
                context.fresh.add(own.letter)
        if before is None and self._meaning(name) is not None and not name.mark:
            self._read_again_those_that_use(name)
        context.definitions.append(latex_of_statement(self.text, statement))
        return None if readable else found

    def _read_again_those_that_use(self, name: Name) -> None:
        """A definition may come before that of a letter in it, as in "p = s(z), where z = ..."."""
        context, spelled = self.context, " _ ".join(filter(None, [name.letter, name.sub * (name.sub not in "ijt")]))
        spelled = name.letter if name.sub == "n" and name.key not in self.vocabulary.defined else spelled
        changed = [spelled]
        for latex in context.definitions[-_MOST_READ_AGAIN:] * 2:
            for formula in spelled_formulas(latex)[:1]:
                is_recent = formula.sides[0] != spelled and formula.sides[0].split(" ")[0] in context.fresh
                is_recent &= bool(name.sub) or formula.sides[0].split()[:1] != [name.letter]
                if is_recent and any(f" {each} " in f" {' '.join(formula.sides[1:])} " for each in changed):
                    scratch = PassageContext(constrained=context.constrained)
                    type(self)(self.vocabulary, latex, scratch).learn(redefine=True, is_known=True)
                    changed.append(formula.sides[0])

    def _meaning(self, name: Name) -> Expr | None:
        defined = self.vocabulary.defined
        return defined.get(name.key, defined.get((name.key[0], "")))

    def equations(self) -> Iterator[MatrixEquation]:
        """With the first-order condition of each function of a vector that the text has defined."""
        yield from self.progress.equations
        for function in reversed([value for value in self.vocabulary.defined.values() if isinstance(value, Tuple)]):
            value, *own = function.args
            vectors = (each for each in own if isinstance(each, MatrixLetter) and each not in self.model.varying)
            yield from (stationary_equation(value, each) for each in vectors if not is_matrix(value))
        yield from (stationary_equation(self.model.log_lik, p) for p in self.model.params)

    def is_solving(self, step: StepSides) -> bool:
        """A solution may also be stated straight after the objective or its gradient."""
        lead = self.context.lead
        is_solution = step.name is not None and isinstance(step.left, Estimate) and not DEFINING.search(lead)
        has_objective = next(self.equations()).left != Partial(self.model.log_lik, *list(self.model.params)[:1])
        return super().is_solving(step) or bool(is_solution and has_objective and _SOLVES.search(lead))

    def accept(self, step: StepSides, verdict: Verdict) -> Found:
        is_solution = step.name and isinstance(step.left, Estimate) and not step.right.has(step.left)
        if (
            is_solution
            and step.name
            and (verdict.reason.startswith(("it has the sol", "by the first")) or has_no_value(step.left))
        ):
            self.define(step.name, step.statement)
        elif is_solution and step.left.has(Maximiser):
            # If the model is revised, the hat goes on meaning this formula.
            self.context.definitions.append(latex_of_statement(self.text, step.statement))
            self.context.confirmed |= step.left.atoms(Maximiser)
        if step.alone and step.sign == "=" and step.left.has(Estimate) and not step.name and self.progress.equations:
            sides, old = [without_hats(self.model, side) for side in step.sides], self.progress.equations[0]
            if not has_named_quantity(Tuple(*sides)) and check_follows(self.assumed, sides[0], sides[1], old):
                self.progress.record(MatrixEquation(sides[0], sides[1], old.unknown), is_stated=True)
        if step.left.has(Lik, LogLik) and not step.right.has(Lik, LogLik, Density):
            self.context.doubt = ""
        return super().accept(step, verdict)

    def null_hypotheses(self) -> list[Expr]:
        if self.context.is_under_null and self.context.hypothesis:
            with suppress(ReadError):
                parsed = MatrixText(self.vocabulary, self.context.hypothesis)
                left, right = fitted_together(self.model, *map(parsed.formula, parsed.statements[0].sides))
                return [expand_names(left - right)]
        return []

    def readings(self, *sides: Sequence[Token]) -> Iterator[list[Expr] | ReadError]:
        misfit = None
        for values in super().readings(*sides):
            if isinstance(values, ShapeError):
                misfit = misfit or values
            elif misfit and not isinstance(values, ReadError) and any(map(self._mixes_one_with_all, sides, values)):
                yield misfit
                continue
            for side, value in zip(sides, () if isinstance(values, ReadError) else values, strict=False):
                if re.search(r"'|‖", spelling_of(list(side))) and has_matrices(value):
                    self.context.fitted |= {token.text for token in side}
            yield values

    def _mixes_one_with_all(self, side: Sequence[Token], value: Expr) -> bool:
        """Beside the design matrix, a bare y is not one observation, though a number would fit any product."""
        is_bare = {token.text for token in side}.isdisjoint(["_", "|", "x", "i"])
        return is_bare and is_matrix(value) and value.has(Stacked) and self.model.varies(value)

    def _constrain(self, statement: Statement) -> None:
        """An equation that is no identity, such as Q'Q = I, says something of its letters."""
        names = {token.text for side in statement.sides for token in side if token.kind == "NAME"} - NO_LETTERS
        is_about_the_law = not names.isdisjoint(["E", "bbE", "L", "ell", "p", "P", "f"])
        if is_about_the_law or any(
            token.text in ("partial", "nabla", "Var", "Cov", "rank") for token in statement.sides[0]
        ):
            return
        model, values = self.model, {name: self.vocabulary.find(name) for name in names}
        self.context.constrained |= {name for name, value in values.items() if value is None}
        own = symbols_in(Tuple(*filter(None, values.values()))) - {model.n, *model.dimensions}
        if own <= {*model.covariates, *model.known} and len(own) + len(names) > 1 and None not in values.values():
            self.context.constrained |= {letter.name for letter in own}

    def _is_constrained(self, tokens: list[Token], *formulas: Expr) -> bool:
        names = {token.text for token in tokens if token.kind == "NAME"}
        names |= {s.name for formula in formulas for s in symbols_in(with_closed_forms(self.model, formula).expr)}
        named = (part for formula in formulas for part in formula.atoms(Named))
        names |= {getattr(part, "mark", "") + re.split("[_^]", part.label)[0] for part in named}
        return not names.isdisjoint(self.context.constrained)

    def _supposed(self, statement: Statement | None) -> Iterator[list[Expr]]:
        """The sides of the equations that the text has imposed on its letters. The newest is first."""
        statements, own = self.parsed.statements, [*map(spelling_of, statement.sides if statement else [])]
        place = statements.index(statement) if statement in statements and statement.arrow else 0
        implying = [latex_of_statement(self.text, statements[place - 1])] if place else []
        for latex in (*implying, *reversed(self.context.equations)):
            with suppress(ReadError):
                parsed = MatrixText(self.vocabulary, latex)
                for sides in (each.sides[:2] for each in parsed.statements[:1] if each.signs):
                    yield from [[*map(parsed.formula, sides)]] if [*map(spelling_of, sides)] != own else []

    def _suppose_equation(self, statement: Statement) -> None:
        self.context.equations = [*self.context.equations, latex_of_statement(self.text, statement)][-_MOST_EQUATIONS:]


def has_no_value(estimate: Expr) -> bool:
    """Whether nothing has yet given it a value."""
    return isinstance(estimate, Estimate) and estimate.body.is_Symbol and estimate.body.name != estimate.label


def _name_tokens(side: list[Token]) -> str:
    return f" {spelling_of(side)} "
