"""LaTeX for ordinary mathematics: sums, products, powers, functions and relations."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any, NamedTuple

from sympy import Abs, Add, Basic, Expr, Mul, S, Symbol, beta, binomial, exp, gamma, log, loggamma

from symlik.proof.declaration import Declaration
from symlik.proof.distribution_functions import QuantileFunction
from symlik.proof.matrices import DetOf, MatrixOf
from symlik.proof.nodes import Density, Indicator, Info, Lik, Moment, Partial, Square, Total
from symlik.render.formula.atoms import FRACTIONS, atoms_of
from symlik.render.formula.erf_as_phi import NormalCdf, NormalDensity
from symlik.render.formula.letters import Letters, juxtaposed, script
from symlik.render.formula.order import LARGE_OPERATORS, Order, flattened, is_negative, was_arranged
from symlik.render.formula.product import Root, as_powers, as_quotient
from symlik.render.formula.width import formula_width, is_wider
from symlik.render.notation import Notation

OPERATORS = {"=": "=", "==": "=", "!=": r"\ne", "<": "<", "<=": r"\le", ">": ">", ">=": r"\ge"}
_BRACKETS = {"()": ("(", ")"), "[]": ("[", "]"), "{}": (r"\{", r"\}"), "||": (r"\lvert", r"\rvert")}
_BRACKETS |= {"norm": (r"\lVert", r"\rVert"), "floor": (r"\lfloor", r"\rfloor"), "ceiling": (r"\lceil", r"\rceil")}
_LARGE = (r"\sum", r"\prod", r"\int")
_LEVELS = (10, 20, 40, 100, 200)
_LONGEST_EXPONENT = 7.0
# These end in a bracket of their own, so a power or a logarithm of one needs no other.
_SELF_CONTAINED = (Abs, gamma, beta, Lik, Density, NormalCdf, NormalDensity)
_SPACED = re.compile(r"\\(log|ln|exp|sum|prod|int|E\b|Var|Cov|Prob|operatorname|frac|binom|[bB]ig|max|min|sin|cos|tan)")


class PrintContext(NamedTuple):
    """Where a formula stands."""

    inline: bool = False
    """In running text, a script or a fraction, where a quotient takes a slash."""
    random: bool = False
    depth: int = 0
    """How many index letters are in use."""
    position: str | None = None
    """The subscript of the typical observation, if it is not the latest index letter."""
    bare: frozenset[Symbol] = frozenset()
    """Variables of integration, and the like, which take no subscript."""

    @property
    def small(self) -> PrintContext:
        return self if self.inline else PrintContext(True, *self[1:])

    def observation(self, position: str | None) -> PrintContext:
        """Where the variables are those of this observation."""
        return self._replace(position=position, bare=frozenset())


class AlgebraPrinter:
    """A method `_Name` prints nodes of the class `Name` and of its subclasses."""

    def __init__(self, model: Declaration, notation: Notation, room: float) -> None:
        self.model, self.notation = model, notation
        self.room = room
        """The widest that an unbreakable part may be, in ems."""
        self.lettered_total = Total(next(iter(model.support))) if notation.total and model.support else None
        """The sum that the notation prints as one letter."""
        self.letters, self.order = Letters(model, notation), Order(model, self.lettered_total)
        self.either = "or"
        self._methods: dict[type, Callable[[Any, PrintContext], str]] = {}

    def print(self, expr: Basic, at: PrintContext) -> str:
        kind = type(expr)
        if kind not in self._methods:
            self._methods[kind] = next(filter(None, (getattr(self, f"_{k.__name__}", None) for k in kind.__mro__)))
        return self._methods[kind](expr, at)

    def listed(self, parts: Iterable[Basic], at: PrintContext) -> str:
        return ", ".join(self.print(part, at) for part in parts)

    def bracketed(self, inner: str, at: PrintContext, kind: str = "()") -> str:
        """Plain around one line, larger around other brackets, and larger again around fractions and sums."""
        opening, closing = _BRACKETS[kind]
        atoms = atoms_of(inner)
        names = {atom.name for atom in atoms} | {
            a.name for atom in atoms if atom.name == r"\sqrt" for a in atom.arguments[0]
        }
        tall = names & {*FRACTIONS, *_LARGE, r"\binom"} or r"\begin" in inner
        if tall and not at.inline:
            size = "Bigg" if any(atom.size.lower() == r"\biggl" for atom in atoms) else "bigg"
        elif tall or names & {"(", opening}:
            size = "big"
        else:
            return juxtaposed(opening, inner, closing) if kind not in ("||", "norm") else f"{opening} {inner} {closing}"
        return f"\\{size}l{opening} {inner} \\{size}r{closing}"

    def call(self, name: str, parts: Iterable[Basic], at: PrintContext) -> str:
        return name + self.bracketed(self.listed(parts, at), at)

    def is_letter(self, expr: Basic) -> bool:
        """Whether the node prints as one letter or number, with its accents and subscripts."""
        if expr.is_Rational:
            return expr.q == 1 and expr.p >= 0 and not as_powers(expr.p)
        return bool(expr.is_Symbol or expr.is_NumberSymbol or (expr.is_Number and not is_negative(expr)))

    def is_open_ended(self, expr: Basic) -> bool:
        """Whether the node would swallow a factor after it, as a sum or log x does."""
        return isinstance(expr, LARGE_OPERATORS) or (isinstance(expr, log) and self.is_letter(expr.args[0]))

    def is_sum(self, expr: Basic) -> bool:
        """Whether the node prints as a sum, as the product -(x - 1) does."""
        if not (expr.is_Mul and any(factor.is_Add for factor in flattened(expr, Mul))):
            return bool(expr.is_Add)
        parts = as_quotient(expr, self.order)
        return len(parts.above) == 1 and not parts.below and not parts.negative

    def factor(self, expr: Expr, at: PrintContext) -> str:
        text = self.print(expr, at)
        return self.bracketed(text, at) if self.is_sum(expr) or text.startswith("-") else text

    def base(self, expr: Expr, at: PrintContext) -> str:
        """The node as something that a power or a factorial sign can follow."""
        text = self.print(expr, at)
        last = atoms_of(text)[-1]
        closed = (
            self.is_letter(expr)
            or isinstance(expr, _SELF_CONTAINED)
            or (isinstance(expr, DetOf) and isinstance(expr.body, MatrixOf))
        )
        return text if closed and not last.above and not text.startswith((r"\E", r"\Var")) else self.bracketed(text, at)

    def _Basic(self, node: Basic, at: PrintContext) -> str:
        return self.call(f"\\operatorname{{{type(node).__name__.replace('_', '')}}}", node.args, at)

    def _Integer(self, node: Expr, at: PrintContext) -> str:
        # Python refuses str() of a very long integer.
        return self._Mul(node, at) if as_powers(node.p) else f"{Decimal(node.p)}"

    def _Digits(self, node: Expr, at: PrintContext) -> str:
        return node.args[0].name

    def _Float(self, node: Expr, at: PrintContext) -> str:
        digits, _, exponent = f"{float(node):.15g}".partition("e")
        return f"{digits} \\times 10^{{{int(exponent)}}}" if exponent else digits

    def _Add(self, node: Expr, at: PrintContext, keep_order: bool = False) -> str:
        if at.inline and _is_halved(node):
            return self.bracketed(self._Add(Add(*(2 * term for term in node.args)), at), at) + "/2"
        if (divisor := _shared_divisor(node)) and not (keep_order and was_arranged(node)):
            return self._quotient([Add(*(divisor * term for term in node.args))], [S(divisor)], at)
        terms = flattened(node, Add) if keep_order and was_arranged(node) else self.order.terms(node)
        printed = [self.print(term, at) for term in terms]
        if not (keep_order and was_arranged(node)):
            first = next((k for k, text in enumerate(printed) if not text.startswith("-")), 0)
            printed.insert(0, printed.pop(first))
        return printed[0] + "".join(f" - {text[1:]}" if text.startswith("-") else f" + {text}" for text in printed[1:])

    def _Mul(self, node: Expr, at: PrintContext) -> str:
        parts = as_quotient(node, self.order)
        if not parts.below and len(parts.above) == 1 and not parts.negative:
            return self._run(parts.above, at, enclosed=False)
        return ("-" if parts.negative else "") + self._quotient(parts.above, parts.below, at)

    _Rational = _Pow = _Mul

    def _quotient(self, above: list[Expr], below: list[Expr], at: PrintContext) -> str:
        if not below:
            return self._run(above, at)
        after = self._after_fraction(above, below, at)
        above = [factor for factor in above if factor not in after]
        top, bottom = self._run(above, at.small, enclosed=False), self._run(below, at.small, enclosed=False)
        if is_wider(bottom, self.room):
            inverse = self.bracketed(self._run(below, at, enclosed=False), at) + "^{-1}"
            return f"{inverse} {self._run(above + after, at)}" if above + after else inverse
        if is_wider(top, self.room):
            top, above, after = "1", [], above + after
        if at.inline and not (after and len(top + bottom) == 2):
            fraction = self._slashed(above, below, at)
            fraction = self.bracketed(fraction, at) if after else fraction
        else:
            fraction = f"\\frac{{{top}}}{{{bottom}}}"
        return self._joined([fraction, self._run(after, at)]) if after else fraction

    def _after_fraction(self, above: list[Expr], below: list[Expr], at: PrintContext) -> list[Expr]:
        """The factors that read better after the fraction than above its line, unless their like is below it."""
        after = [factor for factor in above if self._follows_fraction(factor, len(above), at)]
        if any(self._holds_sum(factor) or isinstance(factor, QuantileFunction) for factor in below):
            after = [factor for factor in after if isinstance(factor, exp)]
        is_constant = len(above) == 1 and above[0].is_number and any(map(self.model.depends_on_parameters, below))
        if is_constant or any(isinstance(factor, log) for factor in below):
            after = [factor for factor in after if not isinstance(factor, log)]
        if any(isinstance(factor, binomial) for factor in below):
            after = [factor for factor in after if not isinstance(factor, binomial)]
        if at.inline and any(factor.is_Add for factor in below):
            after = [factor for factor in after if not factor.is_Add]
        return after

    def _slashed(self, above: list[Expr], below: list[Expr], at: PrintContext) -> str:
        """With brackets wherever the slash's reach would be in doubt."""

        def reaches_on(factor: Expr) -> bool:
            return self.is_open_ended(factor) or isinstance(factor, log)

        top = self._run(above, at)
        top = self.bracketed(top, at) if above and reaches_on(above[-1]) else top
        if len(below) == 1 and not reaches_on(below[0]):
            return f"{top}/{self._run(below, at)}"
        return f"{top}/{self.bracketed(self._run(below, at, enclosed=False), at)}"

    def _holds_sum(self, expr: Basic) -> bool:
        return not self.is_letter(expr) and (isinstance(expr, LARGE_OPERATORS) or any(map(self._holds_sum, expr.args)))

    def _follows_fraction(self, factor: Expr, factors: int, at: PrintContext) -> bool:
        if isinstance(factor, exp):
            return not self._is_short_exponent(factor.args[0])
        if isinstance(factor, Moment) and factors > 1:
            return True
        if isinstance(factor, Root):
            return _has_divisor(factor.body) or self._holds_sum(factor)
        if factor.is_Add and not at.inline and any(map(_has_divisor, factor.args)):
            return True
        return isinstance(factor, log | loggamma | binomial | Indicator | Partial) or self._holds_sum(factor)

    def _run(self, factors: list[Expr], at: PrintContext, enclosed: bool = True) -> str:
        """Factors side by side. A lone one needs no brackets where a fraction's line encloses it."""
        sums = sum(isinstance(factor, LARGE_OPERATORS) for factor in factors)
        pieces: list[str] = []
        for position, factor in enumerate(factors, 1):
            text = self._power(factor, at) if factor.is_Pow else self.print(factor, at)
            swallows = self.is_open_ended(factor) and (position < len(factors) or sums > 1)
            if isinstance(factor, log) and swallows and isinstance(factors[min(position, len(factors) - 1)], log):
                swallows = False
            compound = self._is_compound(factor) or text.startswith("-")
            needed = swallows or (compound and (enclosed or len(factors) > 1))
            text = self.bracketed(text, at) if needed else text
            if position > 1 and atoms_of(text)[0].name == "(" and isinstance(factors[position - 2], Info):
                pieces[-1] += rf" \cdot {text}"  # or the bracket would be taken for its argument
            else:
                pieces.append(text)
        return self._joined(pieces) if pieces else "1"

    def _is_compound(self, factor: Expr) -> bool:
        return bool(factor.is_Add or factor.is_Mul or (factor.is_Rational and not self.is_letter(factor)))

    def _joined(self, pieces: list[str]) -> str:
        text = pieces[0]
        for piece in pieces[1:]:
            last = atoms_of(text)[-1]
            if piece[0].isdigit() or text == "0" or (piece.startswith(r"\frac") and last.name.isdigit()):
                text += r" \cdot " + piece
            elif (
                text.endswith("!")
                or piece.startswith((r"\mathrm", r"\text", r"\mathbf"))
                or last.name in (r"\mathrm", r"\text")
                or (last.name == r"\sqrt" and not _SPACED.match(piece))
            ):
                text += r" \, " + piece
            elif last.above or last.below or last.size or last.name in FRACTIONS or _SPACED.match(piece):
                text += " " + piece
            else:
                text = juxtaposed(text, piece)
        return text

    def _power(self, node: Expr, at: PrintContext) -> str:
        base, exponent = node.args
        if isinstance(base, Square) and exponent.is_Rational:
            return self.raised(self.root_of(base, at), 2 * exponent, at)
        if exponent is S.Half:
            return self._Root(Root(base), at)
        if base.is_Rational and 0 < base < 1 and base.q in _LEVELS and exponent.is_Mul and _has_divisor(exponent):
            return self.raised(f"{base.p / base.q:g}", exponent, at)  # a root of a level, such as 0.975
        return self.raised(self.base(base, at), exponent, at)

    def root_of(self, square: Square, at: PrintContext) -> str:
        """The sigma of sigma^2."""
        raise NotImplementedError

    def raised(self, base: str, exponent: Expr, at: PrintContext) -> str:
        if exponent is S.One:
            return base
        return base + script("^", self.without_limits(self.print(exponent, at.small)))

    def without_limits(self, latex: str) -> str:
        """Where there is little room, a sum over the sample shows only its index."""
        if r"\sum" not in latex:
            return latex
        limits = re.escape(f"=1}}^{{{self.print(self.model.n, PrintContext())}}}")
        return re.sub(r"(?<=\\sum_)\{(.)" + limits, r"\1", latex)

    def _Root(self, node: Expr, at: PrintContext) -> str:
        inner = self.print(node.body, at)
        return self.bracketed(inner, at) + "^{1/2}" if is_wider(inner, self.room - 1) else f"\\sqrt{{{inner}}}"

    def _is_short_exponent(self, exponent: Expr) -> bool:
        text = self.print(exponent, PrintContext(inline=True, depth=1))
        simple = "/" not in text or formula_width(text) < 3.5
        flat = not re.search(r"\\sum|\\frac|\\exp|\^\{|[a-z}]\^[^2]", text)
        return simple and flat and formula_width(text) <= _LONGEST_EXPONENT and "e" not in self.letters.taken

    def _exp(self, node: Expr, at: PrintContext) -> str:
        if self._is_short_exponent(node.args[0]):
            return self.raised("e", node.args[0], at)
        return self.call(r"\exp", node.args, at)

    def _log(self, node: Expr, at: PrintContext) -> str:
        name, inner = f"\\{self.notation.log}", node.args[0]
        if self.is_letter(inner) or isinstance(inner, (*_SELF_CONTAINED, binomial)):
            text = self.print(inner, at)
            return juxtaposed(name, text) if text.startswith("\\") else f"{name} {text}"
        return self.call(name, node.args, at)

    def _Relational(self, node: Basic, at: PrintContext) -> str:
        return f"{self.print(node.lhs, at)} {OPERATORS[node.rel_op]} {self.print(node.rhs, at)}"

    def _And(self, node: Basic, at: PrintContext) -> str:
        if len(node.args) == 2 and all(hasattr(part, "lts") for part in node.args):
            for low, high in (node.args, node.args[::-1]):
                if low.gts == high.lts:
                    signs = [OPERATORS[part.rel_op.replace(">", "<")] for part in (low, high)]
                    ends = [self.print(end, at) for end in (low.lts, low.gts, high.gts)]
                    return f"{ends[0]} {signs[0]} {ends[1]} {signs[1]} {ends[2]}"
        return ", ".join(self._clause(part, at) for part in node.args)

    def _Or(self, node: Basic, at: PrintContext) -> str:
        return rf" \text{{ {self.either} }} ".join(self._clause(part, at) for part in node.args)

    def _Not(self, node: Basic, at: PrintContext) -> str:
        return self.call(r"\neg", node.args, at)

    def _clause(self, node: Any, at: PrintContext) -> str:
        return self.print(node, at) if node.is_Relational else self.bracketed(self.print(node, at), at)


def _has_divisor(term: Expr) -> bool:
    return any(factor.is_Pow and is_negative(factor.exp) for factor in flattened(term, Mul))


def _shared_divisor(total: Expr) -> int | None:
    """The 2 of (1 + ax)/2, which SymPy multiplies out."""
    (number, term), (weight, letters) = total.as_coeff_Add(), total.as_coeff_Add()[1].as_coeff_Mul()
    is_product = letters.is_Mul and all(factor.is_Symbol for factor in letters.args) and not term.is_Add
    return number.q if is_product and number.is_Rational and weight.is_Rational and weight.q == number.q > 1 else None


def _is_halved(total: Expr) -> bool:
    """As n/2 - 1/2 is, which reads better as (n - 1)/2."""
    parts = [term.as_coeff_Mul() for term in total.args]
    return all(weight.is_Rational and weight.q == 2 and (rest.is_Symbol or rest is S.One) for weight, rest in parts)
