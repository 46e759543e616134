"""Convert between the user's formulas (their symbols, `Sum`, `x[i]`) and symlik's (plain symbols, aggregates)."""

from __future__ import annotations

import math
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cache
from numbers import Integral, Real
from typing import Any

import mpmath
from sympy import (
    Add,
    And,
    Basic,
    Eq,
    Expr,
    Float,
    Heaviside,
    Indexed,
    IndexedBase,
    Integer,
    KroneckerDelta,
    MatrixBase,
    MatrixSymbol,
    Mul,
    Ne,
    Not,
    Or,
    Piecewise,
    Pow,
    Product,
    Rational,
    Rel,
    S,
    Sum,
    Symbol,
    sqrt,
)

from symlik.errors import ModelError
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.explicit_matrices import with_explicit_matrices
from symlik.proof.families import FamilyLetter, Member
from symlik.proof.float_constants import recognise_constant
from symlik.proof.matrices import (
    DetOf,
    MatrixLetter,
    RankOf,
    Stacked,
    Tr,
    Transposed,
    UnitVector,
    has_matrices,
    is_matrix,
)
from symlik.proof.nodes import (
    Aggregate,
    Indicator,
    Mean,
    Nth,
    Prod,
    Square,
    Total,
    at_observation,
    contains_node,
    expand_names,
    map_args,
    symbols_outside_aggregates,
)
from symlik.proof.samples import own_size
from symlik.proof.size_limits import require_within_limits
from symlik.proof.special_functions import flatten_special_functions, in_sympy

LARGEST_EXPONENT = 4000
"""Of ten, in a number that is written with a decimal point."""


def to_exact(number: Any) -> Expr:
    """A number as it was typed: 0.1 is 1/10. Text is refused, since SymPy would run it."""
    if isinstance(number, Basic) and not isinstance(number, Float):
        return number
    if isinstance(number, Integral):
        return Integer(int(number))
    if isinstance(number, Fraction):
        return Rational(number.numerator, number.denominator)
    if isinstance(number, Real | Float):
        value = float(number)
        if hasattr(number, "_mpf_") and mpmath.isfinite(number) and Float(value)._mpf_ != number._mpf_:
            return _long_float(number)
        if value - value != 0:
            return Float(value)
        # 4/7 in Python is a float, and it is the fraction that was meant.
        simple = Fraction(value).limit_denominator(1000)
        # A large float is near some such fraction by chance, so the fraction must be the shorter to write.
        shorter = len(str(abs(simple))) <= len(repr(abs(value)).partition("e")[0].replace(".", "").strip("0"))
        return to_exact(simple if shorter and float(simple) == value else Fraction(repr(value)))
    raise ModelError(f"expected a SymPy expression or a number, not {type(number).__name__} {number!r:.60}")


def _long_float(number: Any) -> Expr:
    """One of SymPy's or mpmath's, with more digits or a wider range than a Python float has."""
    if abs(mpmath.mag(number)) > LARGEST_EXPONENT * math.log2(10):
        raise ModelError(f"a number has an exponent beyond {LARGEST_EXPONENT}, which is the limit")
    return to_exact(Fraction(Decimal(str(number))))


def to_plain_symbols(expr: Any, table: Mapping[str, Expr]) -> Any:
    """Match symbols by name, and make floats exact."""
    if isinstance(expr, Basic) and contains_node(expr, (MatrixSymbol, Indexed)):
        from symlik.proof.translate_matrices import as_scalar, read_matrices

        expr = as_scalar(read_matrices(expr, table))
    return _plain_scalars(expr, table)


def _plain_scalars(expr: Any, table: Mapping[str, Expr]) -> Any:
    if type(expr) is Symbol:
        return table[expr.name] if expr.name in table else Symbol(expr.name)
    if isinstance(expr, Rational):
        return expr
    if isinstance(expr, float | Float) and (constant := recognise_constant(float(expr))) is not None:
        return to_exact(expr) if constant.is_Rational else constant
    expr = flatten_special_functions(to_exact(expr))
    if isinstance(expr, MatrixLetter | FamilyLetter):
        return expr
    if expr.is_Symbol:
        return table.get(expr.name, Symbol(expr.name))
    return map_args(expr, lambda part: _plain_scalars(part, table))


def name_table(symbols: Mapping[Symbol, Any]) -> dict[str, Expr]:
    """What each name means: `sigma` is the root of a declared `sigma^2`."""
    table: dict[str, Expr] = {symbol.name: symbol for symbol in symbols}
    return {s.root_name: sqrt(s) for s in symbols if isinstance(s, Square | FamilyLetter)} | table


def named_table(names: Mapping[Symbol, Expr]) -> dict[str, Expr]:
    """The same for the names of `where`, which stand for these formulas."""
    return {letter: value.xreplace(names) for letter, value in name_table(names).items()}


def symbol_table(model: Declaration) -> dict[str, Expr]:
    """What each letter of the model means, in the declared symbols."""
    return name_table(model.domains) | {name: expand_names(value) for name, value in named_table(model.where).items()}


def parameter_named(model: Declaration, given: Any) -> Symbol:
    """The parameter that a symbol, its square or a name stands for. None stands for the only one.

    Of a family, it is a `Member`.
    """
    if type(given) is Symbol and given in model.params:
        return given
    if isinstance(given, Basic) and (given.has(Indexed) or (given.has(MatrixSymbol) and "families" in model.structure)):
        member = to_internal(model, given)
        if isinstance(member, Member) and member.letter in model.params:
            return member
    if isinstance(given, Symbol) and given in model.params and not isinstance(given, FamilyLetter):
        return given
    for parameter in model.params:
        spellings = parameter.name, str(model.originals.get(parameter)).replace("**", "^")
        if str(given).replace("**", "^") in spellings or (given is None and len(model.params) == 1):
            return to_internal(model, model.originals[parameter]) if isinstance(parameter, FamilyLetter) else parameter
    names = model.parameter_list
    if given is None:
        raise ModelError(f"name one of the parameters: {names}")
    if str(given) in named_table(model.where):
        raise ModelError(f"{given} is defined in `where` and is no parameter. The parameters are: {names}")
    raise ModelError(f"{given} is not a parameter of the model, whose parameters are: {names}")


def _is_constant_matrix(model: Declaration, formula: Basic) -> bool:
    return "matrices" in model.structure and bool(formula.is_Matrix) and not formula.has(Sum, Aggregate)


def to_internal(model: Declaration, formula: Any) -> Any:
    """Read a user's formula about the model."""
    formula = to_exact(formula.as_immutable() if isinstance(formula, MatrixBase) and model.structure else formula)
    require_within_limits(formula)
    table = symbol_table(model)
    if isinstance(formula, MatrixSymbol) and getattr(family := table.get(formula.name), "stacked", False):
        formula = model.originals[family]
    if (
        formula.has(MatrixSymbol)
        or (model.structure - {"samples"} and formula.has(Indexed))
        or _is_constant_matrix(model, formula)
    ):
        from symlik.proof.translate_matrices import as_scalar, read_matrices

        formula = as_scalar(read_matrices(formula, table, model.n))
        if isinstance(formula, Transposed) and isinstance(formula.body, Member) and formula.body.letter.stacked:
            formula = formula.body  # a row stands for its member

    def read(expr: Any, letter: str | None) -> Any:
        expr = to_exact(expr)
        if isinstance(expr, Sum | Product) and len(expr.limits) == 1:
            variable, low, high = expr.limits[0]
            if low == 1 and (size := read(high, letter)) in model.sizes and read_as_position(variable):
                body = read(expr.function, variable.name)
                if model.samples and not model.varies(body):
                    return size * body if isinstance(expr, Sum) else body**size
                if size_of_term(model, body, expr.function) == size:
                    return (Total if isinstance(expr, Sum) else Prod)(body)
        if isinstance(expr, Sum | Product):
            if expr.has(Member, UnitVector) or any(Symbol(k.name.rstrip("'")) in model.over for k in expr.variables):
                table.update({bound.name: Symbol(bound.name) for bound in expr.variables if bound.name not in table})
                return map_args(expr, lambda part: read(part, letter))
            if all(low.is_Integer and high.is_Integer and high - low < 1000 for _, low, high in expr.limits):
                return read(expr.doit(deep=False), letter)
            raise ModelError(f"{expr} does not run over the sample, from 1 to {' or '.join(map(str, model.sizes))}")
        if isinstance(expr, Indexed):
            return read_indexed(expr, letter)
        if isinstance(expr, Member):
            return Member(expr.letter, *(read(index, letter) for index in expr.indices))
        if expr.is_Symbol:
            if expr.name == letter:
                return model.index
            if expr.name not in table:
                raise ModelError(f"the symbol {expr} is not declared in the model")
            if is_matrix(table[expr.name]) != is_matrix(expr) or isinstance(table[expr.name], FamilyLetter):
                raise ModelError(f"{expr} is declared as a matrix or a family, and used as a single number")
            return table[expr.name]
        return _as_mean(model, map_args(expr, lambda part: read(part, letter)))

    def read_as_position(variable: Symbol) -> bool:
        """A family may have as many members as the sample has observations."""
        return Symbol(variable.name) not in model.over

    def read_indexed(expr: Indexed, letter: str | None) -> Expr:
        name = expr.base.name
        if len(expr.indices) != 1 or name not in table or not model.varies(table[name]):
            raise ModelError(f"{expr} is not an observation of the model")
        position = read(expr.indices[0], letter)
        if position == model.index:
            return table[name]
        for before, (x, lag) in model.lagged.items():
            if x.name == name and position in (model.index - lag, 1 - lag):
                return Nth(before, 1) if position.is_number else before
        if model.varies(position):
            raise ModelError(f"{expr} refers to another observation than the one being summed")
        n = model.size_of(table[name])
        if n.is_Integer and not (position.is_Integer and 1 <= position <= n):
            raise ModelError(f"there is no observation {expr} in a sample of {n}")
        return table[name] if n == 1 else Nth(table[name], position)

    found = read(flatten_special_functions(formula), None)
    for node in found.atoms(Aggregate) if model.samples else ():
        size_of_term(model, node.body, node.body)
    # Beside longer samples, the only observation of one is a statistic like any other.
    return at_observation(found, {s: Total(s) for s in model.varying if own_size(s) == 1})


def size_of_term(model: Declaration, term: Expr, written: Any) -> Expr:
    """That of the one sample over which a user's term is summed or ranked."""
    if model.samples and (own_size(term) is None or model.index in symbols_outside_aggregates(term)):
        raise ModelError(f"{written} must hold the variables of just one of the samples, and no index")
    return model.size_of(term)


def _as_mean(model: Declaration, expr: Basic) -> Any:
    """SymPy has no mean, so one comes in as a sum over n."""
    sums = [factor for factor in expr.args if isinstance(factor, Total)] if expr.is_Mul else []
    if len(sums) != 1 or not sums[0].body.is_Symbol:
        return expr
    n = model.size_of(sums[0].body)
    return expr * n / sums[0] * Mean(sums[0].body) if n.is_Symbol and Pow(n, -1) in expr.args else expr


def to_public(model: Declaration, formula: Any) -> Any:
    """Write a formula in the user's symbols."""
    observed_after = {u: x for x, u in model.previous.items()}
    letters = [model.originals.get(model.index, model.index)]

    def letter(depth: int) -> Symbol:
        while len(letters) <= depth:
            bound = (index for whole in formula.atoms(Sum, Product) for index in whole.variables)
            letters.append(model.unused("j", "k", "l", "r", besides=frozenset(s.name for s in (*letters, *bound))))
        return letters[depth]

    def write_symbol(symbol: Symbol, position: Expr | None) -> Expr:
        if position is None or symbol not in model.varying or own_size(symbol) == 1:
            return model.originals.get(symbol, symbol)
        if symbol == model.index:
            return position
        if symbol in observed_after:
            return write_symbol(observed_after[symbol], position - 1)
        base, power = model.originals[symbol].as_base_exp()
        return IndexedBase(base)[position] ** power

    def holds_vectors(expr: Basic) -> bool:
        return "matrices" in model.structure and has_matrices(expr)

    @cache
    def write(expr: Any, position: Expr | None, depth: int) -> Any:
        if isinstance(expr, Aggregate) and holds_vectors(expr):
            position = None  # SymPy has no index for a vector, so the aggregate stays
        if (
            isinstance(expr, Tr | DetOf | RankOf)
            or is_matrix(expr)
            or (isinstance(expr, Member) and expr.letter.stacked)
        ):
            from symlik.proof.translate_matrices import write_matrix

            return write_matrix(expr, lambda part: write(part, position, depth))
        if isinstance(expr, Member):
            member, power = model.originals[expr.letter].as_base_exp()
            return member.base[tuple(write(index, position, depth) for index in expr.indices)] ** power
        if expr.is_Pow and isinstance(expr.base, Member) and (2 * expr.exp).is_Integer:
            member, power = write(expr.base, position, depth).as_base_exp()
            return member ** (power * expr.exp)
        if expr.is_Symbol:
            return write_symbol(expr, position)
        if expr.is_Pow and isinstance(expr.base, Square) and (2 * expr.exp).is_Integer:
            return write_symbol(expr.base, position).base ** (2 * expr.exp)
        if isinstance(expr, Total | Mean | Prod) and not holds_vectors(expr):
            body, n = write(expr.body, letter(depth), depth + 1), model.size_of(expr.body)
            if model.samples and n == 1:
                return body
            whole = (Product if isinstance(expr, Prod) else Sum)(body, (letter(depth), 1, n))
            return whole / n if isinstance(expr, Mean) else whole
        if isinstance(expr, Nth) and not holds_vectors(expr):
            return write(expr.body, expr.args[1], depth)
        if isinstance(expr, Aggregate):
            return map_args(expr, lambda part: write(part, None, depth))
        written = map_args(expr, lambda part: write(part, position, depth))
        if expr.is_Mul and model.n in expr.args and model.n.is_Symbol and written.is_Mul:
            return _without_means(written, model.n)
        if expr.is_Relational:
            return map_args(written, _piecewise_to_indicators)
        if isinstance(expr, Indicator) and model.over and written.body.is_Equality:
            return KroneckerDelta(*written.body.args)
        if isinstance(expr, Indicator):
            return Piecewise((1, written.body), (0, True))
        return written

    formula = expand_names(formula)
    if "matrices" not in model.structure:
        formula = with_explicit_matrices(formula)
    typical = model.n != 1 and model.varies(formula) and not holds_vectors(formula)
    return in_sympy(write(formula, letters[0] if typical else None, int(typical)))


def _piecewise_to_indicators(expr: Basic) -> Any:
    """SymPy lifts a `Piecewise` out of a condition, and so out of the sum that binds its index."""
    expr = map_args(expr, _piecewise_to_indicators)
    if not isinstance(expr, Piecewise):
        return expr
    value = S.Zero
    for branch, where in reversed(expr.args):
        value = _indicator(where) * branch + (1 - _indicator(where)) * value
    return value


def _indicator(test: Basic) -> Expr:
    if isinstance(test, Eq):
        return KroneckerDelta(test.lhs, test.rhs)
    if isinstance(test, Ne | Not):
        return 1 - _indicator(~test)
    if isinstance(test, And):
        return Mul(*map(_indicator, test.args))
    if isinstance(test, Or):
        return 1 - Mul(*(1 - _indicator(part) for part in test.args))
    return Heaviside(test.gts - test.lts, int("=" in test.rel_op)) if test.is_Relational else Integer(int(bool(test)))


def _without_means(product: Expr, n: Symbol) -> Expr:
    """n(1 - xbar) reads well with a bar, but with sums it is n - sum x."""
    for factor in product.args:
        if factor.is_Add and n in product.args and any(Pow(n, -1) in term.args for term in factor.args):
            return Mul(Add(*(n * term for term in factor.args)), *(f for f in product.args if f not in (n, factor)))
    return product


def public_relation(model: Declaration, relation: Relation) -> Basic:
    if isinstance(design := relation.left, RankOf) and isinstance(design.body, Stacked) and not model.structure:
        relation = Relation(DetOf(Transposed(design.body) * design.body), ">", S.Zero)  # SymPy has no rank of sums
    sides = to_public(model, relation.left), to_public(model, relation.right)
    return Rel(*sides, "==" if relation.op == "=" else relation.op, evaluate=False)
