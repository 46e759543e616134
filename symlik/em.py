"""The EM algorithm of a model with incomplete data, and the questions that can be asked about it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from sympy import Expr, S

from symlik.derivation import Derivation, run_derivation
from symlik.em_iterations import Iterations, iterate
from symlik.inference.distributions.exact_law import ExactLaw
from symlik.inference.incomplete import em, m_step
from symlik.inference.likelihood import log_likelihood
from symlik.law import Law, derive_law
from symlik.proof.attempt import attempt
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import copy_model
from symlik.proof.latent import AllParameters
from symlik.proof.named_functions import UNKNOWN, FunctionRole, named_function
from symlik.proof.steps import Proof, Undecided
from symlik.proof.translate import parameter_named


@dataclass(frozen=True, repr=False)
class EM:
    """In each result the model's parameters are the current ones, and the free ones end in `_new`."""

    model: Declaration

    def __repr__(self) -> str:
        return f"<EM in {self.model.parameter_list}>"

    def e_step(self) -> Law:
        """The law of one observation's latent variable, given that observation."""
        unit = _one_observation(self.model)
        return derive_law(unit, self._unknown(), lambda _: _conditional_law(self.model), posterior=True)

    def q(self) -> Derivation:
        """The mean of the complete-data log-likelihood under that law."""
        return self._derived("em_q", em.expected_log_likelihood)

    def update(self, parameter: Any = None) -> Derivation:
        """That parameter's part of the maximiser of Q; with no argument, all of it."""
        if parameter is None:
            return self._derived("em_update", m_step.m_step)
        return self._derived("em_update", m_step.update, parameter_named(self.model, parameter))

    def ascent(self) -> Derivation:
        """The proof that an update cannot lower the likelihood."""
        return self._derived("em_ascent", m_step.ascent)

    def iterate(self, values: Any, steps: int = 5) -> Iterations:
        """Apply the updates. `values` has the data and the start, as for `.at`."""
        model = self.model
        updates = {parameter: self._derived("em_update", m_step.update, parameter) for parameter in model.params}
        return iterate(
            model, updates, run_derivation(model, "log_likelihood", model.log_lik, log_likelihood), values, steps
        )

    def _unknown(self) -> Expr:
        return named_function(FunctionRole.OBJECTIVE, UNKNOWN, AllParameters(""))

    def _derived(self, kind: str, derive: Callable[..., Proof], *arguments: Any) -> Derivation:
        return Derivation(attempt(self.model, kind, self._unknown(), lambda: derive(self.model, *arguments)))


@once
def _one_observation(model: Declaration) -> Declaration:
    return copy_model(em.em_model(model), n=S.One)


@once
def _conditional_law(model: Declaration) -> ExactLaw:
    if (law := em.e_step(model).law) is None:
        raise Undecided("incomplete.several")
    if law.lemma is not em.e_step(model).lemma:  # under censoring, the law speaks of fewer observations than Q does
        return replace(law, lemma=replace(law.lemma, model=_one_observation(model)))
    return replace(law, lemma=em.e_step_lemma(model, _one_observation(model)))
