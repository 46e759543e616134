"""A parametric family of laws, as the table defines it, and one member of a family."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from sympy import Basic, Expr, Mul, S, Set, Symbol, beta

from symlik.construct import multiply, substitute
from symlik.errors import ModelError

# The table's formulas are in these, and in its parameters. A space in the name keeps them apart from users' symbols.
POINT, LEVEL, COPIES, FACTOR, SHIFT, T = (
    Symbol(f"law {name}") for name in ("point", "level", "copies", "factor", "shift", "t")
)


def parameter(keyword: str) -> Symbol:
    return Symbol(f"law {keyword}")


def keyword_of(symbol: Symbol) -> str:
    return symbol.name.removeprefix("law ")


class Convention(NamedTuple):
    """Another way to give one parameter, as `mean` does for the exponential's rate."""

    symbol: Symbol
    values: Set
    replaces: Symbol
    formula: Expr


Relative = tuple[str, tuple[Any, ...]]
"""A family's name, and its arguments."""

Value = TypeVar("Value")


class _Fact(Generic[Value]):
    """A field that is given as a function, which is called when the field is first read."""

    def __init__(self, default: Callable[[], Value]) -> None:
        self.default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __set__(self, family: Family, build: Any) -> None:
        vars(family)[self.name] = build

    def __get__(self, family: Family | None, owner: type) -> Value:
        if family is None:
            return self.default  # type: ignore[return-value]  # a dataclass asks the class for the default
        fact = vars(family)[self.name]
        if callable(fact) and not isinstance(fact, Basic):
            fact = vars(family)[self.name] = fact()
        return fact


@dataclass(frozen=True, eq=False, repr=False)
class Family:
    name: str
    notation: str
    """What heads it in a formula: the N of N(0, 1)."""
    spellings: tuple[str, ...]
    """Further names that are read. Case, spaces and hyphens do not matter."""
    parameters: Mapping[Symbol, Set]
    """In the order in which they are written. A set may mention the other parameters."""
    density: Expr
    support: Set
    mean: _Fact[Expr | None] = _Fact(lambda: None)
    """None where there is no finite value at any parameters; so too the variance."""
    variance: _Fact[Expr | None] = _Fact(lambda: None)
    moments_below: Expr = S.Infinity
    """The moment of order k is finite just when k is less than this."""
    cdf: _Fact[Expr | None] = _Fact(lambda: None)
    """On the support. None where there is no closed form; so too the quantile and the generating function."""
    quantile: _Fact[Expr | None] = _Fact(lambda: None)
    mgf: _Fact[Expr | None] = _Fact(lambda: None)
    """E[exp(T X)], for T <= 0."""
    known: tuple[Symbol, ...] = ()
    """Parameters that are given unless the user says otherwise: trials and degrees of freedom."""
    conventions: tuple[Convention, ...] = ()
    relatives: _Fact[Mapping[str, Relative]] = _Fact(dict)
    """The law of: "same" X in a wider family; "sum" and "minimum" of COPIES independent copies; "scaled", FACTOR X with
    FACTOR > 0; "shifted", X + SHIFT; "negated"; "complement", 1 - X; "reciprocal"; "square"; "log"; "exp"."""
    adds: tuple[Symbol, ...] = ()
    """Independent members that agree in their other parameters have a sum in which these add."""
    in_sympy: tuple[str, tuple[Symbol | Basic, ...]] | None = None
    """The law's name in `sympy.stats`, and for each argument there the parameter that it gives or its one value."""

    @property
    def subscripts(self) -> int:
        """How many of its arguments are degrees of freedom, which come first and are written as a subscript."""
        return sum(keyword_of(symbol).startswith("df") for symbol in self.parameters)

    def __repr__(self) -> str:
        return f"<the {self.name} family>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in vars(self)}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Family) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __call__(self, *arguments: Any, **keywords: Any) -> Distribution:
        given = self.bound(arguments, keywords)
        others = {c.replaces: c.formula.xreplace(given) for c in self.conventions if c.symbol in given}
        return Distribution(self, tuple((given | others)[symbol] for symbol in self.parameters))

    def bound(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> dict[Symbol, Expr]:
        """Each argument under the parameter or convention that it gives."""
        options = {keyword_of(s): (s, s) for s in self.parameters}
        options |= {keyword_of(c.symbol): (c.symbol, c.replaces) for c in self.conventions}
        signature = f"{self.notation}({', '.join(map(keyword_of, self.parameters))})"
        if (count := len(arguments) + len(keywords)) != len(self.parameters):
            plural = "" if len(self.parameters) == 1 else "s"
            raise ModelError(f"{signature} takes {len(self.parameters)} argument{plural}, not {count}")
        given = dict(zip(self.parameters, arguments, strict=False))
        settled = set(given)
        for keyword, value in keywords.items():
            if keyword not in options:
                raise ModelError(f"{signature} has no keyword {keyword}: it takes {', '.join(options)}")
            symbol, role = options[keyword]
            if role in settled:
                raise ModelError(f"the {keyword_of(role)} of {signature} is given twice")
            given[symbol] = value
            settled.add(role)
        return {symbol: S(value) for symbol, value in given.items()}

    def values_of(self, symbol: Symbol) -> Set:
        """The set of a parameter, or of a convention."""
        return {**self.parameters, **{c.symbol: c.values for c in self.conventions}}[symbol]


@dataclass(frozen=True)
class Distribution:
    """A family with its arguments, which may be formulas."""

    family: Family
    arguments: tuple[Expr, ...]

    @property
    def name(self) -> str:
        return self.family.name

    @property
    def support(self) -> Set:
        return self.substituted(self.family.support)

    @property
    def mean(self) -> Expr | None:
        return self.substituted(self.family.mean)

    @property
    def variance(self) -> Expr | None:
        return self.substituted(self.family.variance)

    @property
    def moments_below(self) -> Expr:
        return self.substituted(self.family.moments_below)

    def density(self, point: Expr) -> Expr:
        density = self.substituted(self.family.density, {POINT: point})
        # SymPy leaves B(a, 1) unevaluated, where a textbook writes 1/a.
        return density.xreplace({node: 1 / Mul(*node.args) for node in density.atoms(beta) if S.One in node.args})

    def kernel(self, point: Expr) -> Expr:
        """The density without its constant factors."""
        factors = (factor for factor in Mul.make_args(self.family.density) if factor.has(POINT))
        return self.substituted(multiply(*factors), {POINT: point})

    def cdf(self, point: Expr) -> Expr | None:
        return self.substituted(self.family.cdf, {POINT: point})

    def quantile(self, level: Expr) -> Expr | None:
        return self.substituted(self.family.quantile, {LEVEL: level})

    def mgf(self, t: Expr) -> Expr | None:
        return self.substituted(self.family.mgf, {T: t})

    def substituted(self, formula: Basic | None, others: Mapping[Symbol, Expr] | None = None) -> Any:
        """One of the family's formulas, at these arguments."""
        values = {**dict(zip(self.family.parameters, self.arguments, strict=True)), **(others or {})}
        return None if formula is None else substitute(formula, {s: S(value) for s, value in values.items()})
