"""A regression's score X'r or information X'WX for `function()`, by BLAS and a compiled weight.

The weight's form, and not a running bound, shows that no digits are lost. It is built of products, powers, positive
sums and exponentials of linear predictors, so it is right for covariates that differ in their last digits. A residual
is a difference of two such terms, and what it loses is bounded by their norms.
"""

from __future__ import annotations

import math
import operator
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import accumulate
from typing import Any

import numpy as np
from sympy import Add, Basic, Expr, Mul, S, exp

from symlik.numeric.array_evaluator import are_all_inside
from symlik.numeric.cross_products import weight_and_covariates
from symlik.numeric.error_bounds import ACCURACY, BACKWARD_ULPS, EPSILON
from symlik.numeric.matrix.linear_algebra import weighted_product
from symlik.numeric.tails import without_cancellation
from symlik.proof.declaration import Declaration
from symlik.proof.domain import REALS
from symlik.proof.matrices import Stacked, Tr, Transposed, is_matrix
from symlik.proof.nodes import Total, expand_names, symbols_in

# OpenBLAS starts no threads for so many rows, and their sum loses fewer than `BACKWARD_ULPS`.
_BLOCK = 10_000
# The entries of a design that are taken at a time.
_CACHED = 1 << 19
# Of a predictor, in the root mean square over the rows.
_SURE = ACCURACY / 100
_FLOAT = np.dtype(float)
_ONE, _ROWS = "the constant", "the rows"
Values = dict[Any, Any]
"""By name, and a predictor by its number: SymPy's hashing would take as long as the arithmetic."""


class _NotARegressionSum(Exception):
    pass


def _as_floats(given: Any, any_order: bool) -> Any:
    """None unless it holds plain numbers."""
    if type(given) is np.float64 or (type(given) is np.ndarray and given.dtype is _FLOAT and given.strides == (8,)):
        return given
    array = np.asarray(given)
    is_plain = array.dtype.kind in "biuf" and not hasattr(given, "filled")
    return array.astype(float, "K" if any_order else "C", copy=False)[()] if is_plain else None


def regression_sums(model: Declaration, formula: Basic) -> RegressionSums | None:
    """None unless each entry adds up one weight times covariates."""
    if model.covariates and model.n.is_Symbol and not (model.previous or model.samples):
        with suppress(_NotARegressionSum):
            return RegressionSums(model, formula)
    return None


class RegressionSums:
    def __init__(self, model: Declaration, formula: Basic) -> None:
        self.model, self.formula, self._predictors, self._uses = model, formula, list[Expr](), Counter[int]()
        self._in_weight: set[str] = set()
        """The symbols that stand outside its exponentials."""
        sums = [self._parts(expand_names(entry)) for entry in (formula if formula.is_Matrix else [formula])]
        pairs = [[_ONE if column == 1 else column.name for column in pair] for _, *pair in sums]
        terms = sorted(Add.make_args(sums[0][0]), key=lambda term: term.has(exp))
        self._terms = [self._compiled(-term if place else term) for place, term in enumerate(terms)]
        self._ulps = 2 * sum(term.count(exp) + len(term.atoms(Add, Mul)) + 1 for term in terms)
        if not all(map(model.varies, self._predictors)):
            raise _NotARegressionSum
        self._lines = [[*map(self._monomial, Add.make_args(predictor))] for predictor in self._predictors]
        self._columns = list(dict.fromkeys(name for pair in pairs for name in pair))
        self._is_gram = any(second != _ONE for _, second in pairs)
        self._places = np.array([[*map(self._columns.index, pair)] for pair in pairs]).T
        self._shape = () if not formula.is_Matrix else formula.shape if formula.cols > 1 else (formula.rows,)
        self._sets = {
            s.name: (s in model.varying, is_matrix(s), None if domain == REALS else domain)
            for s, domain in model.domains.items()
            if not (domain.symbols or domain.constraint or s in (model.n, model.index, *model.dimensions))
        }
        used = symbols_in(formula) - {model.n}
        self._needed, shapes = {s.name for s in used}, {s.shape for s in model.domains if is_matrix(s)}
        self._design = pairs[0][0] if is_matrix(formula) and not formula.is_Matrix else None
        self._widths = {int(rows) for rows, _ in shapes if rows.is_Integer}
        self._unsearched = {self._design} if shapes else {name for line in self._lines for m in line for name in m[1:]}
        """Those in which a value that is not finite shows anyway, in the result or in a predictor's norm."""
        is_plain = len(shapes) == bool(self._design) and all(cols == 1 != rows for rows, cols in shapes)
        has_one_weight = len({weight for weight, *_ in sums}) == 1 and model.n not in symbols_in(sums[0][0])
        if not (terms[-1].has(exp) and is_plain and has_one_weight and len(terms) <= (1 if self._is_gram else 2)):
            raise _NotARegressionSum

    def __reduce__(self) -> tuple[Any, ...]:
        return RegressionSums, (self.model, self.formula)

    def _parts(self, entry: Expr) -> tuple[Expr, Expr, Expr]:
        """The weight and the two covariates, either of which may be 1."""
        number, rest = entry.as_coeff_Mul()
        match rest:
            case Mul(args=[Transposed(args=[Stacked(args=[row, _])]), Stacked(args=[weight, _])]):
                if row in self.model.covariates and is_matrix(row) and not is_matrix(weight):
                    return number * weight, row, S.One
            case Total(args=[Mul(args=[*factors, row, Transposed(args=[again])])]):
                if row == again and row in self.model.covariates and not any(map(is_matrix, factors)):
                    return number * Mul(*factors), row, row
            case Total(args=[body]) if not is_matrix(body):
                weight, first, second = weight_and_covariates(self.model, body)
                return number * weight, first, second
        raise _NotARegressionSum

    def _compiled(self, expr: Expr) -> Callable[[Values], Any]:
        """Only what keeps its relative accuracy. A part with an exponential is a new array, and is changed in place."""
        expr = without_cancellation(expr) if expr.is_Add else expr
        if expr.is_Rational:
            number = int(expr) if expr.is_Integer else float(expr)
            return lambda _: number
        if expr.is_Symbol:
            self._in_weight.add(expr.name)
            return operator.itemgetter(expr.name)
        if isinstance(expr, exp):
            if (line := expr.args[0]) not in self._predictors and -line not in self._predictors:
                self._predictors.append(line)
            place = self._predictors.index(line if (plain := line in self._predictors) else -line)
            self._uses[place] += 1
            return lambda v: np.exp(t := v[place] if plain else -v[place], out=t if self._uses[place] == 1 else None)
        parts, operation = expr.args, "pow"
        if expr.is_Mul or (expr.is_Add and all(isinstance(t, exp) or (t.is_Rational and t > 0) for t in parts)):
            parts = sorted(expr.as_two_terms(), key=lambda part: not part.has(exp))
            operation = "mul" if expr.is_Mul else "add"
        elif not (expr.is_Pow and expr.exp.is_Rational):
            raise _NotARegressionSum
        elif expr.exp < -1:  # NumPy has quick ways only for the powers -1, 1/2 and 2
            parts = expr.base**-expr.exp, S.NegativeOne
        first, second = map(self._compiled, parts)
        join = getattr(operator, f"i{operation}" if expr.has(exp) else operation)
        return lambda values: join(first(values), second(values))

    def _monomial(self, term: Expr) -> tuple[float, str, str]:
        """A predictor's term, as a number, a coefficient and a covariate."""
        number, rest = term.as_coeff_Mul()
        factors = [f for f in Mul.make_args(rest.body if isinstance(rest, Tr) else rest) if f != 1]
        letters = [f.body if isinstance(f, Transposed) else f for f in factors]
        sides = [[s for s in letters if self.model.varies(s) == varies] for varies in (False, True)]
        if not all(s.is_Symbol for s in letters) or max(map(len, sides)) > 1 or (rest.has(Tr) and not all(sides)):
            raise _NotARegressionSum
        coefficient, covariate = (side[0].name if side else _ONE for side in sides)
        return float(number), coefficient, covariate

    def __call__(self, named: Mapping[str, Any]) -> Any:
        """None where the values are unusual or wrong, or digits may be lost. The general way then says which."""
        with np.errstate(all="raise"), suppress(FloatingPointError, ValueError):
            if (values := self._read(named)) is not None:
                found = self._for_vectors(values) if self._design else self._for_scalars(values)
                return found if found is not None and math.isfinite(np.add.reduce(found, None)) else None
        return None

    def _read(self, named: Mapping[str, Any]) -> Values | None:
        """No contiguous array of floats is copied."""
        values, lengths, widths = dict[Any, Any]({_ONE: 1.0}), set[int](), self._widths.copy()
        if not self._needed <= named.keys() <= self._sets.keys():
            return None
        for name, given in named.items():
            varies, is_vector, domain = self._sets[name]
            if (array := _as_floats(given, is_vector)) is None or array.ndim != varies + is_vector:
                return None
            values[name] = array
            if (domain or name not in self._unsearched) and not are_all_inside(domain or REALS, array):
                return None
            if varies:
                lengths.add(len(array))
            if is_vector:
                widths.add(array.shape[-1])
        values[_ROWS] = max(lengths, default=0)
        return values if len(lengths) == 1 and len(widths) <= 1 and 0 not in lengths | widths else None

    def _blocks(self, values: Values, length: int) -> Iterator[tuple[int, int, Values]]:
        """Each one's first row, length and values in the weight. Its covariates are used twice while in the cache."""
        whole = {name: values[name] for name in self._in_weight}
        columns = [(name, value) for name, value in whole.items() if isinstance(value, np.ndarray)]
        for start in range(0, values[_ROWS], length):
            block = whole | {name: column[start : start + length] for name, column in columns}
            yield start, min(length, values[_ROWS] - start), block

    def _weights(self, terms: list[Any]) -> Any:
        return np.subtract(terms[0], terms[1], out=terms[1]) if len(terms) == 2 else terms[0]

    def _for_vectors(self, values: Values) -> Any:
        lines = [[(number * values[b], values[x]) for number, b, x in line] for line in self._lines]
        total: Any = 0.0
        for start, rows, block in self._blocks(values, max(_CACHED // values[self._design].shape[1], 1)):
            for place, line in enumerate(lines):
                first, *others = [
                    x[start : start + rows].dot(slope) if isinstance(x, np.ndarray) else slope for slope, x in line
                ]
                block[place] = sum(others, first)
            design = values[self._design][start : start + rows]
            weights = self._weights([term(block) for term in self._terms])
            total += weighted_product(design, weights, design) if self._is_gram else weights.dot(design)
        return total

    def _for_scalars(self, values: Values) -> Any:
        from scipy.linalg.blas import daxpy, ddot

        lines = [[(number * float(values[b]), x) for number, b, x in line] for line in self._lines]
        moving = [[(slope, x, values[x]) for slope, x in line if x != _ONE] for line in lines]
        intercepts = [sum([slope for slope, x in line if x == _ONE]) for line in lines]
        columns = [None if x == _ONE else values[x] for x in self._columns]
        unmeasured = {*([] if self._is_gram else self._columns)} - {_ONE, *(x for line in lines for _, x in line)}
        parts: dict[str, list[float]] = {x: [] for x in (*unmeasured, *(x for line in moving for _, x, _ in line))}
        of_terms, sums, weighted = [], [], []
        for start, rows, block in self._blocks(values, _BLOCK):
            for place, line in enumerate(moving):
                block[place] = predictor = np.full(rows, intercepts[place], float)
                for slope, x, column in line:
                    daxpy(column, predictor, rows, slope, start)
                    parts[x].append(ddot(column, column, rows, start, 1, start))
            for x in unmeasured:
                parts[x].append(ddot(values[x], values[x], rows, start, 1, start))
            terms = [term(block) for term in self._terms]
            if len(terms) == 2:
                of_terms.append([ddot(t, t) if isinstance(t, np.ndarray) else rows * t**2 for t in terms])
            weighted.append((weights := self._weights(terms), start, rows))
            if self._is_gram:
                design = np.array([np.ones(rows) if c is None else c[start : start + rows] for c in columns]).T
                sums.append(weighted_product(design, weights, design))
            else:
                sums.append([weights.sum() if c is None else ddot(c, weights, rows, start) for c in columns])
        total = np.add.reduce(sums)
        # A column that stands in several terms was measured as often, which only overstates its norm.
        norms = {x: sum(squares) ** 0.5 for x, squares in (*parts.items(), (_ONE, [values[_ROWS]]))}
        for slopes in lines:
            if not len(slopes) * EPSILON * sum([abs(slope) * norms[x] for slope, x in slopes]) < _SURE * norms[_ONE]:
                return None  # its terms may cancel, as they do with a time stamp
        if self._is_gram:
            return total[tuple(self._places)].reshape(self._shape)
        lost = self._ulps * EPSILON * sum([sum(squares) ** 0.5 for squares in zip(*of_terms, strict=True)])
        for x, found in zip(self._columns, total.tolist(), strict=True):
            if not (error := lost * norms[x]) <= ACCURACY * abs(found):
                # At its root a score is all rounding, and need only be right for the size of its terms.
                column = np.broadcast_to(values[x], values[_ROWS])
                sizes = accumulate(np.abs(own * column[start : start + rows]).sum() for own, start, rows in weighted)
                if not any(error <= BACKWARD_ULPS * EPSILON * size for size in sizes):
                    return None
        return total[self._places[0]].reshape(self._shape)
