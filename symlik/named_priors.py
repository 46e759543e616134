"""Turn a prior that is given by name into a density, with the sets of its letters."""

from __future__ import annotations

from typing import Any

from sympy import (
    Expr,
    Interval,
    Mul,
    Piecewise,
    Product,
    S,
    Tuple,
)

from symlik.errors import ModelError
from symlik.laws.statement import implied_sets
from symlik.named_laws import as_members, letters_of_keys, statements_of
from symlik.proof.declaration import Declaration
from symlik.proof.declare import Sets, declared_name, require_mapping
from symlik.proof.families import Member
from symlik.proof.nodes import symbols_in
from symlik.proof.translate import parameter_named, symbol_table, to_public


def named_prior(model: Declaration, given: Any, known: Sets | None) -> tuple[Expr, dict[Any, Any]]:
    """The density of a prior such as "p ~ Beta(a, b)", and the sets of its new letters."""
    require_mapping("known", known or {})
    declared = set(symbol_table(model)) | letters_of_keys(known or {})
    factors, implied = list[Expr](), dict[Any, Any]()
    if model.structure - {"samples"} and isinstance(given, str):
        from symlik.named_vector_laws import law_letters, vector_law
        from symlik.reader.law_statements import law_statement, written_laws

        declared_keys = law_letters(model, known or {})
        laws = [(written, vector_law(written, declared_keys, is_prior=True)) for written in written_laws(given)]
        if stray := [
            law.variable for _, law in laws if law and law.variable not in map(model.originals.get, model.params)
        ]:
            raise ModelError(f"{stray[0]} is not a parameter of the model, with that shape")
        factors, implied = [law.density for _, law in laws if law], declared_keys.implied
        declared |= letters_of_keys(implied)
        statements = [law_statement(written, declared, False) for written, law in laws if not law]
    elif not (statements := statements_of(given, declared, lower_case=False)):
        raise ModelError(f"the table of laws lacks that of {given}: give the prior's density")
    members = as_members(
        {s for one in statements for s in symbols_in(Tuple(one.variable, *one.given.values()))},
        {k: k for k in model.over},
    )
    keys = {symbol: key for symbol, (_, key) in members.items()}
    for statement in statements:
        parameter = parameter_named(model, statement.variable.xreplace(keys))
        point, law = to_public(model, parameter), statement.distribution
        domain = model.params[parameter.letter if isinstance(parameter, Member) else parameter]
        if point.is_Matrix:
            raise ModelError(f"{point} is a vector or a matrix, and the {law.name} law is that of a number")
        if isinstance(law.support, Interval) == domain.discrete:
            kind = "continuous" if domain.discrete else "discrete"
            raise ModelError(f"the {law.name} law is {kind}, and the set of {point} is not")
        low, high = _ends(law.support)
        # Where the law's support is narrower than the parameter's set, the prior is 0 beyond it.
        bounds = [point >= low] if not (low.is_infinite or (domain.low - low).is_extended_nonnegative) else []
        bounds += [point <= high] if not (high.is_infinite or (high - domain.high).is_extended_nonnegative) else []
        factor = Mul(law.density(point).xreplace(keys), *(Piecewise((1, bound), (0, True)) for bound in bounds))
        for k in parameter.indices if isinstance(parameter, Member) else ():
            factor = Product(factor, (k, model.over[k].low, model.over[k].high))
        factors.append(factor)
    if len({statement.variable for statement in statements}) < len(statements):
        raise ModelError("the prior gives one parameter two laws")
    free, fixed = implied_sets(statements, declared)
    letters_met = {key.xreplace(keys): values for key, values in {**free, **fixed}.items()}
    return Mul(*factors), implied | {key: v for key, v in letters_met.items() if declared_name(key) not in declared}


def _ends(support: Any) -> tuple[Expr, Expr]:
    if hasattr(support, "stop"):
        return support.start, support.stop - S.One
    return support.inf, support.sup
