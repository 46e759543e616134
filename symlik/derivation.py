"""What every question about a model returns."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from sympy import Basic, Expr

from symlik.errors import NoResultError
from symlik.inference.abbreviations import prepare_for_display
from symlik.numeric.result_value import result_at
from symlik.numeric.user_values import name_lone_sample, with_fixed_constants
from symlik.proof.attempt import OUT_OF_TIME, attempt, why_undecided
from symlik.proof.claims import Claim
from symlik.proof.declaration import Declaration
from symlik.proof.steps import Outcome, Proof, phrase
from symlik.proof.translate import public_relation, to_public
from symlik.supported_questions import require_supported
from symlik.time_limits import OutOfTimeError, bounded

if TYPE_CHECKING:
    from symlik.render.arrangement import Audit
    from symlik.verify import Report

T = TypeVar("T")


@dataclass(frozen=True)
class ProofStep:
    """One step of a derivation, in words."""

    rule: str
    reason: str
    says: str
    claim: Claim | None = field(repr=False)

    def __str__(self) -> str:
        return f"{self.says}   [{self.reason}]" if self.says and self.says not in self.reason else self.reason


@dataclass(frozen=True, repr=False)
class Derivation:
    """A result with its proof. Printing and verifying load their own modules, so deriving does not wait for them."""

    proof: Proof

    @property
    def shown(self) -> Proof:
        """The proof as it is printed and verified, with short names for what the density repeats."""
        return prepare_for_display(self.proof)

    @property
    def outcome(self) -> Outcome:
        return self.proof.outcome

    @cached_property
    def result(self) -> Any:
        """The formula, in the symbols that the model was declared in."""
        return bounded(lambda: to_public(self.proof.model, self._formula()))

    @property
    def conditions(self) -> tuple[Basic, ...]:
        """What the result needs, as SymPy relations."""
        return tuple(public_relation(self.proof.model, condition) for condition in self.proof.conditions)

    @property
    def reason(self) -> str:
        """The finding in words: for an outcome with no formula, why there is none."""
        from symlik.render import text

        return self._in_time(lambda: text.statement(self.shown))

    @cached_property
    def steps(self) -> tuple[ProofStep, ...]:
        """The whole proof, from the density on."""
        from symlik.render import text

        told = (told for proof in self.shown.with_lemmas() for told in text.steps(proof))
        return bounded(lambda: tuple(ProofStep(step.reason.key, why, says, step.claim) for step, why, says in told))

    def at(self, values: Any) -> Any:
        """The result's value. `values` maps symbols or their names to numbers or sequences."""
        values = with_fixed_constants(self.proof.model, name_lone_sample(self.proof.model, values))
        return bounded(lambda: result_at(self.proof, self._formula(), values))

    def function(self) -> Callable[..., Any]:
        """The result as a fast function of NumPy arrays and floats, which it takes by the names of their symbols."""
        from symlik.numeric.numpy_function import NumpyFunction

        return NumpyFunction(self.proof, self._formula())

    def verify(self) -> Report:
        """Check every step and the conclusion again, numerically."""
        from symlik.verify import verify

        return verify(self.shown)

    def latex(self) -> str:
        """The verified statement and its proof, for the body of a document that loads amsmath and amssymb."""
        return self._in_format("fragment")

    def _repr_latex_(self) -> str:
        from symlik.render import standalone

        return self._printed(standalone.statement)

    def _repr_markdown_(self) -> str:
        return self._in_format("markdown")

    def __str__(self) -> str:
        return self._in_format("text")

    def __repr__(self) -> str:
        if self.outcome is Outcome.CLOSED:
            with suppress(ValueError, OutOfTimeError):  # Python refuses to print a very long integer
                return f"<Derivation {self.proof.kind}: {self.result}>"
        return f"<Derivation {self.proof.kind}: {self.outcome}>"

    if not TYPE_CHECKING:  # a type checker would then allow any attribute

        def __getattr__(self, name):
            asks_estimator = name in ("bias", "consistency", "efficiency", "expectation", "mse", "variance")
            hint = f": ask an estimator, as in model.estimator().{name}()" if asks_estimator else ""
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}{hint}", name=name, obj=self)

    def _in_format(self, format: str) -> str:
        from symlik.render import standalone

        return self._printed(lambda proof, found: standalone.derivation(proof, found, format))

    def _printed(self, printer: Callable[[Proof, Audit], str]) -> str:
        """Checking and printing each have the time limit, so that a check which is cut short can be reported."""
        found = audit(self.shown)
        return self._in_time(lambda: printer(self.shown, found))

    def _in_time(self, words: Callable[[], str]) -> str:
        """That a limit ran out can be said under any limit."""
        return words() if self.outcome is Outcome.UNDECIDED else bounded(words)

    def _formula(self) -> Expr:
        if self.proof.value is None:
            raise self._no_formula()
        return self.proof.value

    def _no_formula(self) -> NoResultError:
        return NoResultError(f"there is no formula, as the outcome is {self.outcome}. {self.reason}")


def audit(proof: Proof) -> Audit:
    """Verify a proof, and say what of it may be printed."""
    from symlik.render.arrangement import Audit
    from symlik.verify import verify

    report = verify(proof)
    if not report:
        return Audit(phrase("notes.failed" if report.failed else "notes.not_checked"))
    steps = tuple(check.step for check in report.unchecked if check.step)
    return Audit(None, steps, tuple(check.proof for check in report.unchecked if check.step is None))


def rule_for(model: Declaration, kind: str, derive: Callable[..., T]) -> Callable[..., T]:
    """What answers the question in this model. Raises `Undecided` if nothing does."""
    if "families" in model.structure:
        from symlik.inference.families.rules import family_rule

        if own := family_rule(model, derive):
            return own
    require_supported(model, kind)
    return derive


def run_derivation(
    model: Declaration, kind: str, quantity: Expr, derive: Callable[..., Proof], *arguments: Any
) -> Derivation:
    """`derive(model, *arguments)` under the time limit, computed once. Running out of time is not remembered."""
    key = (Derivation, derive, arguments)
    if (cached := model.memo.get(key)) is not None:
        return cached

    def prove() -> Proof:
        return rule_for(model, kind, derive)(model, *arguments)

    derivation = Derivation(attempt(model, kind, quantity, prove))
    reason = why_undecided(derivation.proof)
    return derivation if reason and reason.key == OUT_OF_TIME else model.memo.setdefault(key, derivation)
