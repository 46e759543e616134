"""Numbers that tell apart the estimators of one parameter, and results with one letter, in one document."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sympy import Basic

from symlik.algebra.rational import is_zero
from symlik.moments.statistic.aggregates import unfold_random
from symlik.proof.claims import Claim, Relation
from symlik.proof.matrices import shape_of
from symlik.proof.nodes import Estimate, Maximiser, Named, contains_node, expand_names, outermost
from symlik.proof.steps import Phrase, Proof, Step

_NAMED_RESULTS = ("limit_law", "wald_interval", "wald_test", "score_test", "likelihood_ratio_test", "sandwich")
_BEST = ("umvue", "rao_blackwell")
_PAIRED = ("comparison", "relative_efficiency")


class EstimatorNumbers:
    """Numbers each parameter's estimators other than the MLE, in the order in which the reader meets them."""

    def __init__(self) -> None:
        self.numbers: dict[Named, int] = {}
        self._by_formula: dict[tuple[str, Basic], int] = {}
        self._found: dict[Proof, set[Estimate]] = {}
        self.same_as: dict[Estimate, Estimate] = {}
        self._found_so_far: dict[Estimate, None] = {}

    def share_symbol(self, proof: Proof) -> None:
        """A best estimator that the notes above have found in another way keeps its symbol."""
        for part in (part for part in proof.with_lemmas() if part.value is not None):
            if part.kind == "mle":
                self._found_so_far |= dict.fromkeys(outermost(part.quantity, Estimate))
            if part.kind not in _BEST or not isinstance(node := part.quantity, Estimate):
                continue
            earlier = (one for one in self._found_so_far if shape_of(one) == shape_of(node))
            same = (one for one in earlier if is_zero(unfold_random(part.model, expand_names(node - one))))
            if node not in self._found_so_far and (first := next(same, None)) is not None:
                self.same_as[node] = first
            elif node not in self.same_as:
                self._found_so_far[node] = None

    def number_estimators(self, proof: Proof) -> None:
        """Within one result a symbol means one estimator, however its formula is spelled from step to step."""
        by_label: dict[tuple[str, Any], list[Estimate]] = {}
        is_pair = proof.kind in _PAIRED
        for used in proof.uses if is_pair else ():
            self.number_estimators(used)
        for part in proof.with_lemmas():
            if part not in self._found:
                self._number_results(part)
                printed = (part.quantity, part.statement, part.conclusion, part.steps, part.remarks)
                self._found[part] = set(_estimates(printed))
            for node in self._found[part] - self.same_as.keys():
                by_label.setdefault((node.label, is_pair and expand_names(node)), []).append(node)
        for (label, _), nodes in by_label.items():
            formulas = [(label, expand_names(node)) for node in nodes if _has_formula(node)]
            met = [self._by_formula[formula] for formula in formulas if formula in self._by_formula]
            met += [] if formulas else [self.numbers[node] for node in nodes if node in self.numbers]
            taken = {
                number for node, number in self.numbers.items() if isinstance(node, Estimate) and node.label == label
            }
            number = max(met) if met else len(taken)
            for node in nodes:
                self.numbers.setdefault(node, number)
            for formula in formulas:
                self._by_formula.setdefault(formula, number)

    def _number_results(self, proof: Proof) -> None:
        """A second variance V, or a second test statistic W, is V_2 or W_2."""
        claims = [step.claim for step in proof.steps] if proof.kind in _NAMED_RESULTS else []
        for node in (claim.left for claim in claims if isinstance(claim, Relation) and type(claim.left) is Named):
            earlier = [other for other in self.numbers if type(other) is Named and other.label == node.label]
            self.numbers.setdefault(node, len(earlier))


def _has_formula(node: Estimate) -> bool:
    return not (node.body.is_Symbol or contains_node(node.body, Maximiser))


def _estimates(record: object) -> Iterator[Estimate]:
    """Those in a formula, a step, a claim or a phrase, other than MLEs. The proofs that it cites are not entered."""
    if isinstance(record, Basic):
        if isinstance(record, Estimate) and record.mark != "hat":
            yield record
        parts = record.args if contains_node(record, Estimate) else ()
    elif isinstance(record, Step | Claim | Phrase):
        parts = vars(record).values()
    else:
        parts = record if isinstance(record, tuple) else ()
    for part in parts:
        yield from _estimates(part)
