"""The normal form of formulas with families: sums over an index outside, and sums over one group inside.

A member that an observation picks, such as m_g, becomes the sum over k of 1{g = k} m_k. Then no observation stands in
a subscript, and each member enters only through its own terms.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from sympy import Add, Basic, Dummy, Expr, KroneckerDelta, Mul, Piecewise, Product, S, Sum, Symbol
from sympy.core.symbol import Str

from symlik.algebra.calculus import derivative
from symlik.algebra.rational import expanded, factorise, is_zero, shortest, split_factors
from symlik.algebra.signs import eval_indicators, facts_of
from symlik.algebra.sums import total
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import Domain
from symlik.proof.families import Member
from symlik.proof.family_formulas import (
    Limits,
    NamedMember,
    declared_indices,
    equals,
    has_member_per_observation,
    index_limits,
    is_count,
    is_simplex,
    named_member,
    over_range,
    primed,
    rebuilt,
    reindexed,
    split_selectors,
    unbound_symbols,
)
from symlik.proof.matrices import MatrixLetter, has_matrices, is_matrix, shape_of
from symlik.proof.nodes import (
    Aggregate,
    Indicator,
    Mean,
    Named,
    Total,
    contains_node,
    expand_names,
    mentions,
    outermost,
    root_name,
    symbols_in,
)
from symlik.proof.steps import Undecided

_SUMMED_OUT = Str("·")


@once
def selectors_of(model: Declaration) -> tuple[Expr, ...]:
    """What puts each observation in a class or a group, in the order of the subscripts of a count."""
    ends = [end for domain in model.support.values() for end in (domain.low, domain.high)]
    members = (member for formula in (model.density, *ends) for member in formula.atoms(Member))
    picked = {index for member in members for index in member.indices if _is_selector(model, index)}
    variables = [*model.previous.values(), *model.covariates, *model.support]
    picked |= {x for x in variables if model.domains[x] in model.over.values() and not mentions(Add(*picked), [x])}
    return tuple(sorted(picked, key=lambda s: ([mentions(s, [x]) for x in variables], str(s)), reverse=True))


def _is_selector(model: Declaration, index: Expr) -> bool:
    return index != model.index and model.varies(index)


def free_label(model: Declaration, *wanted: str) -> str:
    """Unlike `Declaration.unused`, this tells N from n."""
    taken = {root_name(symbol) for symbol in (*model.domains, *model.where)}
    return next((name for name in wanted if name not in taken), wanted[0] * 2)


def count_of(model: Declaration, selectors: Mapping[Expr, Expr]) -> Expr:
    """The number of observations in a group: N_k, or in a table N_jk and the margins."""
    if not selectors:
        return model.n
    whole = Total(Mul(*(equals(*pair) for pair in selectors.items())))
    if not selectors.keys() <= set(selectors_of(model)):
        return whole
    subscripts = [selectors.get(selector, _SUMMED_OUT) for selector in selectors_of(model)]
    return named_member(free_label(model, "N", "M", "C"), whole, subscripts)


@once
def normalise_sums(model: Declaration, expr: Basic) -> Expr:
    """In the normal form. No bracket is multiplied out, and names stay."""
    if isinstance(expr, Named) or not expr.args:
        return expr
    expr = rebuilt(expr, partial(normalise_sums, model))
    if isinstance(expr, Total | Mean) and contains_node(expr, (Member, Indicator, Sum)):
        return sample_sum(model, expr.body) / (model.n if isinstance(expr, Mean) else 1)
    if isinstance(expr, Sum):
        return index_sum(model, expr.function, expr.limits)
    return _as_indicator(model, expr) if isinstance(expr, KroneckerDelta | Piecewise | Indicator) else expr


def _as_indicator(model: Declaration, expr: Expr) -> Expr:
    if isinstance(expr, KroneckerDelta):
        sides = expr.args
    elif isinstance(expr, Indicator) and expr.body.is_Equality:
        sides = expr.body.args
    elif [case[0] for case in expr.args if isinstance(expr, Piecewise)] == [1, 0] and expr.args[0].cond.is_Equality:
        sides = expr.args[0].cond.args
    else:
        return expr
    if model.varies(sides[0]) == model.varies(sides[1]):
        return same_index(*sides)
    return equals(*sorted(sides, key=model.varies, reverse=True))


def same_index(first: Expr, second: Expr) -> Expr:
    return equals(*sorted((first, second), key=lambda index: (bool(index.is_number), str(index))))


def sample_sum(model: Declaration, term: Expr) -> Expr:
    """The sum of a term over the sample, group by group."""
    return join_sums(Add(*(_sample_sum(model, part) for part in Add.make_args(term))))


def _sample_sum(model: Declaration, term: Expr) -> Expr:
    constant, varying = _fixed_numbers(_beside_indicators(model, term), model.varies)
    factors = Mul.make_args(varying)
    brackets = [factor for factor in factors if isinstance(factor, Add | Sum)]
    if len(brackets) == 1 and varying.is_commutative:
        bracket, others = brackets[0], varying / brackets[0]
        if isinstance(bracket, Sum):
            body, limits = with_fresh_indices(bracket, symbols_in(others))
            return constant * index_sum(model, sample_sum(model, others * body), limits)
        if (
            others == 1
            or split_selectors(model, others)[1] == 1
            or contains_node(bracket, Sum)
            or isinstance(others, Named)
        ):
            return constant * sample_sum(model, Add(*(others * part for part in bracket.args)))
    for member in sorted(_members(varying), key=str):
        for place, selector in enumerate(member.indices):
            if _is_selector(model, selector):
                bound = {k for node in outermost(varying, Sum | Product) if model.varies(node) for k in node.variables}
                k = primed(declared_indices(model, member.letter)[place], unbound_symbols(varying) | bound)
                picked = sample_sum(model, equals(selector, k) * varying)
                return constant * index_sum(model, picked, [(k, *member.letter.ranges[place])])
    selectors, rest = split_selectors(model, varying)
    if selectors and rest == 1:
        return constant * count_of(model, selectors)
    if isinstance(varying, NamedMember) and model.index not in varying.indices:
        return constant * named_member(free_label(model, "N", "M", "C"), Total(varying), varying.indices)
    return constant * (Total(varying) if selectors else total(model, varying))


def _fixed_numbers(term: Expr, moves: Callable[[Expr], bool]) -> tuple[Expr, Expr]:
    """The factors that can stand before a sum, and the others. Matrices keep their order."""
    together = any(is_matrix(factor) and moves(factor) for factor in Mul.make_args(term))
    return split_factors(term, lambda factor: moves(factor) or (together and is_matrix(factor)))


def _members(expr: Basic) -> set[Member]:
    """Those at the typical observation."""
    if isinstance(expr, Aggregate):
        return set()
    return set().union(*map(_members, expr.args), [expr] if isinstance(expr, Member) else [])


def _beside_indicators(model: Declaration, term: Expr) -> Expr:
    """Beside 1{g = k}, g is k."""
    term = without_indicator_powers(term)
    selectors, rest = split_selectors(model, term)
    if not selectors:
        return term

    def put(expr: Basic) -> Basic:
        if expr in selectors:
            return selectors[expr]
        if isinstance(expr, Aggregate | Named) or not model.varies(expr):
            return expr
        if isinstance(expr, Sum | Product):
            body, limits = with_fresh_indices(expr, symbols_in(Add(*selectors.values())))
            return over_range(type(expr), put(body), limits)
        expr = rebuilt(expr, put)
        return _as_indicator(model, eval_indicators(expr)) if isinstance(expr, Indicator) else expr

    return Mul(*(equals(*pair) for pair in selectors.items()), put(rest))


def without_indicator_powers(term: Expr) -> Expr:
    def is_power(factor: Expr) -> bool:
        return bool(factor.is_Pow and isinstance(factor.base, Indicator) and factor.exp.is_Integer and factor.exp > 0)

    factors = Mul.make_args(term)
    return Mul(*(f.base if is_power(f) else f for f in factors)) if any(map(is_power, factors)) else term


def with_fresh_indices(node: Sum | Product, taken: frozenset[Symbol]) -> tuple[Expr, list[Limits]]:
    """Its term and limits, with a prime on each index that is taken."""
    new = {k: primed(k, taken | symbols_in(node)) for k in node.variables if k in taken}
    return reindexed(node.function, new), [(new.get(k, k), low, high) for k, low, high in node.limits]


def index_sum(model: Declaration, body: Expr, limits: Sequence[Limits]) -> Expr:
    """The sum over these indices, the innermost first, with constants outside and in closed form where there is one."""
    for own in limits:
        body = join_sums(Add(*(_index_sum(model, term, tuple(own)) for term in Add.make_args(body))))
    return body


def _index_sum(model: Declaration, term: Expr, limits: Limits) -> Expr:
    k, low, high = limits
    constant, own = _fixed_numbers(term, lambda factor: k in unbound_symbols(factor))
    if own == 1:
        return constant * (high - low + 1)
    if own.is_Add:
        return constant * index_sum(model, own, [limits])
    for factor in Mul.make_args(own):
        test = without_indicator_powers(factor)
        if isinstance(test, Indicator) and test.body.is_Equality and k in test.body.args:
            other = test.body.lhs if test.body.rhs == k else test.body.rhs
            if k in unbound_symbols(other):
                continue
            if _runs_over(model, other, limits) and (own == factor or not model.varies(other)):
                return constant * normalise_sums(model, reindexed(own / factor, {k: other}))
    on_simplex = isinstance(own, Member) and is_simplex(model, own.letter) and own.letter.ranges[-1] == (low, high)
    if on_simplex and own.indices[-1] == k and not any(mentions(index, [k]) for index in own.indices[:-1]):
        return constant
    whole = own.body if isinstance(own, Named) else own
    if isinstance(whole, Total):
        selectors, rest = split_selectors(model, whole.body)
        chosen = [s for s, index in selectors.items() if index == k]
        if len(chosen) == 1 and _runs_over(model, chosen[0], limits) and k not in unbound_symbols(rest):
            if not isinstance(own, Named) or rest == 1:
                return constant * sample_sum(model, whole.body / equals(chosen[0], k))
        elif not selectors and (inner := index_sum(model, expand_names(rest), [limits])).is_number:
            return constant * inner * model.n
    if isinstance(own, Sum) and _closes(inner := index_sum(model, own.function, [limits]), k):
        return constant * index_sum(model, inner, own.limits)
    if isinstance(own, Named) and model.varies(own) and (inner := index_sum(model, own.body, [limits])).is_number:
        return constant * inner
    for below in (f.base for f in Mul.make_args(constant) if f.is_Pow and isinstance(f.base, Sum)):
        (other, *ends), *inner_limits = below.limits
        if not inner_limits and ends == [low, high]:
            # Shares of one sum, such as the responsibilities of a mixture, add up to 1.
            ratio = own / reindexed(below.function, {other: k})
            if unbound_symbols(ratio).isdisjoint({k, other}):
                return constant * ratio * below
    return constant * over_range(Sum, own, [limits])


def _closes(expr: Expr, k: Symbol) -> bool:
    return not any(k in node.variables for node in outermost(expr, Sum))


def _runs_over(model: Declaration, index: Expr, limits: Limits) -> bool:
    """Whether each value that it can take lies within the limits."""
    _, low, high = limits
    if index.is_Integer:
        is_declared = any((own.low, own.high) == (low, high) for own in model.over.values())
        return is_declared and bool(index >= low) and not (index - high).is_positive
    if index.is_Symbol and index.name.endswith("'"):
        return index_limits(model, index)[1:] == (low, high)
    return bool(facts_of(model).contains(Domain.whole(low, high), index))


def join_sums(expr: Expr) -> Expr:
    """One sum for the terms that have the same limits and, up to a number, the same factor in front."""
    groups: dict[tuple[Expr, Basic], list[tuple[Expr, Expr]]] = {}
    others = []
    for term in Add.make_args(expr):
        front, node = split_factors(term, lambda factor: isinstance(factor, Sum))
        if isinstance(node, Sum) and not (is_matrix(front) and is_matrix(node)):
            number, rest = front.as_coeff_Mul()
            groups.setdefault((rest, node.limits), []).append((number, node.function))
        else:
            others.append(term)
    for (front, limits), terms in groups.items():
        scale = terms[0][0] if len({number for number, _ in terms}) == 1 else S.One
        body = Add(*(number / scale * part for number, own in terms for part in Add.make_args(own)))
        others.append(scale * front * over_range(Sum, body, limits) if body != 0 else S.Zero)
    return Add(*others)


@once
def expand_index_sums(model: Declaration, expr: Expr) -> Expr:
    """With one monomial in each sum over an index, so that whatever has a closed form gets it."""

    def inside(part: Basic) -> Basic:
        if isinstance(part, Named | Aggregate | Member) or not part.args:
            return part
        if not isinstance(part, Sum):
            return rebuilt(part, inside)
        whole = inside(part.function)
        for limits in part.limits:
            whole = Add(*(_index_sum(model, term, tuple(limits)) for term in Add.make_args(_flat(whole))))
        return whole

    return _flat(inside(normalise_sums(model, expr)))


def nested_sum(model: Declaration, body: Expr, limits: Sequence[Limits]) -> Expr:
    """As `index_sum`, multiplied out at each index so that every 1{j = k} goes."""
    for own in limits:
        body = Add(*(index_sum(model, term, [own]) for term in Add.make_args(expand_index_sums(model, body))))
    return body


def _flat(expr: Expr) -> Expr:
    return Add(*map(without_indicator_powers, Add.make_args(expanded(expr))))


def simplify_families(model: Declaration, expr: Expr) -> Expr:
    """The shortest of the forms that are found."""
    if has_matrices(expr):
        return without_primes(model, normalise_sums(model, expr))

    def factored(part: Expr) -> Expr:
        part = _in_sums(lambda body: shortest(body, facts.orient_signs(factorise(body))), part)
        return shortest(facts.orient_signs(factorise(part)), part)

    facts, flat = facts_of(model), expand_index_sums(model, expr)
    forms = (normalise_sums(model, factored(join_sums(flat))), factored(flat), factored(normalise_sums(model, expr)))
    return S.Zero if is_zero(flat) else shortest(*(without_primes(model, form) for form in forms))


def simplify_through_names(model: Declaration, expr: Expr) -> Expr:
    """As `simplify_families`, with what cancels once the names are written out. A name below the line may stay."""

    def opened(part: Basic) -> Basic:
        if isinstance(part, Named):
            return part if is_count(model, part) else opened(part.body)
        part = rebuilt(part, opened)
        if isinstance(part, Total | Mean):
            return sample_sum(model, expanded(part.body)) / (model.n if isinstance(part, Mean) else 1)
        return without_primes(model, expand_index_sums(model, part)) if isinstance(part, Sum) else part

    plain = simplify_families(model, expr)
    if has_matrices(plain) or not any(
        isinstance(node, Mean) or not is_count(model, node) for node in outermost(plain, (Named, Mean))
    ):
        return plain
    lowest = factorise(opened(plain))
    below = (f.base for t in Add.make_args(plain) for f in Mul.make_args(t) if f.is_Pow and isinstance(f.base, Named))
    over_names = (simplify_families(model, factorise(lowest * opened(name))) / name for name in dict.fromkeys(below))
    return shortest(plain, simplify_families(model, lowest), *over_names)


def _in_sums(change: Callable[[Expr], Expr], expr: Basic) -> Expr:
    if isinstance(expr, Named | Aggregate) or not contains_node(expr, Sum):
        return expr
    expr = rebuilt(expr, partial(_in_sums, change))
    return over_range(Sum, change(expr.function), expr.limits) if isinstance(expr, Sum) else expr


def without_primes(model: Declaration, expr: Expr, taken: frozenset[Symbol] | None = None) -> Expr:
    """Each sum gets the plainest index that nothing around it uses."""
    taken = unbound_symbols(expr) if taken is None else taken
    if isinstance(expr, Named) or not contains_node(expr, (Sum, Product)):
        return expr
    if not isinstance(expr, Sum | Product):
        return rebuilt(expr, lambda part: without_primes(model, part, taken))
    *inner, (k, low, high) = expr.limits
    new = primed(Symbol(k.name.rstrip("'")), taken)
    body = reindexed(over_range(type(expr), expr.function, inner), {k: new} if new != k else {})
    return over_range(type(expr), without_primes(model, body, taken | {new}), [(new, low, high)])


def partial_derivative(model: Declaration, expr: Expr, parameter: Expr) -> Expr:
    """By a scalar, or by one member with all the others held."""
    return without_primes(
        model, normalise_sums(model, _member_derivative(model, normalise_sums(model, expr), parameter))
    )


def _member_derivative(model: Declaration, expr: Expr, parameter: Expr) -> Expr:
    letter = parameter.letter if isinstance(parameter, Member) else parameter
    if letter not in symbols_in(expr):
        return S.Zero
    if is_matrix(expr) and not isinstance(expr, Member):
        raise Undecided("families.no_derivative", parameter=parameter)
    if isinstance(expr, Member):
        return Mul(*(_as_indicator(model, equals(*pair)) for pair in zip(expr.indices, parameter.indices, strict=True)))
    if isinstance(expr, Named):
        return _member_derivative(model, expr.body, parameter)
    if isinstance(expr, Total):
        inner = _member_derivative(model, expr.body, parameter)
        if not has_member_per_observation(model, letter):
            return Total(inner)
        if contains_node(expr.body, Aggregate):
            raise Undecided("families.no_derivative", parameter=parameter)
        return inner
    if isinstance(expr, Sum | Product):
        body, limits = with_fresh_indices(expr, symbols_in(parameter))
        inner = _member_derivative(model, body, parameter)
        return over_range(Sum, inner, limits) if isinstance(expr, Sum) else expr * over_range(Sum, inner / body, limits)
    if isinstance(expr, Aggregate):
        raise Undecided("families.no_derivative", parameter=parameter)
    # By the chain rule, with a letter for each part that holds the family.
    inside = [node for node in outermost(expr, (Member, Named, Aggregate, Sum, Product)) if mentions(node, [letter])]
    if any(is_matrix(node) and not isinstance(node, Member) for node in inside):
        raise Undecided("families.no_derivative", parameter=parameter)
    rate: Callable[[Expr, Symbol], Expr] = derivative
    if has_matrices(expr):
        from symlik.algebra.matrix.differentials import gradient

        rate = partial(gradient, model)
    stand_ins = {
        node: MatrixLetter(f"part {place}", *shape, node.symmetric) if (shape := shape_of(node)) else Dummy()
        for place, node in enumerate(dict.fromkeys(inside))
    }
    outer, back = expr.xreplace(stand_ins), {symbol: node for node, symbol in stand_ins.items()}
    terms = (
        rate(outer, symbol).xreplace(back) * _member_derivative(model, node, parameter) for symbol, node in back.items()
    )
    return Add(S.Zero if isinstance(parameter, Member) else rate(outer, parameter).xreplace(back), *terms)
