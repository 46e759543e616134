"""The exact law of a random variable, and the questions that can be asked about it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from types import ModuleType
from typing import Any, ClassVar

from sympy import Expr, ImmutableMatrix, Interval, MatrixSymbol, S, Set, Symbol, Tuple

from symlik.derivation import Derivation, rule_for, run_derivation
from symlik.errors import ModelError
from symlik.inference.bayes import probabilities
from symlik.inference.distributions import questions
from symlik.inference.distributions.exact_law import ExactLaw
from symlik.known_constants import accepts_known, declaring
from symlik.proof.attempt import attempt
from symlik.proof.declaration import Declaration
from symlik.proof.declare import Sets
from symlik.proof.domain import PositiveDefinite
from symlik.proof.matrices import is_matrix, shape_of, shape_text
from symlik.proof.nodes import mentions
from symlik.proof.steps import Proof
from symlik.proof.translate import symbol_table, to_exact, to_internal, to_public

_COMMON_NAMES = {"Pascal": "negative binomial"}


@dataclass(frozen=True, repr=False)
class Law(Derivation):
    """A derivation of a law. Its `result` is the density, or the mass function, at the point `variable`."""

    model: Declaration
    found: ExactLaw | None
    """None where the outcome is undecided."""
    _questions: ClassVar[ModuleType] = questions

    def __repr__(self) -> str:
        if self.found is None:
            return f"<Law: {self.outcome}>"
        named = self.found.named
        arguments = f"({', '.join(str(to_public(self.model, part)) for part in named.arguments)})" if named else ""
        return f"<Law: {self.found.name or 'with no name'}{arguments}>"

    @property
    def name(self) -> str | None:
        """Such as "normal" or "chi-squared". None for a law that has no name, or that was not found."""
        name = self.found.name if self.found else None
        return _COMMON_NAMES.get(name or "", name)

    @property
    def variable(self) -> Symbol:
        """The symbol in which `result` is written: t, or another letter if the model uses that one."""
        if self.found is None:
            raise self._no_formula()
        return self.model.point_letter

    @cached_property
    def result(self) -> Any:
        return self.density(self.variable).result

    def at(self, values: Any) -> Any:
        return self.density(self.variable).at(values)

    @accepts_known
    def density(self, point: Any) -> Derivation:
        """At a number or a new symbol. For a discrete law, the probability of that value."""
        return self._derived("law_density", self._questions.density_proof, point, S.Reals)

    @accepts_known
    def cdf(self, point: Any) -> Derivation:
        """The probability of a value that is at most the point."""
        return self._derived("law_cdf", self._questions.cdf_proof, point, S.Reals)

    @accepts_known
    def quantile(self, level: Any) -> Derivation:
        """The least point at which the distribution function reaches the level."""
        exact = to_exact(level)
        if isinstance(exact, Expr) and exact.is_number and not (exact.is_positive and (1 - exact).is_positive):
            raise ModelError(f"a quantile's level must lie strictly between 0 and 1, and {level} does not")
        return self._derived("law_quantile", self._questions.quantile_proof, level, Interval.open(0, 1))

    def _check_point(self, given: Expr, point: Expr) -> None:
        if mentions(point, self.model.random):
            raise ModelError(f"{given} depends on the observations: give a number, or a symbol that the model lacks")

    def _with_known(self, known: Sets) -> Law:
        return replace(self, model=declaring(self.model, known))

    def _derived(self, kind: str, derive: Callable[..., Proof], given: Any, values: Set) -> Derivation:
        """A symbol that stands alone, and that the model lacks, takes these values."""
        model, given = self.model, Symbol(given) if isinstance(given, str) else to_exact(given)
        if isinstance(given, Symbol) and given.name not in symbol_table(model):
            model = declaring(model, {given: values})
        if not isinstance(given, Expr) or given.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit) or given.is_infinite:
            raise ModelError(f"expected a finite real number or a symbol, not {given}")
        argument = to_internal(model, given)
        self._check_point(given, argument)
        if self.found is None:
            return Derivation(self.proof)
        return run_derivation(model, kind, self.found.statistic, derive, self.found, argument)


class PosteriorLaw(Law):
    """A law given the sample, so its formulas hold the data and no parameter."""

    _questions: ClassVar[ModuleType] = probabilities

    def _check_point(self, given: Expr, point: Expr) -> None:
        if self.model.depends_on_parameters(point) or self.model.varies(point):
            raise ModelError(f"{given} is not fixed by the sample: give a number, or a symbol that the model lacks")


class VectorLaw(Law):
    """The law of a vector or a matrix. It has a density, and no distribution function."""

    @property
    def variable(self) -> Any:
        assert self.found is not None
        return MatrixSymbol(super().variable.name, *to_public(self.model, Tuple(*shape_of(self.found.statistic) or ())))

    def _derived(self, kind: str, derive: Callable[..., Proof], given: Any, values: Set) -> Derivation:
        from symlik.inference.normal_theory.laws import density_proof

        assert self.found is not None
        model, statistic, shape = self.model, self.found.statistic, shape_of(self.found.statistic)
        if kind != "law_density":
            raise ModelError("a vector or a matrix has no quantiles or distribution function: ask about one entry")
        if isinstance(given, Symbol):
            given = MatrixSymbol(given.name, *self.variable.shape)
        if isinstance(given, MatrixSymbol) and given.name not in symbol_table(model):
            model = declaring(model, {given: PositiveDefinite if "Wishart" in str(self.name) else values})
        point = to_internal(model, ImmutableMatrix(given) if isinstance(given, list | tuple) else given)
        if shape_of(point) != shape:
            raise ModelError(
                f"the law is that of a {shape_text(shape)} matrix, and the point is {shape_text(shape_of(point))}: "
                "give a MatrixSymbol of that shape, and its value to `at`"
            )
        self._check_point(given, point)
        return run_derivation(model, kind, statistic, density_proof, self.found, point)


def derive_law(
    model: Declaration, quantity: Expr, find: Callable[..., ExactLaw | Proof], *arguments: Any, posterior: bool = False
) -> Law:
    """`find(model, *arguments)` under the time limit. It gives the law, or the proof that there is none."""
    found: list[ExactLaw] = []

    def derive() -> Proof:
        by_table = "families" in model.structure or (posterior and "matrices" in model.structure)
        rule = rule_for(model, "posterior_density" if posterior else "law", find) if by_table else find
        if isinstance(law := rule(model, *arguments), Proof):
            return law
        found.append(law)
        return law.lemma

    proof = attempt(model, "posterior_density" if posterior else "law", quantity, derive)
    law = found[0] if found and found[0].lemma is proof else None
    return (VectorLaw if law and is_matrix(law.statistic) else PosteriorLaw if posterior else Law)(proof, model, law)
