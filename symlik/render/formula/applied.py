"""LaTeX for named functions: a prior, a posterior and its moments, an objective."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symlik.proof.applied import Role
from symlik.proof.nodes import Named

if TYPE_CHECKING:
    from symlik.render.formula.algebra import Place
    from symlik.render.formula.sample import SamplePrinter


def applied_latex(printer: SamplePrinter, node: Named, at: Place) -> str:
    """The steps that use one of these define it in words, so it is not entered among the signs met."""
    role, arguments = Role(node.label), printer.listed(node.args[2], at.small)
    data = printer.listed(printer.model.support, at.small._replace(position="", random=False, bare=frozenset()))
    given = rf"{arguments} \mid {data}"
    density = printer.letters.free("p", r"\pi", r"\varpi")
    name, inside = {
        Role.PRIOR: (density, arguments),
        Role.POSTERIOR: (density, given),
        Role.MARGINAL: (density, data),
        Role.POSTERIOR_MEAN: (r"\E", given),
        Role.POSTERIOR_VARIANCE: (r"\Var", given),
        Role.OBJECTIVE: (printer.letters.free("Q", "M", r"\mathcal{Q}"), arguments),
    }[role]
    brackets = printer.notation.expectation_brackets if role is Role.POSTERIOR_MEAN else "()"
    return name + printer.bracketed(inside, at.small, brackets)
