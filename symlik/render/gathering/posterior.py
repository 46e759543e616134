"""A posterior's kernel and name as one part, and the moments that are read off the name as another."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from symlik.proof.claims import Relation
from symlik.proof.derived_models import base_model
from symlik.proof.nodes import symbols_in
from symlik.proof.steps import Proof, Step, phrase, signpost
from symlik.render.document import Style
from symlik.render.gathering.parts import Part, counted, part_of, stated, steps_of, term_of

_STANDARD = {"law.mean_of": "gathered.posterior_mean", "law.variance_of": "gathered.posterior_variance"}


def includes(proof: Proof) -> bool:
    return proof.kind.startswith("posterior_") or is_kernel(proof)


def is_kernel(proof: Proof) -> bool:
    return proof.statement.key.startswith("bayes.kernel")


def parts(proofs: Sequence[Proof], style: Style) -> list[Part]:
    found: list[Part] = []
    for proof in proofs:
        keys, last = [step.reason.key for step in steps_of(proof)], found[-1] if found else None
        if last and is_kernel(last.results[-1]) and keys == ["bayes.known_kernel"] and last.results[-1] in proof.uses:
            # The density itself is of interest only where nothing else is asked.
            shown: tuple[Proof, ...] = (
                (*last.statements, proof) if proof is proofs[-1] else (_by_name(last.results[-1], proof),)
            )
            shown += _constants(last.results[-1])
            found[-1] = Part((*last.results, proof), shown, (*_briefly(last.steps), *steps_of(proof)))
        elif keys[:1] and keys[0] in _STANDARD and keys[1:] in ([], ["bayes.write_out"]):
            found.append(_read_off(proof, found.pop() if last and _goes_with(last, proof) else None))
        elif keys[-1:] == ["bayes.write_out"]:
            *steps, last_row = steps_of(proof)
            in_names = Relation(proof.quantity, "=", last_row.claim.left)  # type: ignore[union-attr]
            found.append(Part((proof,), (replace(proof, conclusion=in_names),), tuple(steps)))
        else:
            found.append(part_of(proof))
    return found


def _by_name(kernel: Proof, density: Proof) -> Proof:
    key = kernel.statement.key.replace("bayes.kernel", "gathered.posterior_law") + "_flat" * (
        term_of(kernel, "prior") == 1
    )
    terms = {"parameter": term_of(density, "parameter"), "named": term_of(density, "law")}
    whole = stated([kernel, density], phrase(key, **terms, **dict(kernel.statement.terms)))
    # A bound on the parameter is the law's support, and no supposition.
    return replace(whole, conditions=tuple(c for c in whole.conditions if c.symbols.isdisjoint(kernel.model.params)))


def _constants(kernel: Proof) -> tuple[Proof, ...]:
    """The prior's letters, of which the model's own statement says nothing."""
    model = kernel.model
    letters = symbols_in(kernel.quantity) - base_model(model).known.keys()
    own = tuple((letter, values) for letter, values in model.known.items() if letter in letters)
    words = counted("gathered.prior_constant", own, ranges=own)
    return (replace(kernel, statement=words, conditions=()),) if own else ()


def _briefly(steps: Sequence[Step]) -> list[Step]:
    """A named prior's density is seen in the product."""
    if [step.reason.key for step in steps[:2]] != ["bayes.opening_named", "bayes.insert"]:
        return list(steps)
    opening, product, *others = steps
    return [
        replace(opening, reason=phrase("gathered.bayes_theorem")),
        replace(product, reason=phrase("gathered.insert")),
        *others,
    ]


def _goes_with(part: Part, proof: Proof) -> bool:
    """Whether the part is read off the law too, under the same conditions."""
    return part.statements[0].statement.key in _STANDARD.values() and part.results[0].conditions == proof.conditions


def _read_off(proof: Proof, before: Part | None) -> Part:
    """The moment stays in the names of the law's arguments."""
    row = steps_of(proof)[0]
    words = phrase(_STANDARD[row.reason.key], target=term_of(proof, "target"))
    shown = replace(proof, statement=words, conclusion=row.claim)
    results, statements = (before.results, before.statements) if before else ((), ())
    return Part((*results, proof), (*statements, shown), (signpost("gathered.read_off"),))
