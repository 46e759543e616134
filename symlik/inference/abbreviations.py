"""Abbreviate a proof for display: distinct letters for its named sums, and the model's shorthand."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from sympy import Add, Basic, Expr, Integral, MatrixBase, Mul, gamma

from symlik.algebra.abbreviations import abbreviate, abbreviations_of
from symlik.algebra.names import with_names
from symlik.algebra.rational import expanded, factorise, split_factors
from symlik.algebra.sums import reduce_binary
from symlik.construct import multiply
from symlik.inference.naming import SUM_LETTERS
from symlik.inference.regression_chain_rule import names_of
from symlik.inference.traversal import formulas_of, map_proof
from symlik.moments.statistic.aggregates import is_random, unfold_random
from symlik.proof.claims import HasDistribution, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import base_model
from symlik.proof.matrices import has_matrices
from symlik.proof.nodes import (
    Aggregate,
    Estimate,
    Expect,
    Indicator,
    Mean,
    Moment,
    Named,
    Total,
    Var,
    contains_node,
    expand_names,
    map_args,
    mentions,
    symbols_in,
)
from symlik.proof.printed_formulas import unclaimed_formulas
from symlik.proof.steps import Proof, Step

_ABOUT_THE_SAMPLE = ("likelihood", "log_likelihood", "kernel", "score", "observed_information", "mle")
"""Elsewhere an observation may be a variable of integration, which a name would hide."""


def prepare_for_display(proof: Proof) -> Proof:
    return _with_bias_factor(_with_names(_with_shorthand(_with_labels(proof, _distinct_labels(proof)))))


def _with_bias_factor(proof: Proof) -> Proof:
    """Write c_n for the ratio of gamma functions in an estimator's mean, as in E[S] = c_n sigma."""
    factors = {factor for lemma in proof.with_lemmas() if (factor := _bias_factor(lemma)) is not None}
    if len(factors) != 1 or not contains_node(proof.quantity, Estimate):
        return proof
    return _named_factor(proof.model, proof, Named(proof.model.unused("c_n", "k_n").name, *factors))


def _bias_factor(proof: Proof) -> Expr | None:
    if not (isinstance(proof.quantity, Expect) and isinstance(proof.value, Mul) and proof.value.is_commutative):
        return None
    factor, _ = split_factors(proof.value, lambda part: not symbols_in(part) <= {proof.model.n})
    return factor if len(factor.atoms(gamma)) == 2 and sum(isinstance(f, gamma) for f in factor.args) == 1 else None


@once
def _named_factor(model: Declaration, proof: Proof, name: Named) -> Proof:
    others, above = split_factors(name.body, lambda part: isinstance(part, gamma))

    def named(formula: Basic) -> Basic:
        if not formula.has(above) or contains_node(formula, Integral):
            return formula
        if formula.is_Add:
            terms = Add(*map(named, formula.args))
            return factored(terms) if len(formula.args) == 2 and not contains_node(terms, Moment) else terms
        found = formula.xreplace({above: name / others})
        if not found.has(gamma) or contains_node(found, Expect):
            return found
        return factored(found)

    def factored(formula: Expr) -> Expr:
        rest, own = split_factors(factorise(formula), lambda part: part.is_Add and part.has(name))
        sign = -1 if own != 1 and rest.could_extract_minus_sign() else 1
        return multiply(sign * rest, expanded(sign * own))

    if not any(formula.has(above) for formula in formulas_of(tuple(vars(proof).values()))):
        return proof
    shown = map_proof(map_proof(proof, named), lambda lemma: _named_factor(lemma.model, lemma, name), Proof)
    return replace(shown, steps=tuple(step for step in shown.steps if not _is_trivial(step)))


def _distinct_labels(proof: Proof) -> dict[Named, str]:
    """New labels for sums whose own an earlier sum has. They follow the order of reading, and not of computing."""
    labels: dict[Named, str] = {}
    taken: dict[str, frozenset[str]] = {}
    spelled: dict[Basic, Named] = {}
    for node in _named_sums(proof.model, proof):
        if (first := spelled.setdefault(expand_names(node), node)) is not node:
            labels |= {node: labels[first]} if first in labels else {}
            continue
        letter, _, subscript = node.label.partition("_")  # a subscript marks the sums under a null hypothesis
        earlier = taken.get(subscript, frozenset())
        if letter in earlier:
            letter = proof.model.unused(*SUM_LETTERS, besides=earlier).name
            separator = "_" if subscript and "_" not in letter else ""
            labels[node] = letter + separator + subscript
        taken[subscript] = earlier | {letter}
    return labels


@once
def _named_sums(model: Declaration, proof: Proof) -> tuple[Named, ...]:
    """Those with one of `SUM_LETTERS`, in order of first appearance, beginning with the lemmas."""
    cited = (node for lemma in proof.uses for node in _named_sums(lemma.model, lemma))
    own = (node for formula in formulas_of((proof.steps, *vars(proof).values())) for node in _named_sums_in(formula))
    return tuple(dict.fromkeys((*cited, *own)))


def _named_sums_in(expr: Basic) -> Iterator[Named]:
    """Breadth first, so that a sum that stands alone comes before one with a coefficient: q - br."""
    nodes = [expr]
    for node in nodes:
        nodes += node.args
        lettered = type(node) is Named and node.label.partition("_")[0] in SUM_LETTERS
        if lettered and isinstance(node.body, Total) and contains_node(node.body.body, (Aggregate, Named)):
            yield node


def _with_labels(proof: Proof, labels: Mapping[Named, str]) -> Proof:
    """A lemma that gets the same labels in two proofs is the same object in both, and so is printed once."""
    own = tuple((node, labels[node]) for node in _named_sums(proof.model, proof) if node in labels)
    return _relabelled(proof.model, proof, own) if own else proof


@once
def _relabelled(model: Declaration, proof: Proof, pairs: tuple[tuple[Named, str], ...]) -> Proof:
    labels = dict(pairs)

    def relabel(expr: Basic) -> Basic:
        return Named(labels[expr], relabel(expr.body)) if expr in labels else map_args(expr, relabel)

    return map_proof(map_proof(proof, relabel), partial(_with_labels, labels=labels), Proof)


def _with_shorthand(proof: Proof) -> Proof:
    return proof if abbreviations_of(proof.model) is None else _shortened(proof.model, proof)


@once
def _shortened(model: Declaration, proof: Proof) -> Proof:
    shown = map_proof(map_proof(proof, partial(abbreviate, model)), _with_shorthand, Proof)
    return replace(shown, steps=tuple(step for step in shown.steps if not _is_trivial(step)))


def _with_names(proof: Proof) -> Proof:
    model = base_model(proof.model)
    if "matrices" in model.structure:
        return _named(proof.model, proof) if model.is_censored else proof
    return _named(proof.model, proof) if _has_groups(model) or names_of(model) else proof


@once
def _has_groups(model: Declaration) -> bool:
    return any(domain.values == (0, 1) for domain in model.covariates.values())


@once
def _named(model: Declaration, proof: Proof) -> Proof:
    """With the model's names put back. A step keeps its own form if the names would part its words from its claims."""
    names = names_of(base_model(model))
    if "matrices" in model.structure:  # the rules for matrices write their own names
        names = tuple(name for name in names if isinstance(name.body, Indicator))
    if proof.kind not in _ABOUT_THE_SAMPLE:
        names = tuple(name for name in names if not mentions(name, model.random))
    indicators = {name.body: name for name in names if isinstance(name.body, Indicator)}
    stated = {
        lemma.value: lemma.conclusion.right
        for lemma in proof.uses
        if isinstance(lemma.conclusion, Relation) and lemma.conclusion.left == lemma.quantity
    }

    def name(formula: Basic) -> Basic:
        if isinstance(formula, MatrixBase):
            return formula.applyfunc(lambda entry: name(stated.get(entry, entry)))
        named = with_names(model, _reduced(model, formula) if _has_groups(model) else formula, names)
        return _with_indicator_names(named, indicators) if indicators else named

    plain = map_proof(proof, _with_names, Proof)
    shown = map_proof(plain, name)
    if unclaimed_formulas(shown, None):
        return plain

    def kept(own: tuple[Step, ...], named: tuple[Step, ...]) -> tuple[Step, ...]:
        steps = (old if unclaimed_formulas(shown, new) else new for old, new in zip(own, named, strict=True))
        return tuple(step for step in steps if not _is_trivial(step))

    return replace(shown, steps=kept(plain.steps, shown.steps), remarks=kept(plain.remarks, shown.remarks))


def _with_indicator_names(formula: Basic, names: Mapping[Basic, Named]) -> Basic:
    """A rule that wrote its own names into a formula has left these out."""
    if isinstance(formula, Named) or not contains_node(formula, Indicator):
        return formula
    return names.get(formula) or map_args(formula, partial(_with_indicator_names, names=names))


def _reduced(model: Declaration, formula: Basic) -> Basic:
    """With g for g^2, for each covariate that is 0 or 1."""
    if isinstance(formula, Named) or not mentions(formula, model.covariates):
        return formula
    formula = map_args(formula, partial(_reduced, model))
    if isinstance(formula, Total) and formula.body == 0:
        return formula.body
    return reduce_binary(model, formula) if formula.is_Mul or formula.is_Pow else formula


def _is_trivial(step: Step) -> bool:
    return step.in_chain and isinstance(step.claim, Relation) and step.claim.left == step.claim.right


def with_statistic_names(proof: Proof, statistic: Expr) -> Proof:
    """Put its names back into the lemmas on its law. A lemma that then only repeats the one before is left out."""
    model = proof.model
    if "matrices" in model.structure or has_matrices(statistic):  # those rules keep the names
        return proof
    named = sorted((part for part in statistic.atoms(Named, Mean) if is_random(model, part)), key=str)
    # SymPy holds a - b as a + (-b), in which b is no longer a part.
    pairs = tuple((sign * unfold_random(model, name), sign * name) for name in named for sign in (1, -1))
    return map_proof(proof, lambda lemma: _renamed(lemma.model, lemma, pairs), Proof)


@once
def _renamed(model: Declaration, lemma: Proof, names: tuple[tuple[Expr, Expr], ...]) -> Proof:
    """The rows of a calculation need the sums written out, so a moment gets only its estimator's name."""
    if lemma.kind != "lemma":
        return lemma
    if lemma.value is not None:
        name = dict(names).get(lemma.quantity.body) if isinstance(lemma.quantity, Expect | Var) else None
        own = {lemma.quantity.body: name} if isinstance(name, Estimate) else {}
        return map_proof(lemma, lambda formula: formula.xreplace(own)) if own else lemma
    found = map_proof(lemma, lambda formula: formula.xreplace(dict(names)))
    found = map_proof(found, lambda earlier: _renamed(earlier.model, earlier, names), Proof)
    if (found.steps, found.uses) == (lemma.steps, lemma.uses):
        return lemma
    repeats = isinstance(found.conclusion, HasDistribution) and len(found.uses) == 1
    return found.uses[0] if repeats and found.uses[0].conclusion == found.conclusion else found
