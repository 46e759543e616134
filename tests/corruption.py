"""Mutation testing of the verifier: corrupt each formula that the notes print, and see whether it is rejected.

`python tests/corruption.py derivations/normal.py ...` prints the share caught in each file, and what survived.

A formula is corrupted once, in a way that makes its claim false. For most that is 3f/2 + 1/3. Where that could leave
the claim true, as it would a weakened inequality or a factor of the same sign, `_FALSIFIED` has the kind's own way.
"""

import runpy
import sys
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from sympy import Abs, Expr, ImmutableMatrix, Integral, MatrixBase, Rational, S, Sum, Symbol, exp

from symlik.laws import Distribution
from symlik.proof import claims
from symlik.proof.domain import Domain
from symlik.proof.families import FamilyLetter, Member
from symlik.proof.matrices import Eye, entry_of, is_matrix, shape_of, transpose
from symlik.proof.nodes import Expect, Moment, outermost
from symlik.proof.steps import Phrase, Proof
from symlik.proof.translate_matrices import ones
from symlik.render.arrangement import ResultArranger
from symlik.render.catalogue import ENGLISH, gaps_in
from symlik.verify import verify

DERIVATIONS = sorted((Path(__file__).parents[1] / "derivations").glob("*.py"))
# These fields name a variable, and hold no formula.
_LETTERS = ("variable", "variables", "unknown", "parameter", "parameters", "symbols", "quantile", "side")


class Corruption(NamedTuple):
    place: str
    proof: Proof
    """With the one formula changed."""

    def is_rejected(self) -> bool:
        """Whether the notes would leave the result out. A step that is merely marked as unchecked has survived."""
        return not verify(self.proof)


def changed(formula):
    if formula.is_infinite:
        return S.One
    if shape := shape_of(formula):  # adding a number would be caught by its shape alone
        return 3 * formula / 2 + ones(shape[0]) * transpose(ones(shape[1])) / 3
    # The second form is for the one number that the first leaves as it is.
    return 3 * formula / 2 + Rational(1, 3) if formula != Rational(-2, 3) else S.One


def _is_common_value(member, value):
    """As in the null mu_k = m. Any function of a free m gives the same null, so the members are moved apart."""
    return isinstance(member, Member) and isinstance(value, Symbol) and not is_matrix(value)


def _past_the_other_side(claim, field):
    if claim.op == "=" and field == "right" and _is_common_value(*claim.sides):
        return claim.right + claim.left.indices[-1]
    if claim.op == "=":
        return changed(getattr(claim, field))
    other = claim.right if field == "left" else claim.left
    if shape := shape_of(claim.left) or shape_of(claim.right):
        return other + (1 if claim.op.startswith("<") == (field == "left") else -1) * Eye(shape[0])
    if claim.op == "!=" or other.is_infinite:
        return other
    return other + (1 if claim.op.startswith("<") == (field == "left") else -1)


def _convergent(claim, field):
    node = next(outermost(claim.expr, (Moment, Integral, Sum)))
    if isinstance(node, Moment):
        return Expect(exp(-Abs(node.body)))
    return node.func(exp(-sum(variable**2 for variable in node.variables)), *node.limits)


def _first_entry(symbol):
    if is_matrix(symbol):
        return entry_of(symbol, S.Zero)
    return Member(symbol, *(low for low, _ in symbol.ranges)) if isinstance(symbol, FamilyLetter) else symbol


def _negated(claim, field):
    return -getattr(claim, field)


def _tilted(claim, field):
    return claim.objective + sum(_first_entry(s) if is_matrix(s) else s for s in claim.objective.free_symbols)


_FALSIFIED = {
    ("Relation", "left"): _past_the_other_side,
    ("Relation", "right"): _past_the_other_side,
    ("SameSign", "first"): _negated,
    ("SameSign", "second"): _negated,
    ("OneRoot", "expr"): _negated,
    ("FreeOf", "expr"): lambda claim, field: claim.expr + _first_entry(claim.symbols[0]),
    ("NotIdenticallyZero", "expr"): lambda claim, field: S.Zero,
    # A test of one level has every higher level too.
    ("HasSize", "level"): lambda claim, field: claim.level / 10,
    ("Diverges", "expr"): _convergent,
    ("InfiniteAt", "expr"): lambda claim, field: exp(-Abs(claim.expr)),
    ("Independent", "first"): lambda claim, field: claim.second,
    ("Independent", "second"): lambda claim, field: claim.first,
    ("Tends", "expr"): lambda claim, field: -claim.expr if claim.limit.is_infinite else claim.expr + 1,
    **{(kind, "objective"): _negated for kind in ("Maximum", "Minimum", "NoMaximum", "Concave")},
    # Negating would keep stationary points stationary, and a flat stretch flat.
    **{(kind, "objective"): _tilted for kind in ("Stationary", "ManyMaxima")},
}


def variants(part: Any, asserted: bool = True):
    """Copies of a claim or a term, each with one formula corrupted, and the path to that formula."""
    if isinstance(part, MatrixBase):
        for k, entry in enumerate(part):
            yield f"[{k}]", ImmutableMatrix(*part.shape, [*part[:k], changed(entry), *part[k + 1 :]])
    elif isinstance(part, Expr) or type(part) is int:
        yield "", 2 * part + 1 if type(part) is int else changed(part)
    elif isinstance(part, Domain):
        low = S.One if part.low.is_infinite else part.low + (1 if part.discrete else S.Half)
        yield ".low", replace(part, low=low, values=part.values and part.values[1:])
    elif isinstance(part, Distribution):
        for k, argument in enumerate(part.arguments):
            yield f"[{k}]", replace(part, arguments=(*part.arguments[:k], changed(argument), *part.arguments[k + 1 :]))
    elif isinstance(part, Phrase):
        for k, (name, term) in enumerate(part.terms):
            for path, new in (
                variants(term, False) if name in gaps_in(ENGLISH[part.key]) and not _is_letter(term) else ()
            ):
                yield f"@{name}{path}", replace(part, terms=(*part.terms[:k], (name, new), *part.terms[k + 1 :]))
    elif isinstance(part, tuple) and len(part) == 2 and asserted and _is_common_value(*part):
        yield "[1]", (part[0], part[1] + part[0].indices[-1])
    elif isinstance(part, tuple):
        for k, member in enumerate(part):
            names = _is_letter(member) and (not asserted or (k == 0 and len(part) == 2))
            for path, new in () if names else variants(member, asserted):
                yield f"[{k}]{path}", (*part[:k], new, *part[k + 1 :])
    elif isinstance(part, claims.Claim):
        kind = type(part).__name__
        for name in (field.name for field in fields(part) if field.name not in _LETTERS):
            inner, own = getattr(part, name), _FALSIFIED.get((kind, name))
            plain = isinstance(inner, Expr) and not inner.is_Matrix
            for path, new in [("", own(part, name))] if own and plain else variants(inner):
                yield f" {kind}.{name}{path}", replace(part, **{name: new})


def _is_letter(term):
    return isinstance(term, Symbol | Member)


def corruptions_of(proof: Proof):
    """A claim is corrupted with its sentence's terms removed, so that only the numerical test can reject it."""
    for part in ("steps", "remarks"):
        steps = getattr(proof, part)
        for k, step in enumerate(steps):
            bare = replace(step, reason=Phrase(step.reason.key))
            corrupt = [(path, replace(bare, claim=claim)) for path, claim in variants(step.claim)]
            corrupt += [(path, replace(step, reason=reason)) for path, reason in variants(step.reason)]
            for path, new in corrupt:
                statement = Phrase(proof.statement.key)
                others = {part: (*steps[:k], new, *steps[k + 1 :]), "statement": statement}
                yield Corruption(f"{proof.kind}: {step.reason.key}{path}", replace(proof, **others))
    key = f"{proof.kind}: {proof.statement.key}"
    for path, claim in variants(proof.conclusion):
        bare = replace(proof, conclusion=claim, statement=Phrase(proof.statement.key), value=None)
        yield Corruption(f"{key} conclusion{path}", bare)
    for path, statement in variants(proof.statement):
        yield Corruption(f"{key}{path}", replace(proof, statement=statement))
    for path, value in variants(proof.value):
        yield Corruption(f"{key} result{path}", replace(proof, value=value))


@cache
def printed_proofs(file: Path) -> tuple[Proof, ...]:
    """The results that a file's notes give, and their lemmas."""
    found, result = {}, ResultArranger.result

    def record(self, proof, audit):
        given = result(self, proof, audit)
        found.update(dict.fromkeys(proof.with_lemmas() if given else ()))
        return given

    with patch.object(ResultArranger, "result", record):
        str(runpy.run_path(str(file))["notes"])
    return tuple(found)


def corruptions(file: Path) -> list[Corruption]:
    proofs = printed_proofs(file)
    # Otherwise every corruption would count as rejected.
    assert [str(verify(proof)) for proof in proofs if not verify(proof)] == []
    return [corruption for proof in proofs for corruption in corruptions_of(proof)]


def survivors(tried) -> list[str]:
    return [corruption.place for corruption in tried if not corruption.is_rejected()]


if __name__ == "__main__":
    for file in map(Path, sys.argv[1:]) if sys.argv[1:] else DERIVATIONS:
        tried = corruptions(file)
        left = survivors(tried)
        print(f"{file.stem}: {len(tried) - len(left)} of {len(tried)} rejected", *left, sep="\n  ", flush=True)
