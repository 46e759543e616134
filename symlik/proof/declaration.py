"""The validated declaration of a model, in plain symbols, and memoisation by model."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from itertools import chain, count
from typing import Any, Concatenate, ParamSpec, TypeVar

from sympy import Basic, Expr, S, Symbol, log

from symlik.construct import unevaluated
from symlik.proof.domain import COUNTING, Domain
from symlik.proof.families import FamilyLetter
from symlik.proof.matrices import MatrixLetter
from symlik.proof.memo import ComparedByIdentity, DeadEnd, Memo
from symlik.proof.nodes import Density, Lik, LogLik, Named, Square, mentions, symbols_in, symbols_outside_aggregates
from symlik.proof.samples import own_size
from symlik.proof.steps import Undecided

P = ParamSpec("P")
T = TypeVar("T")

_NEW: Any = object()


@dataclass(frozen=True, eq=False)
class Declaration(ComparedByIdentity):
    density: Expr
    support: dict[Symbol, Domain]
    params: dict[Symbol, Domain]
    known: dict[Symbol, Domain]
    covariates: dict[Symbol, Domain]
    previous: dict[Symbol, Symbol]
    """The symbol of the observation before an observed variable, and of the one before that: {x: u, u: v}."""
    index: Symbol
    """The position, 1 to n. Every model has one, whether or not its density uses it."""
    n: Expr
    """The sample size: a symbol, or a whole number."""
    originals: dict[Symbol, Expr]
    """Each symbol as the user wrote it: with its assumptions, or as `sigma**2`."""
    where: dict[Symbol, Named] = field(default_factory=dict)
    """The quantities that the user named, each after those in its definition. Every other field has them unfolded."""
    written: Expr | None = None
    """The density with those names in it."""
    base: Declaration | None = field(default=None, repr=False)
    """The model before a question added constants of its own."""
    given: tuple[Declaration, Expr, Expr] | None = field(default=None, repr=False)
    """For a conditional law: the whole model, the event in it that is given, and any event in this model's letters."""
    over: dict[Symbol, Domain] = field(default_factory=dict)
    """The range of each index of a family."""
    complete: Declaration | None = field(default=None, repr=False)
    """For incomplete data: the model in which all is observed."""
    source: Declaration | None = field(default=None, repr=False)
    """The model that was censored or truncated to give this one."""
    density_lemma: Callable[[Declaration], Any] | None = field(default=None, repr=False)
    """Where the density was derived from another model's, what gives the proof of it."""
    current: dict[Symbol, Symbol] = field(default_factory=dict)
    """In a step of EM: for each parameter, the known constant that is its current value."""
    samples: tuple[Declaration, ...] = field(default=(), repr=False)
    """Of a joined model: each sample as a model of its own, with the parameters and constants of them all."""
    memo: Memo = field(default_factory=Memo, init=False, repr=False)
    """A cache and nothing more: no result may depend on what it holds."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "memo"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, memo=Memo())

    @cached_property
    def varying(self) -> frozenset[Symbol]:
        """The symbols that differ by observation."""
        return frozenset([*self.support, *self.covariates, *self.previous.values(), self.index])

    @cached_property
    def random(self) -> frozenset[Symbol]:
        return frozenset([*self.support, *self.previous.values()])

    @cached_property
    def lagged(self) -> dict[Symbol, tuple[Symbol, int]]:
        """For each earlier observation, its observed variable and how many steps back it lies."""
        return {u: (x, lag) for x in self.support for lag, u in enumerate(self.lags(x), 1)}

    def lags(self, symbol: Symbol) -> tuple[Symbol, ...]:
        """The observations before it, the nearest first."""
        before = self.previous.get(symbol)
        return () if before is None else (before, *self.lags(before))

    def observed(self, symbol: Symbol) -> Symbol:
        """The variable of which the symbol is an earlier observation, or else the symbol itself."""
        return self.lagged[symbol][0] if symbol in self.lagged else symbol

    @cached_property
    def order(self) -> int:
        """The greatest lag, and so the number of starting values."""
        return max((lag for _, lag in self.lagged.values()), default=0)

    @cached_property
    def domains(self) -> dict[Symbol, Domain]:
        """The set of every symbol, each after those that its ends mention."""
        # An end that moves with the chain bounds an observation, but not the one before.
        before = {u: self.support[x].without(self.random) for u, (x, _) in self.lagged.items()}
        size = {self.n: COUNTING} if self.n.is_Symbol else {}
        position = {self.index: Domain.whole(S.One, self.n)}
        left = {
            **size,
            **self.known,
            **self.over,
            **position,
            **self.covariates,
            **self.params,
            **before,
            **self.support,
        }
        ordered: dict[Symbol, Domain] = {}
        while left:
            ready = next((s for s in left if left[s].symbols.isdisjoint(left)), next(iter(left)))
            ordered[ready] = left.pop(ready)
        return ordered

    @cached_property
    def latent(self) -> dict[Symbol, Domain]:
        """The variables of the complete data that are not observed, each after those that its ends mention."""
        whole = self.complete or self
        return {z: domain for z, domain in whole.domains.items() if z in whole.support and z not in self.support}

    @cached_property
    def dimensions(self) -> tuple[Symbol, ...]:
        """The known constants that give a matrix its shape, or a family its size."""
        sizes = [size for s in self.domains if isinstance(s, MatrixLetter) for size in s.shape]
        sizes += [size for s in self.domains if isinstance(s, FamilyLetter) for size in s.member_shape or ()]
        sizes += [end for domain in self.over.values() for end in (domain.low, domain.high)]
        return tuple(symbol for symbol in self.known if any(symbol in symbols_in(size) for size in sizes))

    @cached_property
    def structure(self) -> frozenset[str]:
        """What takes the model beyond one sample of scalars."""
        kinds = {MatrixLetter: "matrices", FamilyLetter: "families"}
        found = frozenset(kinds[type(symbol)] for symbol in self.domains if type(symbol) in kinds)
        found |= {"matrices" for symbol in self.domains if getattr(symbol, "member_shape", None)}
        return found | {"samples"} if self.samples else found

    @cached_property
    def sizes(self) -> tuple[Expr, ...]:
        """That of each sample."""
        return tuple(sample.n for sample in self.samples or (self,))

    @property
    def grows(self) -> bool:
        """Whether every size is a symbol, so that a limit can be taken."""
        return all(size.is_Symbol for size in self.sizes)

    def size_of(self, term: Basic) -> Expr:
        """How many values an aggregate of this term has."""
        if not self.samples:
            return self.n
        if (size := own_size(term)) is None:
            raise Undecided("undecided.samples")
        return size

    def sample_of(self, expr: Basic) -> Declaration | None:
        """Of several samples, the one that has all the formula's variables."""
        found = [sample for sample in self.samples if mentions(expr, sample.varying - {self.index})]
        return found[0] if len(found) == 1 else None

    @cached_property
    def distribution_symbols(self) -> frozenset[Symbol]:
        """Those in the density or in the ends of the support."""
        return symbols_in(self.density).union(*(domain.symbols for domain in self.support.values()))

    @cached_property
    def discrete(self) -> bool:
        """Whether every observed variable is."""
        return all(domain.discrete for domain in self.support.values())

    @cached_property
    def is_censored(self) -> bool:
        return any(domain.censored for domain in self.support.values())

    @property
    def is_limited(self) -> bool:
        """Whether it is censored or truncated."""
        return self.is_censored or self.source is not None

    @cached_property
    def has_atoms(self) -> bool:
        """Whether a variable has both a density and points of positive probability."""
        return any(domain.atoms for domain in self.support.values())

    @cached_property
    def identical(self) -> bool:
        """Whether the observations are independent and identically distributed."""
        used = symbols_outside_aggregates(self.density).union(*(domain.symbols for domain in self.support.values()))
        return not self.samples and used.isdisjoint(self.varying - set(self.support))

    @cached_property
    def support_parameters(self) -> frozenset[Symbol]:
        """The parameters on which the support depends."""
        return frozenset(p for p in self.params if any(p in domain.symbols for domain in self.support.values()))

    @property
    def lik(self) -> Lik:
        return Lik(*self.params)

    @property
    def log_lik(self) -> LogLik:
        return LogLik(*self.params)

    @property
    def density_node(self) -> Density:
        """f(x; theta), by name."""
        return Density(*self.support, *self.params)

    @property
    def log_density_node(self) -> Expr:
        return unevaluated(log, self.density_node)

    @property
    def parameter_list(self) -> str:
        """As the user wrote them, for a message."""
        return ", ".join(str(self.originals[p]) for p in self.params)

    @property
    def has_linked_parameters(self) -> bool:
        """Whether one parameter's set depends on another, as in a < b."""
        return any(domain.symbols & self.params.keys() for domain in self.params.values())

    def varies(self, expr: Basic) -> bool:
        """Whether the value differs by observation."""
        return not symbols_outside_aggregates(expr).isdisjoint(self.varying)

    def depends_on_parameters(self, expr: Basic) -> bool:
        return mentions(expr, self.params)

    def parameters_in(self, expr: Basic) -> list[Symbol]:
        return [p for p in self.params if p in symbols_in(expr)]

    def observed_in(self, expr: Basic) -> list[Symbol]:
        return [x for x in self.support if x in symbols_in(expr)]

    def unused(self, *wanted: str, besides: frozenset[str] = frozenset()) -> Symbol:
        """A symbol for a proof's own use: the first wanted name that the model leaves free, in either case."""
        spellings = (
            s.root_name if isinstance(s, Square) else s.name for s in (*self.domains, *self.where, *self.latent)
        )
        taken = {re.sub(r"[\\{}]", "", name).lower() for name in spellings}  # a name may be in LaTeX
        names = chain(wanted, (f"{wanted[0]}_{k}" for k in count(1)))
        return Symbol(next(name for name in names if name.lower() not in taken and name not in besides))

    @property
    def point_letter(self) -> Symbol:
        """The argument of a derived density or distribution function."""
        return self.unused("t", "v", "w", "r")


def once(derive: Callable[Concatenate[Declaration, P], T]) -> Callable[Concatenate[Declaration, P], T]:
    """Memoise a pure function of a model and of hashable arguments. A `DeadEnd` is cached like a value."""

    @wraps(derive)
    def remembered(model: Declaration, /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = (derive, args, *kwargs.items())
        found = model.memo.get(key, _NEW)
        if found is _NEW:
            try:
                found = derive(model, *args, **kwargs)
            except DeadEnd as failure:
                found = failure
            found = model.memo.setdefault(key, found, permanent=not args and not kwargs)
        if isinstance(found, DeadEnd):
            raise found.with_traceback(None)
        return found

    return remembered
