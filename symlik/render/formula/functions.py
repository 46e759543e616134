"""LaTeX for special functions, constants, integrals and matrices."""

from __future__ import annotations

from typing import NamedTuple

from sympy import Basic, Expr, Integral, Product, S, gamma, zeta

from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Named, Partial, evaluated_at, symbols_in
from symlik.proof.special_functions import Differentiated, Hyper, MeijerG
from symlik.render.formula.algebra import AlgebraPrinter, PrintContext
from symlik.render.formula.erf_as_phi import in_normal_terms
from symlik.render.formula.letters import juxtaposed, script
from symlik.render.formula.width import is_wider
from symlik.render.notation import Notation

_OPERATOR_NAMES = {name: f"\\{name}" for name in ("sin", "tan", "cot", "sinh", "cosh", "tanh", "coth")}
_OPERATOR_NAMES |= {f"a{name}": f"\\arc{name}" for name in ("sin", "cos", "tan")} | {"Max": r"\max", "Min": r"\min"}
_OPERATOR_NAMES |= {"gamma": r"\Gamma", "zeta": r"\zeta"}
_MOST_COLUMNS = 10  # amsmath sets no more
_CONSTANTS = {S.Pi: r"\pi", S.Infinity: r"\infty", S.NegativeInfinity: r"-\infty", S.ComplexInfinity: r"\infty"}


class GlossaryEntry(NamedTuple):
    """A sign that a reader must be told about: by a formula, or else by the words of `glossary.<key>`."""

    latex: str
    key: str = ""
    node: Expr | None = None
    random: bool = False


class FunctionPrinter(AlgebraPrinter):
    def __init__(self, model: Declaration, notation: Notation, room: float) -> None:
        super().__init__(model, notation, room)
        self._met: dict[str, GlossaryEntry] = {}
        self.otherwise = "otherwise"
        self._spare_letters: dict[str, str] = {}
        self._entry_labels: dict[Basic, str] = {}
        self._printed: dict[tuple[Basic, PrintContext], tuple[str, dict[str, GlossaryEntry]]] = {}

    def print(self, expr: Basic, at: PrintContext) -> str:
        """Remembered with its signs, because the rows of a proof repeat most of their parts."""
        found = self._printed.get((expr, at))
        if found is None:
            outer, self._met = self._met, {}
            try:
                found = self._printed[expr, at] = super().print(expr, at), self._met
            finally:
                self._met = outer
        text, signs = found
        for latex, sign in signs.items():
            self._met.setdefault(latex, sign)
        return text

    def take_symbols(self) -> list[GlossaryEntry]:
        """The signs printed since the last call."""
        signs, self._met = list(self._met.values()), {}
        return signs

    def sign(self, latex: str, key: str) -> str:
        self._met.setdefault(latex, GlossaryEntry(latex, key))
        return latex

    def _spare_letter(self, latex: str) -> str:
        return self._spare_letters.setdefault(latex, self.letters.spare(len(self._spare_letters)))

    def raised(self, base: str, exponent: Expr, at: PrintContext) -> str:
        """An exponent cannot be broken, so one that is too wide gets a name."""
        raised = super().raised("", exponent, at)
        if is_wider(raised, self.room):
            exponent = Named(self._spare_letter(raised), exponent)
        return super().raised(base, exponent, at)

    @property
    def differential(self) -> str:
        return self.letters.free("d", r"\mathrm{d}")

    def _Basic(self, node: Basic, at: PrintContext) -> str:
        if node in _CONSTANTS:
            return _CONSTANTS[node]
        if type(node).__name__ in _OPERATOR_NAMES:
            return self.call(_OPERATOR_NAMES[type(node).__name__], node.args, at)
        return super()._Basic(node, at) if node.args else f"\\mathrm{{{type(node).__name__}}}"

    def _Exp1(self, node: Expr, at: PrintContext) -> str:
        return self.letters.free("e", r"\exp(1)")

    def _EulerGamma(self, node: Expr, at: PrintContext) -> str:
        return self.sign(self.letters.free(r"\gamma", r"\gamma_{\mathrm{E}}"), "euler")

    def _of_even_function(self, node: Expr, at: PrintContext) -> str:
        """The argument, whose sign is free."""
        inner = node.args[0]
        return self.print(-inner if inner.is_Add and self.order.is_backwards(inner, free_to_turn=True) else inner, at)

    def _Abs(self, node: Expr, at: PrintContext) -> str:
        return self.bracketed(self._of_even_function(node, at), at, "||")

    def _cos(self, node: Expr, at: PrintContext) -> str:
        return r"\cos" + self.bracketed(self._of_even_function(node, at), at)

    def _Mod(self, node: Expr, at: PrintContext) -> str:
        return self.bracketed(r" \bmod ".join(self.base(part, at) for part in node.args), at)

    def _floor(self, node: Expr, at: PrintContext) -> str:
        return self.bracketed(self.print(node.args[0], at), at, type(node).__name__)

    _ceiling = _floor

    def _factorial(self, node: Expr, at: PrintContext) -> str:
        return self.base(node.args[0], at) + "!"

    def _binomial(self, node: Expr, at: PrintContext) -> str:
        return r"\binom" + "".join(f"{{{self.print(part, at.small)}}}" for part in node.args)

    def _loggamma(self, node: Expr, at: PrintContext) -> str:
        return f"\\{self.notation.log}" + self.print(gamma(*node.args, evaluate=False), at)

    def _beta(self, node: Expr, at: PrintContext) -> str:
        return self.call(self.sign(r"\mathrm{B}", "beta"), node.args, at)

    def _polygamma(self, node: Expr, at: PrintContext) -> str:
        name, order = self.sign(self.letters.free(r"\psi", r"\Psi"), "digamma"), node.args[0]
        marks = "'" * int(order) if order.is_Integer and order < 3 else f"^{{({self.print(order, at.small)})}}"
        return self.call(name + marks, node.args[1:], at)

    def _NormalCdf(self, node: Expr, at: PrintContext) -> str:
        return self.call(self._normal_cdf(), node.args, at)

    def _NormalQuantile(self, node: Expr, at: PrintContext) -> str:
        level = node.args[0]
        is_high = level > 0.5 if level.is_Rational else level.as_coeff_Add()[0] == 1
        if is_high and "z" not in self.letters.taken:
            self.sign(r"z(\alpha)", "normal_upper_point")
            return self.upper_point("z", 1 - level, at)
        return self.call(self._normal_cdf() + "^{-1}", node.args, at)

    def upper_point(self, name: str, tail: Expr, at: PrintContext) -> str:
        """With the tail as tables give it: 0.025 and not 1/40."""
        if tail.is_Rational and 10**4 % tail.q == 0:
            return f"{name}({tail.p / tail.q:g})"
        return self.call(name, [tail], at.small._replace(inline=True))

    def _normal_cdf(self) -> str:
        return self.sign(self.letters.free(r"\Phi", r"\Phi_{0}"), "normal_cdf")

    def _NormalDensity(self, node: Expr, at: PrintContext) -> str:
        clash = not self.letters.taken.isdisjoint({r"\phi", r"\varphi"})
        return self.call(self.sign(self._normal_cdf() + "'" if clash else r"\varphi", "normal_density"), node.args, at)

    def _erf(self, node: Expr, at: PrintContext) -> str:
        """Where it is printed apart from a whole formula."""
        return self.bracketed(self.print(in_normal_terms(node, self.order), at), at)

    _erfc = _erfinv = _erfcinv = _erf

    def _lowergamma(self, node: Expr, at: PrintContext) -> str:
        return self.call(self.sign(self.letters.free(r"\gamma", r"\gamma_{*}"), "lower_gamma"), node.args, at)

    def _uppergamma(self, node: Expr, at: PrintContext) -> str:
        return self.call(self.sign(r"\Gamma", "upper_gamma"), node.args, at)

    def _polylog(self, node: Expr, at: PrintContext) -> str:
        kind = type(node).__name__
        name = r"\operatorname{Li}" if kind == "polylog" else "E"
        self.sign(name + r"_{\nu}", kind)
        return self.call(name + script("_", self.print(node.args[0], at.small)), node.args[1:], at)

    _expint = _polylog

    def _LambertW(self, node: Expr, at: PrintContext) -> str:
        branch = "".join(script("_", self.print(part, at.small)) for part in node.args[1:])
        return self.call(self.sign(r"\operatorname{W}", "lambert") + branch, node.args[:1], at)

    def _besseli(self, node: Expr, at: PrintContext) -> str:
        name = type(node).__name__
        letter = f"\\mathrm{{{name[-1].upper()}}}"
        self.sign(letter + r"_{\nu}", name)
        return self.call(letter + script("_", self.print(node.args[0], at.small)), node.args[1:], at)

    _besselk = _besselj = _bessely = _besseli

    def _RisingFactorial(self, node: Expr, at: PrintContext) -> str:
        self.sign("(a)_{k}", "rising")
        return self.call("", node.args[:1], at) + script("_", self.print(node.args[1], at.small))

    def _harmonic(self, node: Expr, at: PrintContext) -> str:
        self.sign(r"\mathrm{H}_{k,s}" if len(node.args) > 1 else r"\mathrm{H}_{k}", f"harmonic_{len(node.args)}")
        return r"\mathrm{H}" + script("_", ",".join(self.print(part, at.small) for part in node.args))

    def _Hyper(self, node: Hyper, at: PrintContext) -> str:
        upper, lower, z = Hyper.grouped(*node.args)
        self.sign(r"{}_{p}\mathrm{F}_{q}", "hyper")
        groups = "; ".join(self.listed(group, at) or r"\text{--}" for group in (upper, lower, [z]))
        return f"{{}}_{{{len(upper)}}}\\mathrm{{F}}_{{{len(lower)}}}" + self.bracketed(groups, at)

    def _MeijerG(self, node: MeijerG, at: PrintContext) -> str:
        upper, lower, z = MeijerG.grouped(*node.args)
        rows = (upper[0] + upper[1], lower[0] + lower[1])
        name = self.sign(r"\mathrm{G}", "meijer") + f"_{{{len(rows[0])},{len(rows[1])}}}"
        groups = "; ".join(self.listed(group, at) or r"\text{--}" for group in (*rows, [z]))
        return f"{name}^{{{len(lower[0])},{len(upper[0])}}}" + self.bracketed(groups, at)

    def _Differentiated(self, node: Differentiated, at: PrintContext) -> str:
        if node.function is zeta and node.orders in ((1,), (2,)):
            return self.call(r"\zeta" + "'" * node.orders[0], node.arguments, at)
        spare: list[Expr] = []
        for _ in node.orders:
            taken = frozenset(symbol.name for symbol in (*symbols_in(node), *spare))
            spare.append(self.model.unused("s", "t", "r", besides=taken))
        call, by, values = node.at_symbols(spare)
        slope = Partial(call, *by)
        return self.bracketed(self.print(evaluated_at(slope, values), at), at)

    def _Heaviside(self, node: Expr, at: PrintContext) -> str:
        return self.call(self.sign(r"\operatorname{H}", "heaviside"), node.args[:1], at)

    def _KroneckerDelta(self, node: Expr, at: PrintContext) -> str:
        return self.indicator(" = ".join(self.print(part, at) for part in node.args[::-1]), at)

    def indicator(self, event: str, at: PrintContext) -> str:
        self.sign(r"\mathbf{1}\{A\}", "indicator")
        return r"\mathbf{1}" + self.bracketed(event, at, "{}")

    def _Piecewise(self, node: Expr, at: PrintContext) -> str:
        return self.array("cases", [list(case.args) for case in node.args], at)

    def _BooleanTrue(self, node: Basic, at: PrintContext) -> str:
        return f"\\text{{{self.otherwise}}}"

    def _ExprWithLimits(self, node: Expr, at: PrintContext) -> str:
        """An integral, sum or product of SymPy's, over a variable of its own."""
        inside = at._replace(bare=at.bare | {limit[0] for limit in node.limits})
        text = self.operand(node.function, inside)
        for variable, *ends in node.limits:
            letter = self.print(variable, inside)
            low, high = (self.print(end, at.small) for end in ends) if len(ends) == 2 else ("", "")
            if isinstance(node, Integral):
                limits = f"_{{{low}}}^{{{high}}}" if low else ""
                text = f"\\int{limits} {text} \\, {juxtaposed(self.differential, letter)}"
            else:
                text = f"\\{'prod' if isinstance(node, Product) else 'sum'}_{{{letter}={low}}}^{{{high}}} {text}"
        return text

    def operand(self, body: Expr, at: PrintContext) -> str:
        """What follows a large operator."""
        return self.factor(body, at)

    def _MatrixBase(self, node: Basic, at: PrintContext) -> str:
        return self.array("pmatrix", node.tolist(), at)

    def array(self, kind: str, rows: list[list[Expr]], at: PrintContext) -> str:
        """Where it is too wide, long entries get names, and at last all do."""

        def printed(entries: list[list[Expr]]) -> str:
            # The limits of a sum would touch those in the next row.
            lines = [self.without_limits(" & ".join(self.print(entry, at.small) for entry in row)) for row in entries]
            return f"\\begin{{{kind}}} " + r" \\ ".join(lines) + f" \\end{{{kind}}}"

        whole = printed(rows)
        if not is_wider(whole, self.room) and len(rows[0]) <= _MOST_COLUMNS:
            return whole
        share = self.room / len(rows[0]) - 2
        if kind != "cases" and (share < 2 or len(rows[0]) > _MOST_COLUMNS):
            letter = self._spare_letter(whole)
            printed([[Named(f"{letter}_{j},{k}", e) for k, e in enumerate(row, 1)] for j, row in enumerate(rows, 1)])
            return (r"\det" if kind == "vmatrix" else "") + f"({letter}_{{j,k}})"

        def shortened(entry: Expr, subscript: str) -> Basic:
            """An entry keeps its first name, since a formula's matrices may share it."""
            if not is_wider(self.print(entry, at.small), share) or not (entry.is_Relational or isinstance(entry, Expr)):
                return entry
            if entry not in self._entry_labels:
                self._entry_labels[entry] = f"{self._spare_letter(whole)}_{subscript}"
            if entry.is_Relational:
                return entry.func(Named(self._entry_labels[entry], entry.lhs - entry.rhs), 0, evaluate=False)
            return Named(self._entry_labels[entry], entry)

        return printed([[shortened(e, f"{j},{k}") for k, e in enumerate(row, 1)] for j, row in enumerate(rows, 1)])

    def _Tuple(self, node: Basic, at: PrintContext) -> str:
        return self.call("", node.args, at)
