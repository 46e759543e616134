"""The letters of a matrix formula that its model lacks, and the sets that they range over."""

from __future__ import annotations

from sympy import Basic, MatrixSymbol, S, Sum, Symbol, Tuple

from symlik.numeric.constrained_points import ExtraDomains
from symlik.numeric.evaluator import NotEvaluable
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import with_known
from symlik.proof.distribution_functions import QuantileFunction
from symlik.proof.domain import COUNTING, POSITIVE, REALS, Domain
from symlik.proof.matrices import Eye, MatrixLetter, UnitVector, is_increment
from symlik.proof.nodes import contains_node, symbols_in
from symlik.reader.matrices.shapes import EntryIndex
from symlik.reader.vocabulary import FreeLetter

_MOST_SIZES = 6
_POSITIVE_LETTERS = ("lambda", "tau", "alpha", "sigma", "s", "m", "N", "n")


def free_letters(model: Declaration, *formulas: Basic) -> list[Symbol]:
    """Those that the model lacks, without the sizes that nobody wrote."""
    found = symbols_in(Tuple(*formulas)) - model.domains.keys()
    return sorted((s for s in found if isinstance(s, MatrixLetter | FreeLetter | EntryIndex)), key=str)


def free_sets(model: Declaration, *formulas: Basic) -> ExtraDomains:
    """A symmetric letter is positive definite, so that its determinant has a logarithm."""
    both = Tuple(*formulas)
    letters = free_letters(model, both)
    sizes = [size for s in letters if isinstance(s, MatrixLetter) for size in s.shape]
    if contains_node(both, (Eye, UnitVector, Sum)):
        sizes += [part.args[-1] for part in both.atoms(Eye, UnitVector)]
        sizes += [limit[2] for part in both.atoms(Sum) for limit in part.limits]
    sets = dict.fromkeys(free_letters(model, *sizes), COUNTING)
    if len(sets) > _MOST_SIZES:
        raise NotEvaluable(f"matrices with more than {_MOST_SIZES} different sizes")
    for letter in (s for s in letters if s not in sets):
        if isinstance(letter, EntryIndex):
            size = next((u.args[1] for u in both.atoms(UnitVector) if letter in symbols_in(u.args[0])), S.One)
            sets[letter] = Domain.whole(S.One, size)
        elif isinstance(letter, MatrixLetter):
            is_definite = letter.symmetric and not is_increment(letter)
            sets[letter] = Domain(constraint="positive_definite") if is_definite else REALS
        elif any(letter in symbols_in(point.args[0]) for point in both.atoms(QuantileFunction)):
            sets[letter] = Domain(S.Zero, S.One)
        else:
            sets[letter] = POSITIVE if letter.name.partition("_")[0] in _POSITIVE_LETTERS else REALS
    return tuple(sets.items())


@once
def with_free_letters(model: Declaration, formula: Basic) -> Declaration:
    """The model in which they are known constants, so that the engine can take the formula."""
    constants = (
        (s, domain, MatrixSymbol(s.name, *s.shape) if isinstance(s, MatrixLetter) else s)
        for s, domain in free_sets(model, formula)
    )
    return with_known(model, tuple(constants))
