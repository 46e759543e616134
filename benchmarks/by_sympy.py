"""The same questions put to SymPy alone, with assumptions on every symbol. It proves nothing and writes no steps."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import sympy as sp

n = sp.Symbol("n", positive=True, integer=True)


class NoAnswer(Exception):
    """SymPy left something unevaluated, or the question is beyond a short script."""


class Script:
    def __init__(
        self, density: sp.Expr, support: dict[Any, Any], params: dict[Any, Any], **fixed: dict[Any, Any]
    ) -> None:
        sets = support | params | fixed.get("known", {}) | fixed.get("covariates", {})
        self.assumed = {symbol: _with_assumptions(symbol, members) for symbol, members in sets.items()}
        self.density = density.xreplace(self.assumed)
        self.support = {self.assumed[x]: members.xreplace(self.assumed) for x, members in support.items()}
        self.params = [self.assumed[p] for p in params]
        self.varying = [self.assumed[s] for s in (*support, *fixed.get("covariates", {}))]
        self.term_of: dict[sp.Symbol, sp.Expr] = {}

    def summed(self, term: sp.Expr) -> sp.Expr:
        """The sum over the sample, with a symbol for the sum of each monomial in the data."""
        whole = sp.S.Zero
        for monomial, weight in sp.expand(term).as_coefficients_dict(*self.varying).items():
            name = sp.Symbol(f"sum[{monomial}]", real=True)
            self.term_of[name] = monomial
            whole += weight * (n if monomial == 1 else name)
        return whole

    def mean(self, term: sp.Expr) -> sp.Expr:
        if not term.has(*self.support):
            return term
        whole = term * self.density
        for x, members in self.support.items():
            if members.is_Interval:
                whole = sp.integrate(whole, (x, members.start, members.end), conds="none")
            else:
                top = members.stop - 1 if isinstance(members, sp.Range) else members.sup
                whole = sp.summation(whole, (x, 0, top))
        whole = sp.simplify(whole.replace(lambda part: part.is_Piecewise, lambda part: part.args[0].expr))
        if whole.has(sp.Sum, sp.Integral):
            raise NoAnswer
        return whole

    @cached_property
    def log_density(self) -> sp.Expr:
        return sp.expand_log(sp.log(self.density), force=True)

    @cached_property
    def root(self) -> dict[sp.Symbol, sp.Expr]:
        roots = sp.solve([self.summed(self.log_density.diff(p)) for p in self.params], self.params, dict=True)
        if len(roots) != 1:
            raise NoAnswer
        return roots[0]

    def answer(self, question: str, parameter: Any) -> sp.Expr:
        p = self.assumed[parameter]
        if question == "log_likelihood":
            return self.summed(self.log_density)
        if question == "score":
            return self.summed(self.log_density.diff(p))
        if question == "information":
            return self.summed(self.mean(-self.log_density.diff(p, 2)))
        return self.root[p] if question == "mle" else self._linear_moment(question, self.root[p])

    def _linear_moment(self, question: str, estimator: sp.Expr) -> sp.Expr:
        sums = [s for s in self.term_of if estimator.has(s) and self.term_of[s].has(*self.support)]
        weights = {s: estimator.diff(s) for s in sums}
        if any(weight.has(*sums) for weight in weights.values()):
            raise NoAnswer
        means = {s: self.mean(self.term_of[s]) for s in sums}
        if question == "expectation":
            return estimator.xreplace({s: self.summed(mean) for s, mean in means.items()})
        covariances = {
            (s, t): self.mean(self.term_of[s] * self.term_of[t]) - means[s] * means[t] for s in sums for t in sums
        }
        return sp.Add(*(weights[s] * weights[t] * self.summed(value) for (s, t), value in covariances.items()))


def _with_assumptions(symbol: sp.Symbol, members: sp.Set) -> sp.Symbol:
    if members is sp.Reals:
        return sp.Symbol(symbol.name, real=True)
    if members.is_Interval:
        return sp.Symbol(symbol.name, positive=True)
    return sp.Symbol(symbol.name, integer=True, **{"positive" if members is sp.Naturals else "nonnegative": True})
