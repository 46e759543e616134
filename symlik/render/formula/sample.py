"""LaTeX for observations, statistics of the sample, and named quantities."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from math import inf

from sympy import Add, Basic, Expr, Mul, S, Symbol, log

from symlik.proof.declaration import Declaration
from symlik.proof.nodes import (
    Aggregate,
    Estimate,
    Largest,
    Mean,
    Median,
    Moment,
    Named,
    Nth,
    Prod,
    Ranked,
    Smallest,
    Square,
    Total,
    contains_node,
    map_args,
    mentions,
    symbols_outside_aggregates,
)
from symlik.proof.samples import ROWS, own_size
from symlik.render.formula.algebra import PrintContext
from symlik.render.formula.erf_as_phi import ERROR_FUNCTIONS, in_normal_terms
from symlik.render.formula.functions import FunctionPrinter, GlossaryEntry
from symlik.render.formula.letters import Letter, letter_of, script
from symlik.render.formula.order import flattened, is_sample_variance
from symlik.render.notation import STANDARD, Notation

# As a whole formula, pi(1 - p) would be read as a prior density.
_PI_BEFORE_BRACKET = re.compile(r"^\\pi ?(?=\(|\\[bB]igg?l\()")


class SamplePrinter(FunctionPrinter):
    def __init__(self, model: Declaration, notation: Notation = STANDARD, room: float = inf) -> None:
        super().__init__(model, notation, room)
        self.shows_limits = True
        """Whether a sum over the sample runs from i = 1 to n, or shows only its index."""
        self.same_as: Mapping[Estimate, Estimate] = {}
        self.estimator_numbers: Mapping[Named, int] = {}
        """For an estimator that is not the MLE, or a named result, how many others had its symbol before it."""
        self.with_named_sum: Callable[[Basic], Basic] = lambda formula: formula

    def formula(self, expr: Basic, at: PrintContext = PrintContext()) -> str:  # noqa: B008
        """A whole formula, or one side of a relation."""
        return self._whole(self.in_notation(S(expr)), at)

    def meaning(self, name: Basic, formula: Basic, at: PrintContext) -> str:
        """The right side of an equation, where a sum is written out if the left side is its letter."""
        name = self.with_named_sum(name)
        is_definition = type(name) is Named and self.in_notation(formula) == name
        return self._whole(name.body, at) if is_definition and formula != name else self.formula(formula, at)

    def in_notation(self, expr: Basic) -> Basic:
        return self.with_named_sum(self._without_unbarred_means(expr))

    def _whole(self, expr: Basic, at: PrintContext) -> str:
        at = at._replace(random=False) if self.model.current else at  # a step of EM is about the sample in hand
        if contains_node(expr, ERROR_FUNCTIONS) or contains_node(self.model.density, ERROR_FUNCTIONS):
            expr = in_normal_terms(expr, self.order)
        if not at.depth and self.model.varies(expr) and not isinstance(expr, Named) and not at.bare:
            at = at._replace(depth=1)
        text = self._Add(expr, at, keep_order=True) if expr.is_Add else self.print(expr, at)
        is_like_prior = expr.is_Mul and len(expr.args) == 2 and self.model.depends_on_parameters(expr)
        return _PI_BEFORE_BRACKET.sub(r"\\pi \\cdot ", text) if is_like_prior else text

    def definition(self, sign: GlossaryEntry, inline: bool = True) -> str:
        """The formula that a name, a bar or the like stands for."""
        node = sign.node
        is_capital = type(node) is Named and node.label.isupper() and isinstance(node.body.as_coeff_Mul()[1], Total)
        at = PrintContext(inline=inline, random=sign.random or is_capital)
        if isinstance(node, Named) and not isinstance(node, Estimate) and isinstance(node.body, Mean):
            node = node.body
        if isinstance(node, Mean):
            return f"\\frac{{1}}{{{self.size_of(node.body)}}} {self._over_sample(Total(node.body), at)}"
        if isinstance(node, Total | Largest | Smallest):
            return self._over_sample(node, at)
        return self.meaning(node, node.body, at) if node is not None else ""

    @property
    def size(self) -> str:
        return self.print(self.model.n, PrintContext())

    def size_of(self, term: Expr) -> str:
        return self.print(self.model.size_of(term), PrintContext())

    def is_letter(self, expr: Basic) -> bool:
        if isinstance(expr, Total):
            return expr == self.lettered_total or (own_size(expr.body) == 1 and expr.body.is_Symbol)
        if isinstance(expr, Largest | Smallest | Nth):
            return self._is_observed(expr.body) or (isinstance(expr, Nth) and expr.body.is_Symbol)
        return isinstance(expr, Named | Mean | Median | Ranked) or super().is_letter(expr)

    def is_open_ended(self, expr: Basic) -> bool:
        return not self.is_letter(expr) and (isinstance(expr, Largest | Smallest) or super().is_open_ended(expr))

    def _without_unbarred_means(self, expr: Basic) -> Basic:
        """Write out the means that get no bar, so that their 1/n joins the factors around them."""
        if isinstance(expr, Named) or not expr.args or not contains_node(expr, Mean):
            return expr
        if isinstance(expr, Mean):
            return (
                expr
                if self._has_bar(expr.body)
                else Total(self._without_unbarred_means(expr.body)) / self.model.size_of(expr.body)
            )
        changed = map_args(expr, self._without_unbarred_means)
        if changed is expr or not changed.is_Mul or not changed.is_commutative or self.model.n not in changed.args:
            return changed
        # n (T/n - p) reads better as T - n p.
        for factor in changed.args:
            if factor.is_Add and any(1 / self.model.n in flattened(term, Mul) for term in factor.args):
                return changed / (self.model.n * factor) * Add(*(self.model.n * term for term in factor.args))
        return changed

    def _has_bar(self, body: Expr) -> bool:
        if self.notation.sums == "sum" or Total(body) == self.lettered_total or mentions(body, self.model.lagged):
            return False
        if self._is_named_column(body):
            return True
        if not body.is_Symbol and len(self.model.varying - {self.model.index}) == 1:
            return False  # its sum stands in the likelihood, and one statistic has one spelling
        factors = flattened(body.args[0] if isinstance(body, log) else body, Mul)
        bases = [f.base if f.is_Pow and f.exp.is_Integer and f.exp > 0 else f for f in factors]
        return len(bases) <= 2 and all(base in self.model.varying and not isinstance(base, Square) for base in bases)

    def _is_named_column(self, body: Expr) -> bool:
        """A letter for a function of the data alone, such as the indicator of a failure."""
        is_plain = type(body) is Named and body.label.isalpha() and body.is_commutative
        return is_plain and self.model.varies(body) and not self.model.depends_on_parameters(body)

    def _is_observed(self, expr: Basic) -> bool:
        return expr in self.model.support and not isinstance(expr, Square)

    def _position(self, at: PrintContext) -> str:
        if at.position is not None:
            return at.position
        return "" if self.model.n == 1 else self.letters.indices[max(at.depth - 1, 0)]

    def _letter(self, symbol: Symbol, at: PrintContext) -> Letter:
        position = "" if own_size(symbol) == 1 else self._position(at)
        if symbol in at.bare or symbol not in self.model.varying:
            return self.letters.of(symbol)
        if symbol == self.model.index:
            return Letter(position) if position else self.letters.of(symbol)
        if symbol in self.model.lagged:
            symbol, lag = self.model.lagged[symbol]
            number = int(position or 1) - lag if position.isdigit() or not position else None
            before = at.observation(f"{position}-{lag}" if number is None else str(number))
            return self._letter(symbol, before._replace(random=at.random and (number is None or number > 0)))
        letter = self.letters.of(symbol)
        return (self.letters.capital(letter) if at.random and symbol in self.model.support else letter).at(position)

    def _Symbol(self, node: Symbol, at: PrintContext) -> str:
        if node == ROWS:
            return self.listed(dict.fromkeys(self.model.sizes), at)
        return str(self._letter(node, at)) + ("^2" if isinstance(node, Square) else "")

    def _power(self, node: Expr, at: PrintContext) -> str:
        if node.args[1] is S.Half and is_sample_variance(node.args[0]):
            square = self.print(node.args[0], at)
            if square.endswith("^2"):
                return square.removesuffix("^2")
        return super()._power(node, at)

    def root_of(self, square: Square, at: PrintContext) -> str:
        return str(self._letter(square, at))

    def _defined(self, text: str, node: Expr, at: PrintContext) -> str:
        self._met.setdefault(text, GlossaryEntry(text, node=node, random=at.random))
        return text

    def _named_letter(self, node: Named, at: PrintContext) -> Letter:
        random = at.random and mentions(node.body, self.model.random) and not contains_node(node.body, Moment)
        lettering = self.letters.random if random and node.is_commutative else self.letters.named
        return lettering(node.label.removesuffix("^2"))

    def has_own_symbol(self, node: Named) -> bool:
        """A statistic T that is a mean or an extreme needs no second letter."""
        return node.label == "T" and isinstance(node.body, Mean | Largest | Smallest) and node.body.body.is_Symbol

    def _Named(self, node: Named, at: PrintContext) -> str:
        if self.has_own_symbol(node):
            return self.print(node.body, at)
        squared, letter = node.label.endswith("^2"), self._named_letter(node, at)
        if number := self.estimator_numbers.get(node, 0):
            letter = letter.at(str(number + 1))
        if (self.model.varies(node.body) and not contains_node(node.body, Moment)) or self._varies_in_law(node.body):
            self._defined(str(letter.at(self._position(PrintContext()))) + ("^2" if squared else ""), node, at)
            return str(letter.at(self._position(at))) + ("^2" if squared else "")
        return self._defined(str(letter) + ("^2" if squared else ""), node, at)

    def _varies_in_law(self, expr: Basic) -> bool:
        return not symbols_outside_aggregates(expr).isdisjoint(self.model.varying - self.model.support.keys())

    def _Estimate(self, node: Estimate, at: PrintContext) -> str:
        node = self.same_as.get(node, node)
        # A null hypothesis's own parameter is among the model's constants.
        estimated = (*self.model.params, *(self.model.known if node.mark == "tilde" else ()))
        known = [symbol for symbol in estimated if symbol.name == node.label]
        squared = isinstance(known[0], Square) if known else node.label.endswith("^2")
        letter = self.letters.of(known[0]) if known else self.letters.named(node.label.removesuffix("^2"))
        letter, number = letter.raised("2" if squared else ""), self.estimator_numbers.get(node, node.mark == "other")
        mark = "tilde" if node.mark == "other" else node.mark
        marker = f"({number + 1})" if number else ""  # in brackets, where it could be taken for an index
        if node.mark == "own":
            letter = letter_of(node.label).at(marker)
        elif node.mark == "new":
            letter = letter.at(r"\mathrm{new}")
        elif node.mark == "hat" and self.notation.estimator == "star":
            letter = letter.raised("*")
        else:
            letter = letter.accented(mark).at(str(number + 1) if number and not letter.subscript else marker)
        return self._defined(str(letter), node, at._replace(random=node.mark != "new"))

    def _Maximiser(self, node: Expr, at: PrintContext) -> str:
        return self._Estimate(Estimate(node.args[0].name, node, "hat"), at)

    def _inside(self, at: PrintContext) -> PrintContext:
        return at.observation(None)._replace(depth=at.depth + 1)

    def _over_sample(self, node: Aggregate, at: PrintContext) -> str:
        inside = self._inside(at)
        if self.model.size_of(node.body) == 1:
            return self.operand(node.body, inside)
        index, body = self._position(inside), self.operand(node.body, inside)
        if isinstance(node, Largest | Smallest):
            # Without brackets, a later factor could be read as standing outside the extreme.
            factors = [f for f in Mul.make_args(node.body) if not (f.is_Number or self._is_positive_divisor(f))]
            if len(factors) > 1:
                body = self.bracketed(body, at)
            return f"\\{'max' if isinstance(node, Largest) else 'min'}{script('_', index)} {body}"
        limits = f"_{{{index}=1}}^{{{self.size_of(node.body)}}}" if self.shows_limits else script("_", index)
        return f"\\{'prod' if isinstance(node, Prod) else 'sum'}{limits} {body}"

    def _is_positive_divisor(self, factor: Expr) -> bool:
        values = self.model.domains.get(factor.base) if factor.is_Pow and factor.exp.is_negative else None
        return values is not None and bool(values.low.is_nonnegative)

    def _Total(self, node: Total, at: PrintContext) -> str:
        if node != self.lettered_total:
            return self._over_sample(node, at)
        letter = Letter(str(self.notation.total))
        return self._defined(str(self.letters.capital(letter) if at.random else letter), node, at)

    def _Prod(self, node: Prod, at: PrintContext) -> str:
        return self._over_sample(node, at)

    def _Mean(self, node: Mean, at: PrintContext) -> str:
        whole = at.observation("").small
        if self.model.size_of(node.body) == 1:
            return self.base(node.body, whole)
        if node.body.is_Symbol:
            return self._defined(str(self._letter(node.body, whole).accented("bar")), node, at)
        if self._is_named_column(node.body):
            self.print(node.body, at)  # so that the letter itself is defined first
            letter = self._named_letter(node.body, at)
            is_capital = letter != self.letters.named(node.body.label)
            return self._defined(str(letter.accented("bar")), node, at._replace(random=is_capital))
        return self._defined(f"\\overline{{{self.print(node.body, whole)}}}", node, at)

    def _Largest(self, node: Aggregate, at: PrintContext) -> str:
        if not self._is_observed(node.body) or self.model.n == 1:
            return self._over_sample(node, at)
        rank = self.size_of(node.body) if isinstance(node, Largest) else "1"
        return self._defined(self.print(node.body, at.observation(f"({rank})")), node, at)

    _Smallest = _Largest

    def _Ranked(self, node: Ranked, at: PrintContext) -> str:
        rank = f"({self.print(node.args[1], at.small)})"
        if self._is_observed(node.body):
            self.sign(self.print(node.body, PrintContext(position="(k)")), "ranked")
            return self.print(node.body, at.observation(rank))
        return self.call("", [node.body], self._inside(at)) + script("_", rank)

    def _OrderStatistics(self, node: Expr, at: PrintContext) -> str:
        first, last = (self.print(Ranked(node.body, rank), at) for rank in (1, self.model.n))
        return rf"({first}, \dots, {last})"

    def _Median(self, node: Median, at: PrintContext) -> str:
        whole = at.observation("") if node.body.is_Symbol else self._inside(at)
        return self.call(self.sign(r"\operatorname{med}", "median"), [node.body], whole)

    def _Nth(self, node: Nth, at: PrintContext) -> str:
        there = at.observation(self.print(node.args[1], at.small).replace(" - ", "-").replace(" + ", "+"))
        if mentions(node.body, [self.model.index]):
            return self.factor(node.body.xreplace({self.model.index: node.args[1]}), there)
        return self.factor(node.body, there)

    def _Indicator(self, node: Expr, at: PrintContext) -> str:
        return self.indicator(self.print(node.body, at), at)
