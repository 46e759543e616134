"""What every question about a model returns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sympy import Basic, Expr

from symlik.errors import NoResultError
from symlik.inference.spelling import as_shown
from symlik.limits import bounded
from symlik.numeric.given import value_at
from symlik.proof.attempt import OUT_OF_TIME, attempt, why_undecided
from symlik.proof.claims import Claim
from symlik.proof.declaration import Declaration
from symlik.proof.steps import Outcome, Proof
from symlik.proof.translate import public_relation, to_public

if TYPE_CHECKING:
    from symlik.verify import Report


@dataclass(frozen=True)
class ProofStep:
    """One step of a derivation, in words."""

    rule: str
    reason: str
    says: str
    claim: Claim | None

    def __str__(self) -> str:
        return f"{self.says}   [{self.reason}]" if self.says and self.says not in self.reason else self.reason


@dataclass(frozen=True, repr=False)
class Derivation:
    """A result with its proof. Printing and verifying load their own modules, so deriving does not wait for them."""

    proof: Proof

    @property
    def shown(self) -> Proof:
        """The proof as it is printed and verified, with short names for what the density repeats."""
        return as_shown(self.proof)

    @property
    def outcome(self) -> Outcome:
        return self.proof.outcome

    @cached_property
    def result(self) -> Any:
        """The formula, in the symbols that the model was declared in."""
        return to_public(self.proof.model, self._formula())

    @property
    def conditions(self) -> tuple[Basic, ...]:
        """What the result needs, as SymPy relations."""
        return tuple(public_relation(self.proof.model, condition) for condition in self.proof.conditions)

    @property
    def reason(self) -> str:
        """The finding in words: for an outcome with no formula, why there is none."""
        from symlik.render import text

        return text.statement(self.shown)

    @cached_property
    def steps(self) -> tuple[ProofStep, ...]:
        """The whole proof, from the density on."""
        from symlik.render import text

        return tuple(
            ProofStep(step.reason.key, text.reason(proof, step), text.claim(proof, step), step.claim)
            for proof in self.shown.with_lemmas()
            for step in (*proof.steps, *proof.remarks)
        )

    def at(self, values: Any) -> Any:
        """The result's value. `values` maps symbols or their names to numbers or sequences."""
        return bounded(lambda: value_at(self.proof.model, self._formula(), self.proof.conditions, values))

    def verify(self) -> Report:
        """Check every step and the conclusion again, numerically."""
        from symlik.verify import verify

        return verify(self.shown)

    def latex(self) -> str:
        """The statement and its proof, for the body of a document that loads amsmath and amssymb."""
        from symlik.render import inline

        return inline.latex(self.shown)

    def _repr_latex_(self) -> str:
        return self.latex()

    def _repr_markdown_(self) -> str:
        from symlik.render import inline

        return inline.notebook(self.shown)

    def __str__(self) -> str:
        from symlik.render import text

        return text.derivation(self.shown)

    def __repr__(self) -> str:
        shown = self.result if self.outcome is Outcome.CLOSED else self.outcome
        return f"<Derivation {self.proof.kind}: {shown}>"

    def _formula(self) -> Expr:
        if self.proof.value is None:
            raise NoResultError(f"there is no formula, as the outcome is {self.outcome}. {self.reason}")
        return self.proof.value


def derived(model: Declaration, kind: str, quantity: Expr, derive: Callable[..., Proof], *arguments: Any) -> Derivation:
    """`derive(model, *arguments)` under the time limit, computed once. Running out of time is not remembered."""
    key = (Derivation, derive, arguments)
    if key in model.memo:
        return model.memo[key]
    derivation = Derivation(attempt(model, kind, quantity, lambda: derive(model, *arguments)))
    reason = why_undecided(derivation.proof)
    return derivation if reason and reason.key == OUT_OF_TIME else model.memo.setdefault(key, derivation)
