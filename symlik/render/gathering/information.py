"""The information matrix, the Cramér–Rao bounds and the estimators that attain them, as three parts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from sympy import ImmutableMatrix

from symlik.proof.claims import AllOf, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.matrices import transpose
from symlik.proof.nodes import Info
from symlik.proof.steps import Proof, Step, phrase, signpost
from symlik.render.document import Math, Style
from symlik.render.formula.printer import Printer
from symlik.render.formula.width import formula_width
from symlik.render.gathering.parts import Part, counted, of_kind, part_of, stated, steps_of, term_of
from symlik.render.repeated_steps import merge_rows

_DERIVATIVES = ("information.differentiate", "information.differentiate_again")
_BY_LINEARITY = {
    "expectation.linearity",
    "expectation.about_the_mean",
    "expectation.insert",
    "expectation.insert_one",
    "integral.simplify",
    "law.moments_of_relative",
}
_BY_SYMMETRY = ("integral.even", "integral.odd")
_CONSTANTS_OUTSIDE = ("expectation.linearity", "expectation.insert", "expectation.insert_one")
_ALL_ALIKE = ("information.two_values", "regression.information")
_MOST_COLUMNS = 5
_WIDEST_MATRIX = 40.0
_MARGIN = 6.0


def includes(proof: Proof) -> bool:
    return proof.kind in ("information", "cramer_rao", "efficiency")


def parts(proofs: Sequence[Proof], style: Style) -> list[Part]:
    model, matrix = proofs[0].model, of_kind(proofs, "information")
    bounds = [proof for proof in of_kind(proofs, "cramer_rao") if term_of(proof, "target") in model.params]
    bounds = [] if "matrices" in model.structure else bounds
    efficient = [proof for proof in proofs if proof.statement.key == "estimator.efficient"]
    apart = [proof for proof in of_kind(proofs, "cramer_rao") if proof not in bounds and "families" in model.structure]
    efficient = [proof for proof in efficient if any(bound in proof.uses for bound in (*bounds, *apart))]
    found = [_information(matrix, style)] if matrix else []
    found += [_bounds(bounds, efficient)] if bounds else []
    found += map(part_of, apart)
    found += [_efficient(efficient)] if efficient else []
    return found + [_other(proof) for proof in proofs if proof not in (*matrix, *bounds, *apart, *efficient)]


def _other(proof: Proof) -> Part:
    """An efficiency that is one division needs no row."""
    variances = tuple(lemma for lemma in proof.uses if lemma.kind == "variance")
    if proof.statement.key != "estimator.efficiency" or len(proof.steps) > 2 or not variances:
        return part_of(proof)
    words = phrase("gathered.efficiency", estimator=term_of(proof, "estimator"), value=proof.value)
    return Part((proof,), (stated([proof], words),), (signpost("gathered.divide", results=variances),))


def _information(proofs: Sequence[Proof], style: Style) -> Part:
    entries = [proof for proof in proofs if isinstance(proof.quantity, Info)]
    if not entries:
        return Part(tuple(proofs), tuple(proofs), part_of(proofs[0]).steps)
    model = entries[0].model
    if len(entries) == 1:
        return Part(tuple(proofs), tuple(entries), _one_entry(entries[0]))
    matrix = _matrix(model, {entry.quantity.args: _formula(entry) for entry in entries}, style)
    if matrix is None:
        words = phrase("gathered.entries", display=tuple(entry.conclusion for entry in entries))
    else:
        name = Math(Printer(model, style.notation).information_matrix())
        words = phrase("gathered.matrix", name=name, matrix=matrix)
    return Part(tuple(proofs), (stated(entries, words),), tuple(_all_entries(entries, style)))


def _formula(entry: Proof) -> Any:
    """With the author's names, which the value has unfolded."""
    return entry.conclusion.right if isinstance(entry.conclusion, Relation) else entry.value


def _matrix(model: Declaration, entries: dict[Any, Any], style: Style, beside: float = 0) -> ImmutableMatrix | None:
    """The symmetric matrix, if every entry is there and it fits on a line."""
    entries = {pair[::-1]: transpose(entry) for pair, entry in entries.items() if entry is not None} | entries
    rows = [[entries.get((p, q)) for q in model.params] for p in model.params]
    if len(rows) > _MOST_COLUMNS or any(entry is None for row in rows for entry in row):
        return None
    width = formula_width(Printer(model, style.notation).formula(ImmutableMatrix(rows)))
    return ImmutableMatrix(rows) if width <= min(style.width - _MARGIN - beside, _WIDEST_MATRIX) else None


def _second_derivative(entry: Proof) -> Relation | None:
    rows = [step.claim for step in entry.steps if step.reason.key in _DERIVATIVES and isinstance(step.claim, Relation)]
    return Relation(rows[0].left, "=", rows[-1].right) if rows else None


def _before_the_sum(entry: Proof) -> list[Step]:
    """The steps on one observation."""
    return list(takewhile(lambda step: step.reason.key != "information.whole_sample", steps_of(entry)))


def _moments_used(entry: Proof) -> tuple[Step, ...]:
    """The steps between the second derivative and the sum over the sample, less those that only use linearity."""
    own = _before_the_sum(entry)[1:]
    own = [step for step in own if step.reason.key not in (*_DERIVATIVES, "information.its_mean")]
    routine = list(takewhile(lambda step: step.reason.key in _BY_LINEARITY, reversed(own)))
    # A closing "simplify" may belong to the calculation before, which the first rule of linearity ends.
    while routine and routine[-1].reason.key == "integral.simplify":
        routine.pop()
    return tuple(own[: len(own) - len(routine)])


def _essentials(entry: Proof) -> list[Step]:
    """The steps on one observation, less an integral that symmetry settles and the closing use of linearity."""
    steps: list[Step] = []
    for step in _before_the_sum(entry):
        if step.reason.key.startswith(_BY_SYMMETRY) and steps and steps[-1].reason.key == "expectation.definition":
            step = merge_rows(steps.pop(), step)
        steps.append(step)
    routine = len(list(takewhile(lambda step: step.reason.key in _CONSTANTS_OUTSIDE, reversed(steps))))
    has_moment = any(step.reason.key.startswith(("integral.", "expectation.hence")) for step in steps)
    return steps[: len(steps) - routine] if has_moment else steps


def _one_entry(entry: Proof) -> tuple[Step, ...]:
    """The second derivative in one row, and then its mean."""
    if (derivative := _second_derivative(entry)) is None:
        return entry.steps
    opening, *steps = steps_of(entry)
    first = replace(steps[0], reason=phrase("gathered.differentiate_twice"), claim=derivative)
    steps = [step for step in steps if step.reason.key not in _DERIVATIVES]
    if not entry.model.previous:
        closing = signpost("gathered.change_sign" if entry.model.n == 1 else "gathered.add_over_sample")
        steps = [*takewhile(lambda step: step.reason.key != "information.whole_sample", steps), closing]
    return (opening, first, *steps)


def _all_entries(entries: Sequence[Proof], style: Style) -> Iterator[Step]:
    model = entries[0].model
    if model.samples:
        yield from dict.fromkeys(step for entry in entries for step in entry.steps)
        return
    derivatives = {entry: found for entry in entries if (found := _second_derivative(entry))}
    if len(derivatives) == len(entries) and not model.previous:
        term = derivatives[entries[0]].left.args[0]
        beside = formula_width(Printer(model, style.notation).formula(term))
        hessian = _matrix(model, {entry.quantity.args: one.right for entry, one in derivatives.items()}, style, beside)
        if hessian is None:
            words = phrase("gathered.hessian", parameters=tuple(model.params), display=tuple(derivatives.values()))
        else:
            words = phrase("gathered.hessian_matrix", parameters=tuple(model.params), term=term, matrix=hessian)
        yield replace(entries[0].steps[0], reason=words, claim=AllOf(tuple(derivatives.values())))
        used = [step for steps in dict.fromkeys(map(_moments_used, entries)) for step in steps]
        yield from (step for k, step in enumerate(used) if step.in_chain or step not in used[:k])
        yield signpost("gathered.take_means")
    elif all(entry.steps[0].reason.key in _ALL_ALIKE for entry in entries):
        yield from next((entry for entry in entries if len(set(entry.quantity.args)) == 2), entries[0]).steps
        yield signpost("gathered.other_entries")
    else:
        said: set[Step] = set()
        for entry in entries:
            for step in _essentials(entry) if model.identical else steps_of(entry):
                if step.reason.key != "information.one_score" or step not in said:
                    yield step
                said.add(step)
            if model.identical:
                yield Step(phrase("gathered.entry"), entry.conclusion, in_chain=False)


def _bounds(bounds: Sequence[Proof], efficient: Sequence[Proof]) -> Part:
    """A bound that is attained is written as the variance that attains it."""
    sources = [next((proof for proof in efficient if bound in proof.uses), bound) for bound in bounds]
    each = tuple(
        phrase("gathered.bound_for", bound=term_of(source, "bound"), target=term_of(source, "target"))
        for source in sources
    )
    several = len(bounds[0].model.params) > 1
    words = phrase("gathered.bounds", bounds=each) if several else phrase("gathered.bound", **dict(each[0].terms))
    step = signpost("gathered.diagonal" if several else "gathered.reciprocal")
    return Part(tuple(bounds), (stated(sources, words),), (step,))


def _efficient(efficient: Sequence[Proof]) -> Part:
    estimators = tuple(term_of(proof, "estimator") for proof in efficient)
    used = tuple(lemma for proof in efficient for lemma in proof.uses if lemma.kind == "variance")
    words = counted("gathered.efficient", efficient, statistics=estimators)
    step = Step(counted("gathered.attained", efficient, results=used), None, in_chain=False)
    return Part(tuple(efficient), (stated(efficient, words),), (step,))
