"""Worked examples: verified formulas at given data, in exact arithmetic."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from math import erf
from typing import TYPE_CHECKING, Any, TypeGuard

from sympy import Expr, Float, Mul, Poly, Pow, Rational, S, Symbol, binomial, sqrt

from symlik.algebra.calculus import derivative
from symlik.algebra.rational import factorise, length
from symlik.derivation import Derivation
from symlik.errors import DataError, OutputError
from symlik.laws import FAMILIES
from symlik.model import Model
from symlik.notes.builder import DocumentBuilder, LastExample
from symlik.notes.worked_equations import Arithmetic
from symlik.numeric.evaluator import NotEvaluable
from symlik.numeric.exact_evaluator import ExactEvaluator
from symlik.numeric.lags import whole_series
from symlik.numeric.point import Point
from symlik.numeric.user_values import exact_point
from symlik.proof.claims import Relation, TendsToChiSquare
from symlik.proof.declaration import Declaration
from symlik.proof.distribution_functions import QuantileFunction
from symlik.proof.nodes import (
    Aggregate,
    Estimate,
    Mean,
    Named,
    Partial,
    Total,
    contains_node,
    expand_names,
    mentions,
    mle_of,
    outermost,
    symbols_in,
)
from symlik.proof.steps import Outcome, Phrase, Proof, phrase
from symlik.proof.unfinished import require_finished
from symlik.render.document import Math, Paragraph
from symlik.render.formula import plain
from symlik.render.formula.algebra import PrintContext
from symlik.render.formula.numbers import WORKING_DIGITS, column_latex, decimals, number_latex, with_decimal
from symlik.render.formula.relations import Sides
from symlik.render.notation import check_choice

if TYPE_CHECKING:
    from symlik.null_hypothesis import RejectionRegion

PARTS = ("likelihood", "log_likelihood", "stationary", "score", "estimate", "error")
USUAL_PARTS = ("estimate", "error")
_NAMED_FORMULAS = {"likelihood": "likelihood.statement", "log_likelihood": "likelihood.log_statement"}
_INTERVALS = {"exact_interval": "worked.confidence", "posterior_interval": "worked.credible"}
_LARGE_SAMPLE_TESTS = ("wald_test", "score_test", "likelihood_ratio_test")
_IN_ESTIMATES = (*_LARGE_SAMPLE_TESTS, "wald_interval", "exact_interval")
_MOST_LISTED = 12
_MOST_COUNTED = 8
_MOST_COLUMNS = 5
_LARGEST_MULTIPLIED_OUT = 1000
_LARGEST_UNDER_ROOT = 10**6
_LONGEST_FORMULA = 150


def checked_parts(subject: Model | Derivation, show: Sequence[str]) -> list[str]:
    if not isinstance(subject, Model | Derivation):
        raise OutputError(f"an example is of a Model or a Derivation, not of {type(subject).__name__}")
    if isinstance(subject, Derivation) and show is not USUAL_PARTS:
        raise OutputError("`show` lists what is worked of a model; an example of a derivation works its formula")
    return [check_choice("show", part, PARTS) for part in ([show] if isinstance(show, str) else show)]


class Example:
    """The data are checked at once, and the formulas are worked when the notes are written."""

    def __init__(self, subject: Model | Derivation, data: Any, show: Sequence[str]) -> None:
        self.subject, self.show = subject, checked_parts(subject, show)
        self.model = subject.declaration if isinstance(subject, Model) else subject.proof.model
        self.given = exact_point(self.model, data)
        unset = {symbol: symbol for symbol in self.model.domains if symbol not in self.model.varying}
        self.point = self.given.moved(unset | dict(self.given.values))
        self.unsolved = self.point.moved({parameter: parameter for parameter in self.model.params})
        """The data with the parameters as unknowns, even where they are given values."""

    @property
    def is_in_decimals(self) -> bool:
        """Whether the observations are measurements such as 10.4, whose statistics nobody writes as fractions."""
        values = [value for symbol in self.model.support for value in self.given.sample.get(symbol, ())]
        return all(value.is_Rational and 10**9 % value.q == 0 for value in values) and any(v.q > 1 for v in values)

    @property
    def sample(self) -> dict[Symbol, list[Expr]]:
        columns = self.given.sample
        return {s: list(columns[s]) for s in (*self.model.support, *self.model.covariates) if s in columns}

    def has_data_of_last(self, draft: DocumentBuilder) -> bool:
        return any(len(column) > 1 for column in self.sample.values()) and self.sample == draft.last_example.sample

    def solution(self, draft: DocumentBuilder, with_data: bool, runs_on: bool = False) -> Paragraph:
        """With `runs_on`, it continues the example before it, and repeats none of its data and constants."""
        narrator = draft.exposition.narrator(self.model)
        work = _Calculation(self, draft)
        sentences = chain(work.new_data(runs_on) if with_data else (), work.sentences())
        return draft.computed(lambda: narrator.calculation(sentences), "a worked example")

    def data(self, draft: DocumentBuilder) -> Paragraph:
        return draft.exposition.narrator(self.model).paragraph(*_Calculation(self, draft).data())

    def value(self, formula: Any, point: Point | None = None) -> Any:
        """The formula at the data. Symbols with no value stand for themselves."""
        if missing := [s for s in self.model.domains if s in symbols_in(formula) and not self._has_values(s)]:
            raise DataError(f"the example needs values of {', '.join(map(str, missing))}")
        try:
            found = ExactEvaluator(self.model).value(formula, point or self.point)
        except (NotEvaluable, TypeError):
            raise DataError("the example needs values for more of the model's symbols") from None
        if found.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit):
            raise DataError("the formula of the example is not defined at these values")
        return found

    def _has_values(self, symbol: Symbol) -> bool:
        return symbol not in self.model.varying or (symbol in self.point.sample and self.point.size > 0)


class _Calculation:
    def __init__(self, example: Example, draft: DocumentBuilder) -> None:
        self.example, self.model, self.draft = example, example.model, draft
        self.printer = draft.exposition.narrator(self.model).formatter.printer
        self.arithmetic = Arithmetic(self.printer, example.value, exact_too=not example.is_in_decimals)
        self.evaluated: set[Expr] = set()
        self.stated: set[Any] = set()
        """The statistics whose values have been printed, each with its value."""
        self.has_begun = False
        """Whether this paragraph has given the values of statistics."""
        self.estimates: dict[Symbol, Expr] = {}
        self.errors: dict[Symbol, Expr] = {}

    def new_data(self, runs_on: bool) -> Iterator[Phrase]:
        """An example on the data of the one before it repeats neither them nor their statistics."""
        sentences, last = list(self.data()), self.draft.last_example
        constants = [s for s in sentences if s.key == "worked.constants"]
        values = {value for s in constants for value in dict(s.terms)["values"]}
        if self.draft.gathers and self.example.has_data_of_last(self.draft):
            self.stated = last.statistics
            sentences = [phrase("worked.same_data"), *constants]
            if runs_on:
                sentences = [] if values <= last.constants else constants
                self.has_begun = bool(self.stated)
        if self.example.sample:
            self.draft.last_example = LastExample(self.example.sample, self.stated, values)
        yield from sentences

    def data(self) -> Iterator[Phrase]:
        point, model = self.example.given, self.model
        given = (symbol for symbol in (*model.support, *model.covariates) if symbol in point.sample)
        columns = (self._column(symbol, whole_series(model, point, symbol)) for symbol in given)
        for key, run in groupby(columns, lambda sentence: sentence.key):
            if key in ("worked.observed", "worked.covariate"):
                values = tuple(dict(sentence.terms)["values"] for sentence in run)
                if key == "worked.observed" and model.n in point.values and not (model.samples or model.previous):
                    yield phrase("worked.all_observed", size=self._given(model.n, point.values[model.n]), values=values)
                else:
                    yield phrase(key, values=values)
            else:
                yield from run
        constants = [
            s
            for s in point.values
            if s.is_Symbol
            and s not in model.varying
            and s not in map(model.size_of, point.sample.keys() & model.support.keys())
        ]
        if constants:
            ordered = sorted(constants, key=list(model.domains).index)
            yield phrase("worked.constants", values=tuple(self._given(s, point.values[s]) for s in ordered))

    def _given(self, symbol: Symbol, value: Expr) -> Sides:
        return Sides(self.printer.formula(symbol), "=", number_latex(self.printer, value))

    def _column(self, symbol: Symbol, values: list[Expr]) -> Phrase:
        letter = self.printer.formula(symbol, PrintContext(bare=frozenset([symbol])))
        key = "worked.observed" if symbol in self.model.support else "worked.covariate"
        if len(values) == 1:
            return phrase("worked.one", value=Sides(letter, "=", number_latex(self.printer, values[0])))
        if len(values) <= _MOST_LISTED:
            listed = ",\\ ".join(column_latex(self.printer, values))
            return phrase(key, values=Sides(letter, "=", f"({listed})"))
        n = self.model.size_of(symbol)
        size = Sides(self.printer.size_of(symbol), "=", str(self.example.given.values[n])) if n.is_Symbol else n
        counts, own = Counter(sorted(values, key=float)), self.model.sample_of(symbol) or self.model
        if symbol in self.model.support and 1 < len(counts) <= _MOST_COUNTED and own.identical:
            key = "worked.counted_named" if len(self.model.support) > 1 else "worked.counted"
            return phrase(key, size=size, name=Math(letter), values=tuple(counts), counts=tuple(counts.values()))
        return phrase("worked.many", size=size, name=Math(letter))

    def sentences(self) -> Iterator[Phrase]:
        subject = self.example.subject
        if _is_rejection_region(subject):
            from symlik.notes.worked_tests import at_point, worked_test

            if not isinstance(body := self._checked(subject).quantity.body, Mean | Total):
                yield from self._statistics(body)
            p_value = self._checked(subject.hypothesis.p_value()).value
            value = partial(at_point, subject.proof.model, self.example.given)
            yield from worked_test(subject, p_value, value, self.printer)
            points = outermost(subject.proof.value, QuantileFunction)
            self.stated |= {(self.printer.in_notation(body), value(body)), *map(value, points)}
            return
        if isinstance(subject, Derivation):
            yield from self._formula(subject)
            return
        for part in self.example.show:
            yield from getattr(self, f"_{part}")(subject)
        if self._concludes and self.errors:
            yield from self._conclusion()

    @property
    def _concludes(self) -> bool:
        """Whether the data settle every estimate, and the example ends with them or with their errors."""
        settled = all(value.is_number and value.is_finite for value in self.estimates.values())
        return self.example.show[-1:] in (["estimate"], ["error"]) and bool(self.estimates) and settled

    def _conclusion(self) -> Iterator[Phrase]:
        """The estimates with their standard errors, in decimals and words."""
        each = []
        for parameter, estimate in self.estimates.items():
            terms: dict[str, Any] = {"parameter": parameter, "value": Math(decimals([estimate])[0][0])}
            if parameter in self.errors:
                terms["error"] = Math(decimals([self.errors[parameter]])[0][0])
            each.append(phrase("worked.give_or_take" if "error" in terms else "worked.exactly", **terms))
        yield phrase("worked.conclusion", findings=tuple(each))

    def _likelihood(self, model: Model) -> Iterator[Phrase]:
        return self._formula(model.likelihood())

    def _log_likelihood(self, model: Model) -> Iterator[Phrase]:
        return self._formula(model.log_likelihood())

    def _score(self, model: Model) -> Iterator[Phrase]:
        for parameter in self.model.params:
            proof = self.draft.verified_proof(model.score(parameter.name))
            # The first row has the derivative term by term, as one would write it by hand.
            rows = [step.claim for step in proof.steps if step.in_chain and isinstance(step.claim, Relation)]
            formula = rows[0].right if rows else proof.value
            yield from self._statistics(formula)
            equation = Relation(self.example.value(formula, self.example.unsolved), "=", S.Zero)
            yield phrase("worked.score", parameter=parameter, display=equation)

    def _stationary(self, model: Model) -> Iterator[Phrase]:
        formula = self.draft.verified_proof(model.likelihood()).value
        likelihood = self.example.value(formula, self.example.unsolved)
        parameter = next(iter(self.model.params))
        is_polynomial = symbols_in(likelihood) == {parameter} and likelihood.is_polynomial(parameter)
        if len(self.model.params) > 1 or not is_polynomial:
            raise OutputError("stationary points are shown only where the likelihood is a polynomial in one parameter")
        first_derivative = factorise(derivative(likelihood, parameter))
        bases = (factor.as_base_exp()[0] for factor in Mul.make_args(first_derivative) if symbols_in(factor))
        roots = sorted({root for base in bases for root in Poly(base, parameter).real_roots()})
        arithmetic, domain = ExactEvaluator(self.model), self.model.params[parameter]
        roots = [root for root in roots if arithmetic.contains(domain, root, self.example.point)]
        shown = self._with_binomials(_absorb_minus_sign(first_derivative), formula)
        yield phrase("worked.slope", display=Relation(Partial(self.model.lik, parameter), "=", shown))
        if roots:
            values = [
                self._equation(self.model.lik.xreplace({parameter: r}), likelihood.xreplace({parameter: r}))
                for r in roots
            ]
            points = tuple(Relation(parameter, "=", root) for root in roots)
            yield phrase("worked.stationary", points=points, heights=tuple(values))

    def _estimate(self, model: Model) -> Iterator[Phrase]:
        proofs = [self._checked(model.mle(parameter.name)) for parameter in self.model.params]
        yield from self._statistics(*(proof.value for proof in proofs))
        # An intercept is worked after the slope that it holds.
        ordered = sorted(proofs, key=lambda proof: contains_node(proof.value, Estimate))
        estimates = tuple(self._equation(proof.quantity, proof.value, repeats=True) for proof in ordered)
        self.stated.update((proof.quantity, self.example.value(proof.value)) for proof in proofs)
        self.estimates = {
            p: self.example.value(proof.value) for p, proof in zip(self.model.params, proofs, strict=True)
        }
        yield phrase("worked.estimate" if len(proofs) == 1 else "worked.estimates", values=estimates)
        yield from self._open_conditions(*proofs)

    def _error(self, model: Model) -> Iterator[Phrase]:
        estimates = {p: self.example.value(self._checked(model.mle(p.name)).value) for p in self.model.params}
        fitted, inside = self.example.point.moved(estimates), not is_on_boundary(self.model, estimates)
        last = ""
        for parameter in self.model.params:
            statistic = model.estimator(parameter.name).statistic
            for key, derivation in self._variances(model, parameter.name, inside):
                if (variance := self._value_if_valid(derivation.shown, fitted)) is not None:
                    terms = {"variance": derivation.shown.value, "estimator": statistic}
                    if variance == 0:
                        break
                    yield from self._statistics(terms["variance"])
                    if self._concludes and variance.is_number and variance.is_finite and key != "worked.error_by_bound":
                        self.errors[parameter] = sqrt(variance)
                        self.stated.add(variance)
                        words = "worked.variance_likewise" if key == last else key.replace("error", "variance")
                        if key == "worked.error" != last and not self.model.depends_on_parameters(terms["variance"]):
                            words = "worked.known_variance"
                        yield phrase(words, estimator=statistic, value=self._at_estimates(terms["variance"], fitted))
                        last = key
                    else:
                        yield phrase(key, **terms, error=self._standard_error(_root(variance)))
                    break
            else:
                yield phrase("worked.no_error", estimator=statistic)

    def _variances(self, model: Model, parameter: str, inside: bool) -> Iterator[tuple[str, Derivation]]:
        """What a standard error may rest on, best first. The limit and the bound say nothing at an end of the set.

        A large-sample variance that the notes have derived comes before an exact one that they have not.
        """
        given = self.draft.exposition.kinds_given(self.model)
        if inside and "limit_law" in given and "variance" not in given:
            yield "worked.error_in_the_limit", model.limit_law(parameter)
        yield "worked.error", model.estimator(parameter).variance()
        if inside:
            yield "worked.error_in_the_limit", model.limit_law(parameter)
            yield "worked.error_by_bound", model.cramer_rao(parameter)

    def _at_estimates(self, variance: Expr, fitted: Point) -> Sides:
        estimated = variance.xreplace({p: mle_of(p, p) for p in self.model.params})
        return Arithmetic(self.printer, partial(self.example.value, point=fitted)).equation(estimated, estimated)

    def _standard_error(self, root: Expr) -> Math | Phrase:
        is_short = all(number.q < _LARGEST_UNDER_ROOT for number in root.atoms(Rational))
        exact_too = is_short and not self.example.is_in_decimals
        text = with_decimal(self.printer, root, PrintContext(inline=True), exact_too=exact_too)
        digits = text.removeprefix(r"\approx ")
        return Math(text) if digits == text else phrase("tests.about", number=Math(digits))

    def _value_if_valid(self, proof: Proof, point: Point) -> Expr | None:
        """The formula's value, if it is verified and holds at the point."""
        require_finished(proof)
        if (
            proof.outcome is not Outcome.CLOSED
            or self.draft.audit(proof).objection
            or self._first_violated(proof, point)
        ):
            return None
        value = ExactEvaluator(self.model).value(proof.value, point)
        return None if value.has(S.NaN, S.ComplexInfinity) else value

    def _formula(self, derivation: Derivation) -> Iterator[Phrase]:
        proof = self._checked(derivation)
        if proof.value is None or proof.value.is_Boolean:
            raise OutputError(f"the {proof.kind} has no formula to put numbers in")
        value = self.example.value(proof.value)
        if length(value) > _LONGEST_FORMULA and symbols_in(value):
            value = factorise(value)
        self.draft.number_estimators(proof)
        yield from self._statistics(proof.value, _as_stated(proof))
        yield from self._posterior_law(proof)
        if proof.kind in _IN_ESTIMATES and not self.model.structure - {"samples"}:
            yield from self._estimates_in(proof)
        yield from self._quantiles(proof)
        left = proof.quantity
        if proof.statement.key == "bayes.named_density" and symbols_in(value) <= self.model.params.keys():
            return  # the law in numbers has said it
        if proof.kind in _LARGE_SAMPLE_TESTS and value.is_number:
            yield phrase(f"worked.{proof.kind}", value=self._equation(left, proof.value))
            from symlik.notes.worked_tests import large_sample_decision

            for step in proof.remarks:
                holds = not self._first_violated(replace(proof, conditions=step.given), self.example.point)
                if isinstance(step.claim, TendsToChiSquare) and holds:
                    law = FAMILIES["chi-squared"](self.example.value(S(step.claim.degrees)))
                    yield large_sample_decision(self.model, value, law, again=law in self.stated)
                    self.stated.add(law)
        elif proof.kind == "cramer_rao":
            yield phrase("worked.bound", value=Math(with_decimal(self.printer, value, PrintContext(inline=True))))
        elif value.is_Matrix and all(e.is_number and (e.is_finite or proof.kind == "exact_interval") for e in value):
            yield self._matrix(proof, value)
            yield from self._inside_the_set(proof, value)
        elif symbols_in(value) or value.is_Matrix:
            key = _NAMED_FORMULAS.get(proof.kind, "worked.formula")
            yield phrase(key, display=Relation(left, "=", self._with_binomials(value, proof.value)))
        else:
            is_predictive = any(lemma.kind == "posterior_predictive" for lemma in proof.uses)
            key = f"worked.value_of_{'predictive' if is_predictive else proof.kind}"
            if not self.draft.style.words.get(key):
                key = "worked.own_estimate" if isinstance(left, Estimate) else "worked.value"
            terms = {"value": self._equation(left, _as_stated(proof), repeats=True)}
            if proof.kind == "umvue" and (target := dict(proof.statement.terms)["target"]) not in self.model.params:
                key, terms["target"] = "worked.value_of_function", target
            yield phrase(key, **terms)
        yield from self._open_conditions(proof)

    def _estimates_in(self, proof: Proof) -> Iterator[Phrase]:
        """Those that the statement's formula is written in, and that no sentence has given yet."""
        formulas = [
            getattr(term, "right", term) for _, term in proof.statement.terms if isinstance(term, Relation | Expr)
        ]
        nodes = dict.fromkeys(node for formula in formulas for node in outermost(formula, Estimate))
        pairs = [pair for node in nodes if (pair := (node, self.example.value(node))) not in self.stated]
        if pairs and all(value.is_number for _, value in pairs):
            self.stated.update(pairs)
            key = "worked.in_statistic" if len(pairs) > 1 else "worked.in_statistic_one"
            yield phrase(key, value=tuple(self._equation(node, node.body, digits=WORKING_DIGITS) for node, _ in pairs))

    def _quantiles(self, proof: Proof) -> Iterator[Phrase]:
        """The tabulated points that go into the ends of an interval."""
        ends = [] if proof.value is None else list(proof.value) if proof.kind in _INTERVALS else []
        nodes = dict.fromkeys(node for end in ends for node in outermost(end, QuantileFunction) if node != end)
        points = [
            (node.func(*map(self.example.value, node.args), evaluate=False), self.example.value(node)) for node in nodes
        ]
        points = [(node, value) for node, value in points if value not in self.stated]
        if points and all(value.is_number and value.is_finite for _, value in points):
            at = PrintContext(inline=True)
            shown = (
                Sides(self.printer.formula(node, at), r"\approx", decimals([value], digits=WORKING_DIGITS)[0][0])
                for node, value in points
            )
            yield phrase("worked.quantiles", values=tuple(shown))

    def _inside_the_set(self, proof: Proof, ends: Any) -> Iterator[Phrase]:
        """The part of an exact interval that the parameter's set allows, where that is not all of it."""
        target = dict(proof.statement.terms).get("target")
        if proof.kind != "exact_interval" or target not in self.model.params:
            return
        own = self.model.params[target].without(self.model.params)
        least, most = (end if end.is_number else self.example.value(end) for end in (own.low, own.high))
        if not (least.is_number and most.is_number):
            return
        inside = [max(ends[0], least, key=float), min(ends[1], most, key=float)]
        if float(inside[0]) > float(inside[1]):
            yield phrase("worked.outside_the_set", parameter=target)
        elif inside != list(ends):
            written = ", ".join(decimals(inside, apart=True)[0])
            yield phrase("worked.inside_the_set", parameter=target, ends=Math(f"[{written}]"))

    def _posterior_law(self, proof: Proof) -> Iterator[Phrase]:
        """The named posterior on which a result rests, where the data settle its arguments."""
        for lemma in proof.with_lemmas():
            if lemma.statement.key == "bayes.named_density":
                terms = dict(lemma.statement.terms)
                law = terms["law"]
                try:
                    arguments = tuple(map(self.example.value, law.arguments))
                except DataError:
                    continue
                if not any(map(symbols_in, arguments)) and (law, arguments) not in self.stated:
                    self.stated |= {(law, arguments), *zip(law.arguments, arguments, strict=True)}
                    rounds = self.example.is_in_decimals and not decimals(arguments)[1]
                    shown = [
                        one
                        if one.is_Integer or not self.example.is_in_decimals
                        else Float(f"{float(one):.{4 if rounds else 15}g}")
                        for one in arguments
                    ]
                    key = "worked.posterior_rounded" if rounds else "worked.posterior"
                    yield phrase(key, parameter=terms["parameter"], law=law.family(*shown))

    def _matrix(self, proof: Proof, value: Any) -> Phrase:
        is_interval = proof.kind.endswith("interval") and value.shape == (2, 1)
        entries, exact = decimals(list(value), apart=is_interval)
        if is_interval:
            ends = Math(f"[{', '.join(entries)}]")
            terms = dict(proof.statement.terms)
            if (
                proof.kind in _INTERVALS
                and "level" in terms
                and (level := self.example.value(terms["level"])).is_number
            ):
                percent = Math(number_latex(self.printer, 100 * level) + r"\%")
                shown = phrase("tests.exactly" if exact else "worked.approximately", number=ends)
                formulas = [] if proof.value is None else list(proof.value)
                if working := self.arithmetic.interval(*formulas):
                    shown = phrase("worked.that_is", working=working, ends=shown)
                elif proof.kind == "posterior_interval" and all(isinstance(e, QuantileFunction) for e in formulas):
                    return phrase("worked.credible_by_quantiles", level=percent, target=terms["target"], ends=shown)
                return phrase(_INTERVALS[proof.kind], level=percent, target=terms["target"], ends=shown)
            if proof.kind == "wald_interval":
                middle = decimals([self.example.value(terms[name]) for name in ("centre", "margin")])[0]
                percent = Math(f"{100 * erf(float(self.example.value(terms['z'])) / 2**0.5):.3g}\\%")
                error = Named(self.model.unused("s", "e", "d").name, terms.get("root", terms["margin"] / terms["z"]))
                working = self.arithmetic.give_or_take(terms["centre"], terms["z"] * error)
                short = Sides(str(working or ""), r"\approx" if working else "", r" \pm ".join(middle))
                self.draft.exposition.narrator(self.model).formatter.stated.append(error)
                spread = self.arithmetic.equation(error, error.body, digits=WORKING_DIGITS)
                is_known = any(isinstance(one, Expr) and one == self.example.value(error) ** 2 for one in self.stated)
                return phrase(
                    "worked.wald_alone" if is_known else "worked.wald",
                    error=spread,
                    target=terms["target"],
                    level=percent,
                    ends=ends,
                    working=short,
                )
            return phrase("worked.interval" if exact else "worked.rounded_interval", ends=ends)
        at = self.draft.exposition.narrator(self.model).formatter.shown
        written = self.printer.formula(value, at)
        if all(entry.is_Integer for entry in value) or value.cols > _MOST_COLUMNS:
            return phrase("worked.formula", display=Relation(proof.quantity, "=", value))
        rows = (" & ".join(entries[k : k + value.cols]) for k in range(0, len(entries), value.cols))
        rounded = r"\begin{pmatrix} " + r" \\ ".join(rows) + r" \end{pmatrix}"
        left, sign = self.printer.formula(proof.quantity, at), "=" if exact else r"\approx"
        is_short = len(written) <= _LONGEST_FORMULA
        sides = Sides(left, "=", f"{written} {sign} {rounded}") if is_short else Sides(left, sign, rounded)
        return phrase("worked.formula", display=sides)

    def _open_conditions(self, *proofs: Proof) -> Iterator[Phrase]:
        """The conditions that the data do not settle."""
        value, conditions = self.example.value, dict.fromkeys(c for proof in proofs for c in proof.conditions)
        at_data = (Relation(value(c.left), c.op, value(c.right)) for c in conditions)
        if unsettled := tuple(condition for condition in at_data if condition.symbols):
            yield phrase("worked.provided", conditions=unsettled)

    def _with_binomials(self, value: Expr, formula: Expr) -> Expr:
        """Give a long coefficient back the form that it has in the formula."""
        for node in outermost(formula, binomial) if value.is_Mul else ():
            weight, rest = value.as_coeff_Mul()
            count = None if self.model.n != 1 else self.example.value(node)
            if count is not None and count.is_Integer and count > _LARGEST_MULTIPLIED_OUT and weight % count == 0:
                kept = binomial(*map(self.example.value, node.args), evaluate=False)
                return Mul(weight / count, kept, rest, evaluate=False)
        return value

    def _checked(self, derivation: Derivation) -> Proof:
        proof = self.draft.verified_proof(derivation)
        if violated := self._first_violated(proof, self.example.point):
            needed = plain(self.model, Relation(expand_names(violated.left), violated.op, expand_names(violated.right)))
            raise DataError(f"the {proof.kind} needs {needed}, which the example breaks")
        return proof

    def _first_violated(self, proof: Proof, point: Point) -> Relation | None:
        for condition in proof.conditions:
            try:
                sides = [ExactEvaluator(self.model).value(side, point) for side in (condition.left, condition.right)]
            except NotEvaluable:
                continue
            if any(map(symbols_in, sides)):
                continue
            undefined = any(side.has(S.NaN, S.ComplexInfinity) for side in sides)
            if undefined or not ExactEvaluator(self.model).holds(condition, point):
                return condition
        return None

    def _statistics(self, *formulas: Any) -> Iterator[Phrase]:
        """The sums and names in the formulas that the data settle, each once."""
        found, nodes = [], [node for formula in formulas for node in _statistics_in(self.printer.in_notation(formula))]
        nodes.sort(key=lambda node: not isinstance(node, Aggregate))
        if self.model.samples:
            nodes.sort(key=lambda node: [mentions(node, sample.support) for sample in self.model.samples[::-1]])
        for node in nodes:
            if (
                node not in self.evaluated
                and not self.model.depends_on_parameters(node)
                and not self.model.varies(node)
            ):
                self.evaluated.add(node)
                if (node, value := self.example.value(node)) not in self.stated:
                    self.stated.add((node, value))
                    formula = node.body if isinstance(node, Named) else node
                    is_sum = type(node) is Named and node == self.printer.with_named_sum(node.body)
                    found.append(self._equation(node, formula, repeats=is_sum, digits=WORKING_DIGITS))
        if found:
            yield phrase("worked.more_statistics" if self.has_begun else "worked.statistics", values=tuple(found))
            self.has_begun = True

    def _equation(self, left: Expr, formula: Expr, **options: Any) -> Sides:
        if isinstance(left, Estimate):
            self.draft.exposition.narrator(self.model).formatter.stated.append(left)
        return self.arithmetic.equation(left, formula, **options)


def _as_stated(proof: Proof) -> Expr:
    """A posterior moment in the names of its law's arguments, if it has been read off the law."""
    last = proof.steps[-1] if proof.steps else None
    is_written_out = last is not None and last.reason.key == "bayes.write_out" and isinstance(last.claim, Relation)
    return last.claim.left if is_written_out else proof.value  # type: ignore[union-attr]


def is_on_boundary(model: Declaration, estimates: Mapping[Symbol, Expr]) -> bool:
    """Whether an estimate lies on an end of its parameter's set."""
    ends = ((p, end) for p in estimates for end in (model.params[p].low, model.params[p].high))
    return any(estimates[p] == end.xreplace(estimates) for p, end in ends)


def _statistics_in(formula: Any) -> Iterator[Any]:
    """The statistics in a formula, innermost first. A name stands for its own sum."""
    named_sum = isinstance(formula, Named) and isinstance(formula.body, Aggregate)
    for part in formula.body.args if named_sum else formula.args:
        yield from _statistics_in(part)
    if isinstance(formula, Named | Aggregate) and not isinstance(formula, Estimate) and symbols_in(formula):
        yield formula


def _absorb_minus_sign(product: Expr) -> Expr:
    """Let a bracket take in the leading minus sign."""
    factors = Mul.make_args(product)
    brackets = [factor for factor in factors if factor.is_Add]
    if not brackets or not product.could_extract_minus_sign():
        return product
    return Mul(-1, *(-factor if factor is brackets[-1] else factor for factor in factors))


def _root(variance: Expr) -> Expr:
    """The root of 2/5 stays whole, where SymPy would make it sqrt(10)/5."""
    root = sqrt(variance)
    split = variance.is_Rational and not root.is_Rational and 1 not in (variance.p, variance.q)
    return Pow(variance, S.Half, evaluate=False) if split else root


def _is_rejection_region(subject: object) -> TypeGuard[RejectionRegion]:
    """Told without its class, whose module loads the whole theory of tests."""
    return isinstance(subject, Derivation) and hasattr(subject, "hypothesis")
