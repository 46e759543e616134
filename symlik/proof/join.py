"""Make independent samples into one model, which shares the parameters and constants that have one name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count

from sympy import Expr, Mul, S, Symbol, sqrt

from symlik.errors import ModelError
from symlik.proof.declaration import Declaration
from symlik.proof.declare import MOST_SYMBOLS
from symlik.proof.domain import COUNTING, Domain
from symlik.proof.nodes import Square, root_name
from symlik.proof.samples import ROWS, SampleVariable

_ROLES = {
    "support": "an observed variable",
    "covariates": "a covariate",
    "params": "a parameter",
    "known": "a constant",
}


def join(models: Sequence[Declaration], sized: Sequence[bool]) -> Declaration:
    """`sized` says of each model whether its size was chosen. The others get n1, n2, ... by their places."""
    parts = list(zip(map(_by_its_density, models), sized, strict=True))
    for model in models:
        _require_joinable(model)
    if len(parts) < 2:
        raise ModelError("`join` takes two models or more")
    roles = _roles([part for part, _ in parts])
    sizes = _sizes(parts, roles)
    index = next(Symbol(name) for name in (*"ijklr", "i_1") if name not in {*roles, *map(str, sizes)})
    squares = {Symbol(s.root_name): sqrt(s) for part, _ in parts for s in part.domains if isinstance(s, Square)}
    own = [_renamed(part, size, index, squares) for (part, _), size in zip(parts, sizes, strict=True)]
    params, known = (_shared([getattr(part, role) for part in own]) for role in ("params", "known"))
    known |= {size: COUNTING for size in sizes if size.is_Symbol}
    originals = {s: written for part in own for s, written in part.originals.items()}
    originals |= {size: size for size in sizes if size.is_Symbol}
    if len(originals) > MOST_SYMBOLS:
        raise ModelError(f"the samples declare {len(originals)} symbols, and the limit is {MOST_SYMBOLS}")
    samples = tuple(
        replace(part, params=params, known={s: d for s, d in known.items() if s != part.n}, originals=originals)
        for part in own
    )
    support, covariates, where = (
        {s: value for part in own for s, value in getattr(part, role).items()}
        for role in ("support", "covariates", "where")
    )
    density = Mul(*(part.density for part in own))
    whole = Declaration(density, support, params, known, covariates, {}, index, ROWS, originals, where, samples=samples)
    # One observation of each variable is one observation of them all.
    return replace(whole, n=S.One, samples=()) if set(sizes) == {1} else whole


def _by_its_density(model: Declaration) -> Declaration:
    """A censored or truncated sample without the way in which its density was derived."""
    if model.source is None:
        return model
    return replace(model, where={}, written=None, complete=None, source=None, density_lemma=None)


def _require_joinable(model: Declaration) -> None:
    if model.samples:
        raise ModelError("a model is joined already: give `join` all the samples in one call")
    if model.latent:
        raise ModelError("`join` takes no model of incomplete data with latent variables")
    if model.structure:
        raise ModelError(
            "`join` takes models of scalars, without vectors, matrices or families: for samples of "
            "vectors, declare one model with a covariate for the sample, and a family of means over it"
        )
    if model.previous or model.index in model.distribution_symbols:
        raise ModelError("`join` takes no chain, and no density that holds its index: use a covariate for a position")
    if square := next((s for s in model.varying if isinstance(s, Square)), None):
        raise ModelError(f"`join` takes no variable that is declared as a square: give {square} a plain letter")


def _roles(parts: Sequence[Declaration]) -> dict[str, str]:
    """What each letter is. A variable belongs to one sample, and a name from `where` has one definition."""
    roles: dict[str, str] = {}
    for part in parts:
        own = {root_name(s): words for role, words in _ROLES.items() for s in getattr(part, role)}
        own |= {root_name(s): f"the name of {name.body}" for s, name in part.where.items()}
        for letter, role in own.items():
            if letter in roles and (role != roles[letter] or letter in map(str, part.varying)):
                both = (
                    f"{role} in two samples"
                    if role == roles[letter]
                    else f"{roles[letter]} in one sample and {role} in another"
                )
                raise ModelError(f"{letter} is {both}: give one of them another letter")
        roles |= own
    return roles


def _sizes(parts: Sequence[tuple[Declaration, bool]], roles: Mapping[str, str]) -> list[Expr]:
    chosen = {str(part.n) for part, sized in parts if sized}
    if clash := next((name for name in sorted(chosen) if name in roles), None):
        raise ModelError(f"{clash} is the size of one sample and {roles[clash]} in another: give one another letter")
    taken, sizes = {name.replace("_", "") for name in (*chosen, *roles)}, []
    for place, (part, sized) in enumerate(parts, 1):
        names = (f"{letter}{k}" for k in count(place) for letter in "nm")
        sizes.append(part.n if sized else Symbol(next(name for name in names if name not in taken)))
        taken.add(str(sizes[-1]))
    return sizes


def _renamed(part: Declaration, size: Expr, index: Symbol, squares: Mapping[Symbol, Expr]) -> Declaration:
    """With variables that know their sample, and with the root of a square that another sample declares."""
    new: dict[Expr, Expr] = {s: SampleVariable(s.name, size) for s in (*part.support, *part.covariates)}
    roots = {s: root for s, root in squares.items() if s in part.domains}
    new |= {part.n: size} if part.n.is_Symbol else {}

    def sets(role: Mapping[Symbol, Domain]) -> dict[Symbol, Domain]:
        moved = {s: domain.mapped(lambda end: end.xreplace(new | roots)) for s, domain in role.items()}
        return dict(_squared(s, roots[s].base, d) if s in roots else (new.get(s, s), d) for s, d in moved.items())

    return replace(
        part,
        support=sets(part.support),
        covariates=sets(part.covariates),
        params=sets(part.params),
        known=sets(part.known),
        density=part.density.xreplace(new | roots),
        written=part.written and part.written.xreplace(new | roots),
        where={s: name.xreplace(new | roots) for s, name in part.where.items()},
        originals={new.get(s, s): written for s, written in part.originals.items() if s not in (*roots, part.index)},
        index=index,
        n=size,
        base=None,
    )


def _squared(root: Symbol, square: Symbol, domain: Domain) -> tuple[Symbol, Domain]:
    if domain.discrete or not domain.low.is_nonnegative:
        raise ModelError(
            f"one sample declares {square} and another {root}, whose set is no interval of positive numbers"
        )
    return square, domain.mapped(lambda end: end**2)


def _shared(roles: Sequence[Mapping[Symbol, Domain]]) -> dict[Symbol, Domain]:
    found: dict[Symbol, Domain] = {}
    for symbol, domain in (pair for sets in roles for pair in sets.items()):
        found[symbol] = _intersection(symbol, found.get(symbol, domain), domain)
    return {symbol: found[symbol] for symbol in _merged_order([list(sets) for sets in roles])}


def _merged_order(orders: Sequence[list[Symbol]]) -> list[Symbol]:
    """By first appearance, but each before what follows it in its own sample: mu_1, mu_2, sigma."""
    merged: list[Symbol] = []
    for order in orders:
        for position, symbol in enumerate(order):
            if symbol not in merged:
                later = (merged.index(other) for other in order[position:] if other in merged)
                merged.insert(min(later, default=len(merged)), symbol)
    return merged


def _intersection(symbol: Symbol, first: Domain, second: Domain) -> Domain:
    """A shared parameter must suit every sample."""
    if first == second:
        return first
    if not (first.symbols or second.symbols or first.discrete or second.discrete):
        low, low_open = max((d.low, d.low_open) for d in (first, second))
        high, high_closed = min((d.high, not d.high_open) for d in (first, second))
        if low < high:
            return Domain(low, high, low_open, not high_closed)
    raise ModelError(f"the samples give {symbol} sets that have no plain interval in common: declare one set in both")
