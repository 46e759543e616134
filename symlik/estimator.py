"""An estimator, and the questions that can be asked about it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from sympy import Expr, Symbol

from symlik.derivation import Derivation, run_derivation
from symlik.errors import ModelError
from symlik.inference import maximum, properties
from symlik.inference.properties import EstimatorDefinition
from symlik.inference.properties.bias_and_mse import bias_of, mse_of
from symlik.known_constants import accepts_known, declaring
from symlik.moments.statistic.aggregates import estimate_body
from symlik.proof.declaration import Declaration
from symlik.proof.declare import Sets
from symlik.proof.derived_models import base_model
from symlik.proof.families import Member
from symlik.proof.nodes import Estimate, Expect, Named, Var, mentions, mle_of
from symlik.proof.steps import Proof, closed, phrase
from symlik.proof.translate import parameter_named, to_internal, to_public

if TYPE_CHECKING:
    from symlik.law import Law
    from symlik.pictures import Picture

_LONGEST_NAME = 80


@dataclass(frozen=True, repr=False)
class Estimator:
    """A statistic, taken as an estimate of a function of the parameters. Its moments are exact at every sample size."""

    model: Declaration
    subject: EstimatorDefinition

    @property
    def statistic(self) -> Expr:
        return self.subject.statistic

    @property
    def target(self) -> Expr:
        return self.subject.target

    @property
    def origin(self) -> Proof | None:
        """The proof that gave the formula, unless the user proposed it."""
        return self.subject.origin

    @property
    def formula(self) -> Expr:
        """In the symbols that the model was declared in."""
        return to_public(self.model, self.statistic) if self.origin is None else Derivation(self.origin).result

    @property
    def derivation(self) -> Derivation:
        """The proof that it is what it was asked to be, such as the MLE. A proposed formula has only its definition."""
        if self.origin is not None:
            return Derivation(self.origin)
        return run_derivation(self.model, "estimator", self.statistic, _definition, self.subject)

    def at(self, values: Any) -> Any:
        """Its value at data. `values` maps symbols or their names to numbers or sequences."""
        return self.derivation.at(values)

    def __repr__(self) -> str:
        shown = self.origin.outcome if self.origin and self.origin.value is None else self.formula
        return f"<Estimator of {to_public(self.model, self.target)}: {shown}>"

    def _repr_latex_(self) -> str:
        return self.derivation._repr_latex_()

    @accepts_known
    def expectation(self) -> Derivation:
        return self._derived("expectation", Expect(self.statistic), properties.estimator_moment, "expectation")

    @accepts_known
    def variance(self) -> Derivation:
        return self._derived("variance", Var(self.statistic), properties.estimator_moment, "variance")

    @accepts_known
    def bias(self) -> Derivation:
        """The expectation minus the target."""
        return self._derived("bias", bias_of(self.subject), properties.bias)

    @accepts_known
    def mse(self) -> Derivation:
        """The mean squared error."""
        return self._derived("mse", mse_of(self.subject), properties.mse)

    @accepts_known
    def consistency(self) -> Derivation:
        """The result is true where the estimator is proved to tend to its target in probability."""
        return self._derived("consistency", self.statistic, properties.consistency)

    @accepts_known
    def efficiency(self) -> Derivation:
        """The Cramér-Rao bound over the variance: 1 where the bound is attained."""
        return self._derived("efficiency", Var(self.statistic), properties.efficiency)

    @accepts_known
    def law(self) -> Law:
        """The exact law of its formula, at every sample size."""
        from symlik.inference.distributions.questions import estimator_law
        from symlik.law import derive_law

        return derive_law(self.model, self.statistic, estimator_law, self.subject)

    @accepts_known
    def limit_law(self) -> Derivation:
        """Its normal law in a large sample. The result is the variance at the sample's size."""
        from symlik.inference.asymptotics.statistics import estimator_limit_law

        return self._derived("limit_law", self.model.unused("V", "W"), estimator_limit_law)

    @accepts_known
    def relative_efficiency(self, other: Estimator) -> Derivation:
        """The other's variance in a large sample over this one's: above 1 where this one is the better."""
        from symlik.inference.asymptotics.statistics import relative_efficiency

        return self._paired("relative_efficiency", other, relative_efficiency)

    @accepts_known
    def unbiased(self) -> Estimator:
        """This estimator, shifted and scaled by constants so that it has no bias."""
        if self.bias().proof.value == 0:
            return self
        proof = self._derived(
            "correction", _named(self.target, estimate_body(self.statistic)), properties.correction
        ).proof
        return Estimator(self.model, EstimatorDefinition(proof.quantity, self.target, proof, self.subject))

    @accepts_known
    def rao_blackwell(self) -> Estimator:
        """Its conditional mean given the sufficient statistic, which has the same mean and no larger variance."""
        from symlik.best_estimators import conditioned

        return Estimator(self.model, conditioned(self.model, self.subject))

    @accepts_known
    def compare(self, other: Estimator) -> Derivation:
        """This estimator's mean squared error minus the other's, and which is the better."""
        return self._paired("comparison", other, properties.comparison)

    def _paired(self, kind: str, other: Estimator, derive: Callable[..., Proof]) -> Derivation:
        if not isinstance(other, Estimator) or base_model(other.model) is not base_model(self.model):
            raise ModelError("an estimator can be compared only with another estimator of the same model")
        if other.target != self.target:
            raise ModelError(f"the two estimators have different targets, {self.target} and {other.target}")
        second = other.subject
        if _printed_alike(self.statistic, other.statistic):
            second = second._replace(statistic=Estimate(other.statistic.label, other.statistic.body, "other"))
        quantity = mse_of(self.subject) - mse_of(second) if kind == "comparison" else self.model.unused("e", "r")
        model = other.model if other.model.known.keys() > self.model.known.keys() else self.model
        if any(model.known.get(c) != values for one in (self, other) for c, values in one.model.known.items()):
            raise ModelError("the two estimators declare different constants: give both the same `known`")
        return run_derivation(model, kind, quantity, derive, self.subject, second)

    def plot(self, values: Any, *, samples: int = 10_000, seed: int = 0) -> Picture:
        """The simulated law beside the derived one, at these parameters and this sample size."""
        from symlik.pictures.sampling_distribution import plot_sampling_distribution

        moments = self.expectation().proof, self.variance().proof
        return plot_sampling_distribution(self.statistic, *moments, values, samples=samples, seed=seed)

    def _with_known(self, known: Sets) -> Estimator:
        return replace(self, model=declaring(self.model, known))

    def _derived(self, kind: str, quantity: Expr, derive: Callable[..., Proof], *before: Any) -> Derivation:
        return run_derivation(self.model, kind, quantity, derive, *before, self.subject)


def derive_mle(model: Declaration, target: Expr) -> Derivation:
    if target in model.params:
        return run_derivation(model, "mle", mle_of(target), maximum.mle, target)
    return run_derivation(model, "mle", target, maximum.mle_of_function, target)


def make_estimator(model: Declaration, what: Any, of: Any) -> Estimator:
    """`what` is a function of the parameters (for its MLE), a formula in the data, or a derivation of one."""
    target = None if of is None else _target(model, of)
    if isinstance(what, Derivation):
        return _from_proof(model, what.proof, target)
    formula = to_internal(model, what)
    is_member = isinstance(formula, Member) and formula.indices == (model.index,)
    if model.depends_on_parameters(formula) and (is_member or not mentions(formula, model.varying)):
        return _from_proof(model, derive_mle(model, formula).proof, formula if target is None else target)
    if model.depends_on_parameters(formula):
        raise ModelError(f"an estimator cannot hold an unknown parameter, as {what} does")
    if model.n != 1 and model.varies(formula):
        raise ModelError(f"{what} holds an observation outside any sum: write model.mean(...), model.max(...) or x[1]")
    target = parameter_named(model, None) if target is None else target
    return Estimator(model, EstimatorDefinition(_named(target, formula), target))


def with_name(estimator: Estimator, name: Any) -> Estimator:
    """The estimator under the author's symbol. The LaTeX is parsed and rebuilt, and never passed on."""
    from symlik.inference.maximum.sum_forms import name_sums
    from symlik.render.formula.letters import Letters, is_typeset_as_symbol, letter_of
    from symlik.render.notation import STANDARD

    if not isinstance(name, str) or len(name) > _LONGEST_NAME or not is_typeset_as_symbol(name.strip()):
        raise ModelError(
            "`name` must be a word, or one letter with an accent, a subscript or a power, "
            f"such as S^2, T_1 or \\tilde\\theta, not {name!r}"
        )
    model, subject, name = estimator.model, estimator.subject, name.strip()
    letters, wanted = Letters(model, STANDARD), letter_of(name)
    for symbol, letter in letters.own.items():
        spellings = [letter, letters.capital(letter)] if symbol in model.support else [letter]
        if wanted._replace(superscript="") in spellings:
            raise ModelError(
                f"the name {name} is taken by the model's {symbol}: choose another letter, or add an accent"
            )
    formula = subject.statistic.body if isinstance(subject.statistic, Estimate) else subject.statistic
    # A sum of squares gets the letter that it has in the MLE, so that notes prove its law once.
    return Estimator(model, subject._replace(statistic=Estimate(name, name_sums(model, formula), "own")))


def _definition(model: Declaration, subject: EstimatorDefinition) -> Proof:
    name = subject.statistic
    key = "estimator.proposed" if isinstance(name, Named) else "estimator.proposed_formula"
    formula = name.body if isinstance(name, Named) else name
    return closed(model, "estimator", name, formula, phrase(key, estimator=name))


def _target(model: Declaration, of: Any) -> Expr:
    target = parameter_named(model, of) if isinstance(of, str) else to_internal(model, of)
    if not model.depends_on_parameters(target) or mentions(target, model.random) or model.varies(target):
        raise ModelError(f"the target must be a function of the parameters, and {of} is not")
    return target


def _named(target: Expr, formula: Expr) -> Expr:
    return Estimate(target.name, formula, "tilde") if isinstance(target, Symbol) else formula


def _printed_alike(first: Expr, second: Expr) -> bool:
    named = isinstance(first, Estimate) and isinstance(second, Estimate)
    return named and first != second and (first.label, first.mark) == (second.label, second.mark)


def _from_proof(model: Declaration, proof: Proof, target: Expr | None) -> Estimator:
    if base_model(proof.model) is not base_model(model):
        raise ModelError("the derivation belongs to another model: pass its `.result` as the formula")
    model = proof.model if proof.model.known.keys() > model.known.keys() else model
    name, value = proof.quantity, proof.value
    if getattr(name, "is_Matrix", False) or (value is not None and model.depends_on_parameters(value)):
        raise ModelError(f"this {proof.kind} derivation does not give one formula in the data alone")
    if target is None:
        target = parameter_named(model, name.label if isinstance(name, Estimate) else None)
    if value is not None:
        name = name.func(name.args[0], value, *name.args[2:]) if isinstance(name, Named) else value
    return Estimator(model, EstimatorDefinition(name, target, proof))
