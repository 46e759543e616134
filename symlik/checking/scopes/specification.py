"""What a text has said of its model, and the model that this gives under each parametrisation."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, product
from typing import Any, NamedTuple

from sympy import Dummy, Expr, FiniteSet, Intersection, Interval, Mul, Pow, Range, S, Set, Symbol, binomial

from symlik.checking.scopes.formulas import PREVIOUS, as_latex, indexed_names, names_in, read_formula, symbol_name
from symlik.checking.scopes.law_mentions import Parametrisation
from symlik.checking.scopes.likelihoods import Likelihood, natural_set, range_of_data
from symlik.checking.scopes.ranges import Condition, stated_set
from symlik.errors import ModelError
from symlik.laws import family_named
from symlik.laws.statement import LawStatement, implied_sets
from symlik.posterior import make_posterior
from symlik.proof.declaration import Declaration
from symlik.proof.declare import declare
from symlik.proof.domain import Side
from symlik.reader import ReadError
from symlik.verify.density import check_density

_POSITIVE = Interval.open(0, S.Infinity)
_PARAMETER_SETS = (S.Reals, _POSITIVE, Interval.open(0, 1))
_SUPPORTS = (S.Reals, _POSITIVE, S.Naturals0, S.Naturals, FiniteSet(0, 1), Interval.open(0, 1))
_USUALLY_REAL = re.compile(r"(?:mu|m|theta|nu)(?:_.*)?")


class Density(NamedTuple):
    """A density that is given by its formula."""

    formula: str
    point: str = ""
    """The letter for its argument."""
    is_exact: bool = True
    """False if it is given up to a factor."""
    others: tuple[str, ...] = ()
    """The further arguments of a joint density."""
    is_cumulative: bool = False
    """True if the formula is the distribution function."""
    is_mass: bool = False
    """True if it is written as P(X = x)."""
    letter: str = "f"

    def __str__(self) -> str:
        return f"distribution function {self.formula}" if self.is_cumulative else self.formula


Law = Parametrisation | Density | Likelihood


@dataclass(frozen=True)
class Specification:
    variable: str
    laws: tuple[Law, ...]
    """One for each parametrisation that the text leaves open."""
    size: str = ""
    """The letter or number of the sample size, 1 for a single observation, or empty if the text has not shown it."""
    conditions: tuple[Condition, ...] = ()
    known: frozenset[str] = frozenset()
    index: str = ""
    """The letter for an observation's position, if it is not i."""
    links: tuple[tuple[str, str], ...] = ()
    """Letters in the law, such as p_i, with their formulas."""
    priors: tuple[tuple[str, tuple[Law, ...]], ...] = ()
    """Each parameter as it is written, with the meanings of its prior."""
    population: str = ""
    """What the text says of a population for which the law only stands in."""
    indicator: str = ""
    """For censored lifetimes, the letter that is 1 where the event is seen."""
    bound: tuple[Side, str] | None = None
    """For data that are censored at a fixed value, the side and that value."""
    null: tuple[str, ...] = ()
    """The sides of the latest null hypothesis."""
    is_unit: bool = False
    """Whether it is one unit of a hierarchy, whose index has been dropped."""
    earlier: tuple[Specification, ...] = ()
    """The independent samples that were declared before this one."""

    @property
    def is_censored(self) -> bool:
        return bool(self.indicator or self.bound)

    @property
    def samples(self) -> list[Specification]:
        """Each as a model of its own, with what the text has since said of the letters."""
        own = [
            replace(each, earlier=(), known=each.known | self.known, conditions=(*each.conditions, *self.conditions))
            for each in (*self.earlier, self)
        ]
        return [
            replace(each, priors=tuple(p for p in self.priors if symbol_name(p[0]) in letters_of_model(each)))
            for each in own
        ]

    @property
    def formulas(self) -> list[str]:
        return [*_formulas_of(self.laws[0]), *(formula for _, formula in self.links)]

    @property
    def indexed_letters(self) -> set[str]:
        return {name for formula in self.formulas for name in indexed_names(formula)}

    def choices(self) -> Iterator[tuple[Law, ...]]:
        """A law for the data, and then one for each prior."""
        return islice(product(self.laws, *(laws for _, laws in self.priors)), 8)

    def described(self, choice: tuple[Law, ...]) -> str:
        names = [self.variable.upper(), *(name for name, _ in self.priors)]
        parts = [f"{name or 'prior'} ~ {law}" for name, law in zip(names, choice, strict=False)]
        parts[0] += f", censored where {self.indicator} = 0" if self.indicator else ""
        parts[0] += f", censored at {self.bound[1]}" if self.bound else ""
        return f"{names[0]} ~ {self.population}" if self.population else "; ".join(parts)


def build_model(stated: Specification, law: Law) -> Declaration:
    """Raise `ModelError` or `ReadError` if the statements make no model."""
    if isinstance(law, Likelihood):
        return _from_likelihood(stated, law)
    x = Symbol(stated.variable)
    covariates = stated.indexed_letters - {stated.variable, *dict(stated.links)}
    covariates -= {stated.variable.upper(), *([law.point, *law.others] if isinstance(law, Density) else [])}
    if vague := {name for name in covariates if len(name) > 1 or name == "p"}:
        raise ModelError(f"{min(vague)} differs between observations, and the text does not say how")
    if "i" in letters_of_law(law) and "i" not in (stated.variable, getattr(law, "point", "")):
        raise ModelError("symlik does not read a law that depends on the index i itself")
    if isinstance(law, Density):
        return _from_density(stated, law, covariates)
    family = family_named(law.family)
    given = family.bound([], {keyword: _linked(stated, value) for keyword, value in law.arguments})
    statement = LawStatement(x, family, given)
    # A letter that stands both alone and squared implies no set, so the text must give one.
    twice = {s.name for s in given.values() if s.is_Symbol and s**2 in given.values()}
    ranged = {name for name in twice if stated_set(name, stated.conditions) is not None}
    params, known = implied_sets([statement], {x.name, *ranged})
    density, sets = statement.distribution.density(x), {_name(key): (key, v) for key, v in (params | known).items()}
    for role, argument in given.items():
        for key in _keys(argument):
            values = family.values_of(role)
            # A letter in 1/θ or θ·t is positive where the argument must be, and one in a + b·x is free.
            is_factor = not argument.is_Add and not argument.has(*(f for f in argument.atoms(Pow) if f.base.is_Add))
            is_factor &= all(factor.as_base_exp()[0].is_Atom and factor.as_base_exp()[1].is_number
                             for factor in Mul.make_args(argument))  # fmt: skip
            positive = key.is_Pow or (is_factor and not values.free_symbols and values.inf == 0)
            sets.setdefault(_name(key), (key, _POSITIVE if positive else S.Reals))
    for name, (key, implied) in sets.items():
        said = stated_set(name, stated.conditions)
        if said is not None and not implied.free_symbols:
            sets[name] = key, Intersection(said, implied)
    model = _declared(stated, density, statement.distribution.support, sets, covariates, set(map(_name, known)))
    if (ranged or not all(argument.is_Atom or argument.is_Pow for argument in given.values())) and model.params:
        check_density(model)
    return model


def _linked(stated: Specification, formula: str, wide_slash: bool = False) -> Expr:
    value = read_formula(formula, wide_slash)
    for name, meaning in stated.links * 2:
        value = value.xreplace({Symbol(name): read_formula(meaning)})
    return value


def _name(key: Expr) -> str:
    return str(key.as_base_exp()[0].name)


def _keys(formula: Expr) -> list[Expr]:
    """Its symbols, each squared if it stands only so."""
    symbols = sorted(formula.free_symbols, key=str)
    powers = {s: {power: Dummy() for power in (s**2, s**-2)} for s in symbols}
    return [s**2 if not formula.xreplace(powers[s]).has(s) and _is_a_spread(s) else s for s in symbols]


def _is_a_spread(symbol: Symbol) -> bool:
    return symbol.name.partition("_")[0] in ("sigma", "tau", "s")


def _from_density(stated: Specification, law: Density, covariates: set[str]) -> Declaration:
    """A set that the text leaves out is the widest usual one in which the formula is a density."""
    # Read wrongly, a slash leaves no density, which is checked below.
    x, formula = Symbol(stated.variable), _linked(stated, law.formula, wide_slash=not law.is_cumulative)
    names = [name for text in stated.formulas for name in names_in(text)]
    support = stated_set(
        law.point, stated.conditions, {*names, *(c.name for c in stated.conditions)} - {law.point, "pi"}
    )
    formula = formula.xreplace({Symbol(law.point): x})
    if law.is_cumulative and any(power.exp.has(x) for power in formula.atoms(Pow)):
        raise ModelError("this may be the distribution function of a count")
    density = formula.diff(x) if law.is_cumulative else formula
    free = (density.free_symbols | (support.free_symbols if support is not None else set())) - {x}
    keys = [
        s**2 if _is_a_spread(s) and _is_squared(stated, law, s) else s
        for s in sorted(free, key=lambda s: [*names, s.name].index(s.name))
    ]
    counts = {s.name for s in free if s.name in "nmNkr" and support is not None and not isinstance(support, Interval)}
    counts |= {part.args[0].name for part in density.atoms(binomial) if part.args[1] == x and part.args[0].is_Symbol}
    options: list[tuple[Set, ...]] = []
    for key in keys:
        said = stated_set(_name(key), stated.conditions)
        usual = (S.Naturals,) if _name(key) in counts else (_POSITIVE,) if key.is_Pow else _PARAMETER_SETS
        usual = (S.Reals,) if _name(key) == stated.index or _name(key).endswith(PREVIOUS) else usual
        options.append(usual if said is None or _name(key) in counts else (said,))
    supports = list(_SUPPORTS) if support is None else [support]
    if support is None and not any(part.exp.has(x) for part in density.atoms(Pow)):
        supports.remove(FiniteSet(0, 1))
    if support is None and (trials := [part.args[0] for part in density.atoms(binomial) if part.args[1] == x]):
        supports = [Range(0, trials[0] + 1)]
    if isinstance(support, Interval) and support.inf.is_Integer and support.sup == S.Infinity:
        # A count's range may be written as an inequality.
        supports.append(Range(support.inf + int(bool(support.left_open)), S.Infinity))
    if law.is_cumulative:
        supports = [each for each in supports if isinstance(each, Interval)]
    if law.is_mass:
        # A formula in ⌊x⌋ has mass 1 on the half line too.
        supports.sort(key=lambda each: isinstance(each, Interval))

    def checked(own: Set, values: list[Set]) -> Declaration:
        sets = {_name(key): (key, value) for key, value in zip(keys, values, strict=True)}
        check_density(model := _declared(stated, density, own, sets, covariates, counts))
        if law.is_cumulative:
            _check_starts_at_zero(formula, x, own, sets)
        return model

    failures = []
    for own in supports:
        try:
            return _with_widest_sets(partial(checked, own), options)
        except ModelError as error:
            failures.append(error)
    if support is not None and failures:
        raise failures[0]
    raise ModelError("the text does not say where the density is positive")


def _with_widest_sets(checked: Callable[[list[Set]], Declaration], options: list[tuple[Set, ...]]) -> Declaration:
    """Each letter's sets are nested, the widest first. What fails in the narrowest fails in them all."""
    chosen = [sets[-1] for sets in options]
    model = checked(chosen)
    for place, sets in enumerate(options):
        for wider in ([*chosen[:place], values, *chosen[place + 1 :]] for values in sets[:-1]):
            with suppress(ModelError):
                model, chosen = checked(wider), wider
                break
    return model


def _from_likelihood(stated: Specification, law: Likelihood) -> Declaration:
    """A density on a usual set if it is one, and otherwise a formula of which only algebra can be asked."""
    sets = {s.name: (s, _POSITIVE) for s in law.term.free_symbols - {law.variable}}
    for p in law.parameters:
        is_squared = _is_a_spread(p) and re.search(rf"{p.name}\}}?\^\{{?2", law.written)
        sets[p.name] = (p**2, _POSITIVE) if is_squared else (p, natural_set(law.term, p))
    covariates = {s.name for s in law.covariates}
    given = sets.keys() - {p.name for p in law.parameters} - covariates
    positive = {name: (key, _POSITIVE if values == S.Reals else values) for name, (key, values) in sets.items()}
    for own, support in product((sets, positive), _SUPPORTS if law.size != "1" else ()):
        with suppress(ModelError):
            check_density(model := _declared(stated, law.term, support, own, covariates, given))
            return model
    support = range_of_data(law.term, law.variable, law.parameters)
    return _declared(stated, law.term, support, sets, covariates, given)


def _check_starts_at_zero(cdf: Expr, x: Symbol, support: Interval, sets: dict[str, tuple[Expr, Set]]) -> None:
    """A wrong constant leaves the derivative a density."""
    signs = {Symbol(name): Dummy(positive=True) for name in sets}
    start = cdf.xreplace(signs).limit(x, support.inf.xreplace(signs), "+")
    if start.simplify() != 0:
        raise ModelError("the distribution function does not start from 0")


def _is_squared(stated: Specification, law: Density, symbol: Symbol) -> bool:
    """Whether it stands only so, or has the range of its square given."""
    if any(each.name == symbol.name and each.is_squared for each in stated.conditions):
        return True
    return bool(re.search(rf"{symbol.name}\^\{{?2", law.formula)) and not re.search(
        rf"(?<![a-z]){symbol.name}(?![a-z]|\^\{{?2)", law.formula
    )


def _declared(
    stated: Specification,
    density: Expr,
    support: Set,
    sets: dict[str, tuple[Expr, Set]],
    covariates: set[str],
    given: set[str],
) -> Declaration:
    given = given | stated.known
    with_priors = {name for written, _ in stated.priors for name in names_in(written)}
    if with_priors:
        given = (given | sets.keys()) - with_priors
    elif sets.keys() - covariates <= given:
        given -= stated.known
    roles: dict[str, dict[Expr, Set]] = {"params": {}, "known": {}, "covariates": {}}
    order = [name for formula in stated.formulas for name in names_in(formula)]
    observed, lag = {Symbol(stated.variable): support}, f"{stated.variable}_{PREVIOUS}"
    previous = {Symbol(stated.variable): Symbol(lag)} if lag in sets else None
    index = Symbol(stated.index) if stated.index else None
    for name, (key, values) in sorted(sets.items(), key=lambda pair: [*order, pair[0]].index(pair[0])):
        if isinstance(stated.laws[0], Density) and name in stated.laws[0].others:
            observed[key] = values
        if key in observed or name in (lag, stated.index):
            continue
        role = "covariates" if name in covariates else "known" if name in given else "params"
        roles[role][Symbol(name) if role == "covariates" else key] = values
    size = int(stated.size) if stated.size.isdigit() else Symbol(stated.size) if stated.size else None
    if roles["params"]:
        return declare(density, observed, roles["params"], roles["known"], roles["covariates"], index, previous, size)
    # A law with no unknown parameter still has moments and probabilities, but `declare` asks for one.
    spare = Symbol("no parameter")
    model = declare(
        spare * density, observed, {spare: S.Reals}, roles["known"], roles["covariates"], index, previous, size
    )
    originals = {symbol: written for symbol, written in model.originals.items() if symbol != spare}
    return replace(model, density=model.density.xreplace({spare: S.One}), params={}, originals=originals)


def build_posterior(stated: Specification, model: Declaration, laws: tuple[Law, ...]) -> Any:
    declared = {_name(written) for written in model.originals.values()} | {str(model.n)}
    if all(isinstance(law, Parametrisation) for law in laws):
        prior: Any = "; ".join(f"{name} ~ {law}" for (name, _), law in zip(stated.priors, laws, strict=True))
        values = [read_formula(v) for law in laws if isinstance(law, Parametrisation) for _, v in law.arguments]
        alone = {
            _name(value) for value in values if value.as_base_exp()[0].is_Symbol and value.as_base_exp()[1] in (1, 2)
        }
    elif len(laws) > 1:
        raise ModelError("symlik reads several priors only where each is named")
    elif str(laws[0]).startswith("Dirichlet"):
        return make_posterior(model, f"{stated.priors[0][0]} ~ {laws[0]}", None)
    elif str(laws[0]) in ("flat", "jeffreys"):
        return make_posterior(model, str(laws[0]), None)
    else:
        prior = read_formula(str(laws[0]))
        values, alone = [prior], set()
        for symbol, written in model.originals.items():
            said = stated_set(_name(written), stated.conditions, {s.name for s in prior.free_symbols})
            if symbol in model.params and isinstance(said, Interval) and said.free_symbols:
                raise ModelError("symlik does not read a prior whose range holds a hyperparameter")
    known: dict[Expr, Set] = {}
    for key in (key for value in values for key in _keys(value) if _name(key) not in declared):
        said = stated_set(_name(key), stated.conditions)
        if said is not None or _name(key) not in alone:
            usual = S.Reals if _USUALLY_REAL.fullmatch(_name(key)) else _POSITIVE
            known[key] = usual if said is None else said
    with suppress(TypeError):
        return make_posterior(model, prior, known)
    raise ModelError("symlik cannot read the prior")


def letter_names_in(formula: str) -> list[str]:
    with suppress(ReadError):
        return names_in(formula)
    return []


def _formulas_of(law: Law) -> list[str]:
    if isinstance(law, Likelihood):
        return [" ".join(as_latex(s.name) for s in (*law.parameters, *sorted(law.term.free_symbols, key=str)))]
    return [law.formula] if isinstance(law, Density) else [value for _, value in law.arguments]


def letters_of_law(law: Law) -> list[str]:
    return [name for formula in _formulas_of(law) for name in letter_names_in(formula)]


def letters_of_model(stated: Specification) -> list[str]:
    """The letters of its law, other than the observation and what differs between observations."""
    law = stated.laws[0]
    varying = {stated.variable, law.point if isinstance(law, Density) else ""} | stated.indexed_letters
    names = [name for formula in stated.formulas for name in letter_names_in(formula)]
    names += [
        name
        for c in stated.conditions
        if c.name in varying and c.name not in "ij" and "mathbb" not in c.text
        for name in letter_names_in(c.text)
    ]
    names = [*(name for sample in stated.earlier for name in letters_of_model(sample)), *names]
    return [name for name in dict.fromkeys(names) if name not in varying]
