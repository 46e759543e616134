"""A prior: as the user wrote it, flat, or by Jeffreys's rule."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from sympy import Expr, Heaviside, Mul, Rel, S, sqrt
from sympy.core.relational import Ge, Gt, Le, Lt

from symlik.algebra.analysis.scope import Scope
from symlik.algebra.determinants import determinant
from symlik.algebra.logs import split_powers
from symlik.algebra.rational import factorise, split_factors
from symlik.algebra.signs import Sign, facts_of
from symlik.algebra.simplify import is_undefined, simplify
from symlik.errors import ModelError
from symlik.inference.information.matrix import find_irregularity, information_entries
from symlik.inference.irregularity import Irregularity
from symlik.inference.matrices import MOST_EXPANDED
from symlik.moments.observation.integration import integral
from symlik.moments.partial_proof import opaque
from symlik.moments.recognition import recognise
from symlik.proof.attempt import unless_undecided
from symlik.proof.claims import Diverges, FreeOf, IsDensityOf, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import base_model
from symlik.proof.explicit_matrices import unevaluated_determinant
from symlik.proof.matrices import DetOf, is_matrix
from symlik.proof.named_functions import FunctionRole, named_function
from symlik.proof.nodes import Indicator, is_one_formula, mentions
from symlik.proof.piecewise_support import only_branch
from symlik.proof.steps import Proof, Step, Undecided, closed, phrase, say
from symlik.proof.translate import to_internal

FLAT, JEFFREYS = "flat", "jeffreys"


@dataclass(frozen=True)
class Prior:
    formula: Expr
    """The density, up to a constant, where the edges hold."""
    edges: tuple[Relation, ...] = ()
    """Bounds on the parameters beyond their declared sets, each with < or <=."""
    uses: tuple[Proof, ...] = ()

    @property
    def everywhere(self) -> Expr:
        return Mul(self.formula, *(Indicator(Rel(e.left, e.right, e.op, evaluate=False)) for e in self.edges))


PriorSpecification = Prior | str
"""Jeffreys's prior is known by name until a question, under its time limit, needs its formula."""


def read_prior(model: Declaration, given: Any) -> PriorSpecification:
    if isinstance(given, str):
        if given.lower() not in (FLAT, JEFFREYS):
            raise ModelError(f'a prior is a SymPy expression, a named law, "{FLAT}" or "{JEFFREYS}", not {given!r:.60}')
        return JEFFREYS if given.lower() == JEFFREYS else Prior(S.One)
    try:
        formula = to_internal(model, given)
    except ModelError as error:
        hint = "; list a hyperparameter under `known`" if "not declared" in str(error) else ""
        raise ModelError(f"in the prior, {error}{hint}") from None
    if not is_one_formula(formula) or is_undefined(formula) or formula.has(S.ImaginaryUnit):
        raise ModelError(f"the prior must be a real, finite formula, and {given} is not")
    if mentions(formula, model.random) or model.varies(formula):
        raise ModelError("a prior cannot depend on the observations, or differ between them")
    parts = [_bounds(model, factor) for factor in Mul.make_args(formula)]
    prior = Prior(Mul(*(value for value, _ in parts)), tuple(edge for _, edges in parts for edge in edges))
    if facts_of(model).sign(prior.formula) in Sign.NONPOSITIVE:
        raise ModelError(f"the prior {given} is nowhere positive")
    return prior


def _bounds(model: Declaration, factor: Expr) -> tuple[Expr, list[Relation]]:
    """Read "and 0 otherwise" as bounds on the parameters."""
    if isinstance(factor, Heaviside) and model.depends_on_parameters(factor):
        return S.One, [Relation(S.Zero, "<=", factor.args[0])]
    if (branch := only_branch(factor)) is None:
        return factor, []
    value, bounds = branch
    if not all(isinstance(bound, Lt | Le | Gt | Ge) and model.depends_on_parameters(bound) for bound in bounds):
        return factor, []
    return value, [Relation(b.lts, "<" if isinstance(b, Lt | Gt) else "<=", b.gts) for b in bounds]


def resolve_prior(model: Declaration, source: PriorSpecification) -> Prior:
    if isinstance(source, Prior):
        return source
    proof = jeffreys(base_model(model))
    if proof.value is None:
        raise Undecided("bayes.no_jeffreys_because", reason=Irregularity.from_proof(proof).reason)
    if partly := tuple(c for c in proof.conditions if c.op != "!=" and not c.symbols.isdisjoint(model.params)):
        raise Undecided("bayes.jeffreys_in_part", conditions=partly)
    return Prior(proof.value, (), (proof,))


@once
def jeffreys(model: Declaration) -> Proof:
    """Jeffreys's prior: the root of the information's determinant, without the factors free of the parameters."""
    if "matrices" not in model.structure and (obstacle := find_irregularity(model)):
        return obstacle.refusal(model, "jeffreys", model.lik, "bayes.no_jeffreys")
    named, size, uses, needs = (_by_blocks if "matrices" in model.structure else _by_entries)(model)
    if size == 0:
        raise Undecided("information.singular")
    facts = facts_of(model)
    # A determinant such as that of X'X may be 0, and no rule for powers would then take it apart from the rest.
    design, size = split_factors(size, model.depends_on_parameters) if "matrices" in model.structure else (1, size)
    root = sqrt(design) * split_powers(sqrt(size, evaluate=False), facts)
    constant, value = split_factors(root, model.depends_on_parameters)
    if not facts.nonnegative(constant):
        # SymPy takes the sign out of a factor such as -a, for a negative parameter a.
        constant, value = (-constant, -value) if facts.nonnegative(-constant) else (S.One, root)
    definition = sqrt(named, evaluate=False)
    quantity = named_function(FunctionRole.PRIOR, definition / constant, *model.params)
    key = (
        "bayes.jeffreys_rule_matrix"
        if len(model.params) > 1 or "matrices" in model.structure
        else "bayes.jeffreys_rule"
    )
    dropped = say(
        "bayes.drop", FreeOf(constant, tuple(model.params)), Relation(constant, ">=", S.Zero), constant=constant
    )
    steps = (say(key, Relation(definition, "=", root)), *([dropped] if constant != 1 else []))
    conditions = tuple(dict.fromkeys((*(c for entry in uses for c in entry.conditions), *needs)))
    statement = phrase("bayes.jeffreys")
    return closed(
        model, "jeffreys", quantity, value, statement,
        conditions=conditions, steps=steps, uses=uses, remarks=() if conditions else _is_it_proper(model, value),
    )  # fmt: skip


def _is_it_proper(model: Declaration, prior: Expr) -> tuple[Step, ...]:
    """The remark that a prior on one parameter is a named law, or has no finite integral."""
    (parameter, values), *others = model.params.items()
    if others or "matrices" in model.structure:
        return ()
    if law := recognise(prior, parameter, values, facts_of(model)):
        same = FreeOf(law.density(parameter) / opaque(prior), (parameter,))
        return (say("bayes.is_named_prior", IsDensityOf(law.density(parameter), parameter, law), same, law=law),)
    found = unless_undecided(integral, prior, parameter, values, facts_of(model))
    if found is None or found.value is not None or found.conditions:
        return ()
    whole = Scope(parameter, values, facts_of(model)).node(prior)
    return (say("bayes.is_improper", Diverges(whole), integral=whole),)


class _Determinant(NamedTuple):
    """That of the information."""

    by_name: Expr
    value: Expr
    lemmas: tuple[Proof, ...]
    conditions: tuple[Relation, ...] = ()


def _by_entries(model: Declaration) -> _Determinant:
    lemmas = information_entries(model)
    if any(sum(entry.value != 0 for entry in row) > MOST_EXPANDED for row in lemmas):
        raise Undecided("information.too_many", most=str(MOST_EXPANDED))
    size = simplify(determinant([[entry.value for entry in row] for row in lemmas]), facts_of(model))
    named = unevaluated_determinant([[entry.quantity for entry in row] for row in lemmas])
    return _Determinant(named, size, tuple(dict.fromkeys(entry for row in lemmas for entry in row)))


def _by_blocks(model: Declaration) -> _Determinant:
    """As the product of the determinants of Schur complements."""
    from symlik.algebra.matrix.normal_form import factor_matrix, simplify_matrix
    from symlik.algebra.matrix.schur import schur_complement
    from symlik.inference.information.block_inverse import linked_blocks, pivots_invertible_where

    blocks = linked_blocks(model, model.params)
    names, values = (schur_complement(model, rows, len(rows)).pivots for rows in (blocks.names, blocks.values))
    values = tuple(factor_matrix(model, pivot) if is_matrix(pivot) else factorise(pivot) for pivot in values)
    named, size = (Mul(*(DetOf(pivot) if is_matrix(pivot) else pivot for pivot in own)) for own in (names, values))
    return _Determinant(named, simplify_matrix(model, size), blocks.lemmas, pivots_invertible_where(model, values[:-1]))
