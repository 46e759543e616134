"""The result of a check: a status, with a counterexample and a likely mistake if it is refuted."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple, TypeVar

from sympy import Basic, Expr

from symlik.errors import SymlikError, internal_error
from symlik.proof.claims import Claim
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Named, outermost
from symlik.proof.steps import definition
from symlik.proof.translate import to_public

T = TypeVar("T")

_MOST_SHOWN = 20


class Status(StrEnum):
    PROVED = "proved"
    AGREES = "agrees"
    """At every point that was tried, with no symbolic proof."""
    UNDECIDED = "undecided"
    REFUTED = "refuted"


@dataclass(frozen=True)
class Counterexample:
    values: dict[str, Any]
    """By name, in exact numbers and lists of them, as `Derivation.at` takes them."""
    claimed: Expr
    right: Expr
    finding: str = "it gives {claimed}, and the right value is {right}"
    simpler: Callable[[], Counterexample] | None = field(default=None, compare=False, repr=False)
    """Looks for one in round numbers."""

    def simplified(self) -> Counterexample:
        return replace(self.simpler(), finding=self.finding) if self.simpler else self

    def __str__(self) -> str:
        place = ", ".join(f"{name} = {_format_value(value)}" for name, value in self.values.items())
        digits = next(
            (d for d in (6, 12, 24, 48) if _format_number(self.claimed, d) != _format_number(self.right, d)), 6
        )
        finding = self.finding.format(
            claimed=_format_number(self.claimed, digits), right=_format_number(self.right, digits)
        )
        return f"at {place}, {finding}" if place else finding


class TrialResult(NamedTuple):
    """Of a comparison in floats."""

    holds: bool | None
    """None if it holds at some points only, or has a value at too few."""
    example: Counterexample | None = None


@dataclass(frozen=True, repr=False)
class Verdict:
    """True if the status is `proved` or `agrees`."""

    status: Status
    model: Declaration = field(compare=False)
    reading: Basic | Claim | None = None
    """What was checked, in symlik's nodes."""
    expected: Basic | Claim | None = None
    counterexample: Counterexample | None = None
    slip: str = ""
    """The likely mistake, where it is a common one."""
    reason: str = ""
    diagnose: Callable[[], str] | None = field(default=None, compare=False)
    """Finds the slip. Most refutations are of readings that are then discarded, so `explained` calls it."""

    def __bool__(self) -> bool:
        return self.status in (Status.PROVED, Status.AGREES)

    def with_slip(self, slip: str) -> Verdict:
        return replace(self, slip=slip, diagnose=None)

    def noting(self, words: str) -> Verdict:
        """With these words after its reason."""
        return replace(self, reason=", ".join(filter(None, [self.reason, words])))

    def about(self, reading: Basic | Claim) -> Verdict:
        """As the verdict on a claim of which it tested a consequence, whose correction would mislead."""
        return replace(self, reading=reading, expected=None, slip="", diagnose=None)

    def with_finding(self, finding: str) -> Verdict:
        """With other words for its counterexample, if it has one."""
        return replace(self, counterexample=self.counterexample and replace(self.counterexample, finding=finding))

    @property
    def formula(self) -> Any:
        """The claim as it was read, in the symbols that the model was declared in."""
        return to_public(self.model, self.reading) if isinstance(self.reading, Basic) else None

    @property
    def read_as(self) -> str:
        return plain_text(self.model, self.reading)

    @property
    def details(self) -> list[tuple[str, str]]:
        """All but the status, as labelled lines."""
        expected = self.expected if self.status is Status.REFUTED else None
        lines = [
            ("read as", self.read_as),
            ("should be", plain_text(self.model, expected)),
            ("where", ", ".join(plain_text(self.model, definition(name)) for name in self._new_letters(expected))),
            ("counterexample", str(self.counterexample or "")),
            ("likely slip", self.slip),
        ]
        return [(label, text) for label, text in lines if text]

    def _new_letters(self, expected: Basic | Claim | None) -> list[Named]:
        """The names that a proof gave to its sums, which the author has not seen."""
        own = {*self.model.where.values(), *(self.reading.atoms(Named) if isinstance(self.reading, Basic) else ())}
        names = outermost(expected, Named) if isinstance(expected, Basic) else ()
        return [name for name in dict.fromkeys(names) if type(name) is Named and name not in own]

    @property
    def headline(self) -> str:
        return f"{self.status}: {self.reason}" if self.reason else str(self.status)

    def __str__(self) -> str:
        return "\n".join([self.headline, *(f"  {label + ':':16}{text}" for label, text in self.details)])

    __repr__ = __str__

    def _repr_markdown_(self) -> str:
        from symlik.render.formula import latex
        from symlik.render.writers.markdown import markdown_escaped

        formulas = {"read as": self.reading, "should be": self.expected}
        lines = (
            f"- {label}: "
            + (f"${latex(self.model, formulas[label])}$" if label in formulas else markdown_escaped(text))
            for label, text in self.details
        )
        return "\n".join([f"**{markdown_escaped(self.headline)}**", "", *lines])


def undecided(model: Declaration, reason: str, reading: Basic | Claim | None = None) -> Verdict:
    return Verdict(Status.UNDECIDED, model, reading, reason=reason)


def weakest(verdicts: Iterable[Verdict]) -> Verdict:
    """The first of those that say the least for a claim made of several."""
    return max(verdicts, key=lambda verdict: list(Status).index(verdict.status))


def strongest(verdicts: Iterable[Verdict]) -> Verdict:
    """The first of those that say the most for a claim that has several readings."""
    return min(verdicts, key=lambda verdict: list(Status).index(verdict.status))


def undecided_on_error(model: Declaration, work: Callable[[], T]) -> T | Verdict:
    """SymPy raises all manner of things on odd formulas, and the other rows of a document should survive that."""
    try:
        return work()
    except SymlikError:
        raise
    except Exception as error:
        return undecided(model, f"symlik failed on it, with {internal_error(error)}")


def plain_text(model: Declaration, shown: Basic | Claim | None) -> str:
    from symlik.render.formula import plain

    return "" if shown is None else plain(model, shown)


def _format_value(value: Any) -> str:
    if not isinstance(value, list):
        return _format_number(value, 14)
    rest = ", …" if len(value) > _MOST_SHOWN else ""
    return f"({', '.join(map(_format_value, value[:_MOST_SHOWN]))}{rest})"


def _format_number(value: Expr, digits: int) -> str:
    from mpmath import nstr

    if value.is_Rational and value.q < 100 and 10**4 % value.q:
        return str(value)
    if not value.is_finite or not value.is_real:
        return {"oo": "∞", "-oo": "-∞"}.get(str(value), "no real number")
    return nstr(value._to_mpmath(4 * digits + 10), digits).removesuffix(".0")
