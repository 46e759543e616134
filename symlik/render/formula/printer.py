"""The whole printer: to the sample's notation it adds moments, likelihoods, derivatives, information and posteriors."""

from __future__ import annotations

from sympy import Expr, S, Symbol

from symlik.proof.distribution_functions import TabulatedFunction
from symlik.proof.families import FamilyLetter
from symlik.proof.family_formulas import typical_member
from symlik.proof.matrices import is_matrix, transpose
from symlik.proof.named_functions import FunctionRole, is_named_function
from symlik.proof.nodes import (
    ExpectGiven,
    Indicator,
    Info,
    Largest,
    Lik,
    LogLik,
    Named,
    Node,
    Partial,
    Smallest,
    Total,
    evaluated_at,
    outermost,
    symbols_in,
)
from symlik.render.formula.algebra import PrintContext
from symlik.render.formula.incomplete_data import INCOMPLETE_DATA_ROLES, IncompleteDataPrinter
from symlik.render.formula.letters import Letter, juxtaposed, script


class Printer(IncompleteDataPrinter):
    @property
    def likelihood(self) -> str:
        return self.letters.free("L", r"\mathcal{L}")

    @property
    def log_likelihood(self) -> str:
        short = self.notation.log_likelihood == "ell" and r"\ell" not in self.letters.taken
        return r"\ell" if short else f"\\{self.notation.log} {self.likelihood}"

    def _Named(self, node: Named, at: PrintContext) -> str:
        return self._applied(node, at) if is_named_function(node) else super()._Named(node, at)

    def _applied(self, node: Named, at: PrintContext) -> str:
        """A prior, a posterior or an objective. The steps define it in words, so it is not among the signs met."""
        if node.label in INCOMPLETE_DATA_ROLES:
            return self.of_incomplete_data(node, at)
        if node.label in (FunctionRole.CONDITIONAL_MEAN, FunctionRole.CONDITIONAL_VARIANCE):
            body, given = node.args[2]
            return self._conditional(body, given, at, variance=node.label == FunctionRole.CONDITIONAL_VARIANCE)
        role, arguments = FunctionRole(node.label), self.listed(node.args[2], at.small)
        data = self.listed(self.model.support, at.observation("").small._replace(random=False))
        given, density = rf"{arguments} \mid {data}", self.letters.free("p", r"\pi", r"\varpi")
        name, inside = {
            FunctionRole.PRIOR: (density, arguments),
            FunctionRole.POSTERIOR: (density, given),
            FunctionRole.MARGINAL: (density, data),
            FunctionRole.POSTERIOR_MEAN: (r"\E", given),
            FunctionRole.POSTERIOR_VARIANCE: (r"\Cov" if is_matrix(node) else r"\Var", given),
            FunctionRole.POSTERIOR_PROBABILITY: (r"\Prob", given),
            FunctionRole.LOG_LIKELIHOOD: (self.log_likelihood, arguments),
            FunctionRole.OBJECTIVE: (self.letters.free("Q", "M", r"\mathcal{Q}"), arguments),
            FunctionRole.DENSITY: (self.letters.free("g", "h", r"\mathrm{g}"), arguments),
        }[role]
        brackets = self.notation.expectation_brackets if role is FunctionRole.POSTERIOR_MEAN else "()"
        return name + self.bracketed(inside, at.small, brackets)

    def _conditional(self, body: Expr, given: Expr, at: PrintContext, variance: bool = False) -> str:
        inside = at._replace(random=True, bare=at.bare - self.model.random)
        chance = isinstance(body, Indicator) and not variance
        text = rf"{self.print(body.body if chance else body, inside)} \mid {self.print(given, inside)}"
        if chance or variance:
            return (r"\Prob" if chance else r"\Var") + self.bracketed(text, at)
        return r"\E" + self.bracketed(text, at, self.notation.expectation_brackets)

    def given_event(self) -> str:
        """What a conditional law is conditional on, in the notation of the whole sample."""
        if self.model.given is None:
            return ""
        whole, event, own = self.model.given
        printer, at = Printer(whole, self.notation), PrintContext(inline=True, random=True)
        text = printer.print(event, at.observation(""))
        for sign, entry in printer._met.items():
            if entry.node is None or not isinstance(entry.node, Total | Largest | Smallest):
                self._met.setdefault(sign, entry)
            else:
                # This model has one observation, so its glossary cannot define a statistic of the sample.
                text = text.replace(sign, printer.definition(entry))
        return text if own == S.true else f"{text}, {self.print(own, at)}"

    def _Moment(self, node: Expr, at: PrintContext) -> str:
        if isinstance(node, ExpectGiven) and len(node.args) > 1:
            return self._conditional(node.args[0], node.args[1], at)
        inside = at._replace(random=True, bare=at.bare - self.model.random)
        text, name = self.listed(node.args, inside), type(node).__name__
        if isinstance(node, ExpectGiven):
            text += r" \mid " + self.listed(self.model.lagged, inside)
        elif self.model.given:
            text += r" \mid " + self.given_event()
        if name.startswith("Expect"):
            return r"\E" + self.bracketed(text, at, self.notation.expectation_brackets)
        return (r"\Cov" if name == "Var" and is_matrix(node) else f"\\{name}") + self.bracketed(text, at)

    def _law_with_subscript(self, node: TabulatedFunction, at: PrintContext) -> str:
        parameters = self.listed(node.args[1:], at.small).replace(", ", ",")
        return node.letter + (script("_", parameters) if parameters else "")

    def _DistributionFunction(self, node: TabulatedFunction, at: PrintContext) -> str:
        self.sign(r"F_{\mathcal{D}}", "distribution_function")
        return self.call(f"F_{{{self._law_with_subscript(node, at)}}}", node.args[:1], at)

    def _QuantileFunction(self, node: TabulatedFunction, at: PrintContext) -> str:
        """As tables give it: by the probability above the point."""
        shapes = f"{self.letters.free('r', 'u')},{self.letters.free('s', 'v')}"
        parameters = ["", r"_{\nu}", r"_{\nu_1,\nu_2}" if node.letter == "F" else f"_{{{shapes}}}"][len(node.args) - 1]
        self.sign(rf"{node.letter}{parameters}(\alpha)", "upper_point")
        return self.upper_point(self._law_with_subscript(node, at), 1 - node.args[0], at)

    def _InverseCdf(self, node: Expr, at: PrintContext) -> str:
        cdf, variable, level = (self.print(part, at.small) for part in node.args[:3])
        among = r" \in \mathbb{Z}" if node.args[5] else ""
        return rf"\min\left\{{{variable}{among} : {cdf} \ge {level}\right\}}"

    def _betainc_regularized(self, node: Expr, at: PrintContext) -> str:
        if node.args[2] != 0:
            return self._Basic(node, at)
        self.sign(r"\mathrm{I}_{u}(a, b)", "incomplete_beta")
        return self.call(
            r"\mathrm{I}" + script("_", self.print(node.args[3], at.small._replace(inline=True))), node.args[:2], at
        )

    def _Density(self, node: Expr, at: PrintContext) -> str:
        count = len(self.model.support)
        observed = self.listed(node.args[:count], at.small)
        if self.model.lagged:
            observed += r" \mid " + self.listed(self.model.lagged, at.small)
        name = self.letters.free("f", "g", "h", r"\mathrm{f}")
        if (self.model.varying - self.model.random) & symbols_in(self.model.density):
            name = str(Letter(name).at(self._position(at)))
        return name + self.bracketed(f"{observed}; {self.listed(node.args[count:], at.small)}", at.small)

    def _Lik(self, node: Lik, at: PrintContext) -> str:
        return self.call(self.likelihood, node.args, at)

    def _LogLik(self, node: LogLik, at: PrintContext) -> str:
        return self.call(self.log_likelihood, node.args, at)

    def _primed(self, node: Expr) -> str | None:
        """The l' of l'(p), where a derivative can be written with primes."""
        if not isinstance(node, Partial) or not isinstance(node.body, Lik | LogLik) or len(node.args) > 3:
            return None
        name = self.likelihood if isinstance(node.body, Lik) else self.log_likelihood
        simple = len(node.body.args) == 1 and set(node.args[1:]) == set(node.body.args) and " " not in name
        if simple and is_matrix(node):
            return (r"\nabla " if len(node.args) == 2 else r"\nabla^2 ") + name
        return name + "'" * (len(node.args) - 1) if simple else None

    def _Partial(self, node: Partial, at: PrintContext) -> str:
        if primed := self._primed(node):
            return self.call(primed, node.body.args, at.small)
        by = node.args[1:]
        several = len(symbols_in(node.body) & {*self.model.params, *by}) > 1
        sign = r"\partial" if several or not all(s.is_Symbol and s.is_commutative for s in by) else self.differential
        below = [juxtaposed(sign, self._power_of(symbol, by.count(symbol), at)) for symbol in dict.fromkeys(by)]
        if len(by) == 2 and is_matrix(by[1]):
            below = [juxtaposed(sign, self.print(symbol, at)) for symbol in (by[0], transpose(by[1]))]
        order = script("^", str(len(by))) if len(by) > 1 else ""
        body = self.print(node.body, at)
        if type(node.body) is Named and not is_named_function(node.body):
            return f"\\frac{{{juxtaposed(sign + order, body)}}}{{" + r" \, ".join(below) + "}"
        body = self.bracketed(body, at) if node.body.is_Add or node.body.is_Mul else body
        return f"\\frac{{{sign}{order}}}{{" + r" \, ".join(below) + f"}} {body}"

    def _power_of(self, symbol: Symbol, times: int, at: PrintContext) -> str:
        return self.print(symbol, at) if times == 1 else self.raised(self.base(symbol, at), S(times), at)

    def _At(self, node: Expr, at: PrintContext) -> str:
        values = dict(zip(node.args[1::2], node.args[2::2], strict=True))
        if primed := self._primed(node.body):
            return self.call(primed, [values.get(part, part) for part in node.body.body.args], at.small)
        if isinstance(node.body, Lik | LogLik):
            return self.print(node.body.xreplace(values), at)
        if self._takes_argument(node.body, values):
            inner = {part: evaluated_at(part, values) for part in outermost(node.body, Partial)}
            return self.factor(node.body.xreplace(inner | values), at)
        members = {s if isinstance(v, FamilyLetter) else typical_member(self.model, s): v for s, v in values.items()}
        where = r",\, ".join(f"{self.print(s, at.small)} = {self.print(v, at.small)}" for s, v in members.items())
        bar = r"\big|" if at.inline else r"\bigg|"
        return f"{self.factor(node.body, at)} {bar}_{{{where}}}"

    def _takes_argument(self, body: Expr, values: dict[Expr, Expr]) -> bool:
        """Whether the only parameter can be replaced where it stands, as in I(theta_0) and l'(theta_0)."""
        parts = list(outermost(body, Node))
        plain = all(isinstance(part, Info) or self._primed(part) for part in parts) and not self.model.structure
        return bool(parts) and plain and len(self.model.params) == 1 and values.keys() == self.model.params.keys()

    def _LimitAt(self, node: Expr, at: PrintContext, side: str = "") -> str:
        letter, end = (self.print(part, at.small) for part in node.args[1:])
        return rf"\lim_{{{letter} \to {end}{side}}} {self.factor(node.body, at)}"

    def _LimitFromAbove(self, node: Expr, at: PrintContext) -> str:
        return self._LimitAt(node, at, "^{+}")

    def _LimitFromBelow(self, node: Expr, at: PrintContext) -> str:
        return self._LimitAt(node, at, "^{-}")

    def _Antiderivative(self, node: Expr, at: PrintContext) -> str:
        return rf"\int {self.factor(node.body, at)} \, d{self.print(node.args[1], at)}"

    def information_matrix(self) -> str:
        """I_n(mu, sigma^2), as the information about one parameter is I_n(theta)."""
        name = self.letters.free("I", r"\mathcal{I}") + (script("_", self.size) if self.model.n.is_Symbol else "")
        return self.call(name, tuple(self.model.params), PrintContext())

    def _Info(self, node: Expr, at: PrintContext) -> str:
        name = r"\mathcal{I}" if "matrices" in self.model.structure else self.letters.free("I", r"\mathcal{I}")
        if len(self.model.params) > 1 or node.args[0] != node.args[1]:
            return name + script("_", self.listed(node.args, at.small).replace(", ", ","))
        return self.call(name + (script("_", self.size) if self.model.n.is_Symbol else ""), node.args[:1], at)
