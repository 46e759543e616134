"""Compile formulas to a flat list of NumPy operations, which is faster to evaluate than the expression tree."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from sympy import Add, Expr, Function, Mul, Pow, S, Symbol, erfc, exp, log

from symlik.fitting.formulas import Softplus
from symlik.fitting.sample_evaluator import CachingEvaluator
from symlik.numeric.error_bounds import EPSILON
from symlik.numeric.special import float_function
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import Total


class CompiledFormulas:
    """Every distinct part that holds a parameter, after its own parts. Any other part is a leaf."""

    def __init__(self, model: Declaration, formulas: Sequence[Expr]) -> None:
        self.model = model
        self.nodes: list[Expr] = []
        self.parts: list[tuple[int, ...]] = []
        self.exact: list[bool] = []
        """What is rounded alike at every point cannot make one point look better than another."""
        self._slots: dict[Expr, int] = {}
        self.outputs = [self._slot(formula) for formula in formulas]
        leaves = [(slot, node) for slot, node in enumerate(self.nodes) if not self.parts[slot]]
        self.fixed = [(slot, node) for slot, node in leaves if not model.depends_on_parameters(node)]
        self.inputs = [(self._slots[p], place) for place, p in enumerate(model.params) if p in self._slots]
        self.walked = [(slot, node) for slot, node in leaves if node.args and model.depends_on_parameters(node)]
        """The nodes that are no plain function of their parts."""
        self.steps = [(k, _operation(self.nodes[k]), parts) for k, parts in enumerate(self.parts) if parts]

    def _slot(self, node: Expr) -> int:
        if node not in self._slots:
            moving = self.model.depends_on_parameters(node)
            plain = isinstance(node, Function | Add | Mul | Pow | Total) and not node.is_Piecewise
            parts = node.args if moving and plain else ()
            if moving and node.is_Piecewise:
                parts = tuple(part for case in node.args for part in case.args)
            # Numbers are multiplied before columns.
            slots = tuple(map(self._slot, sorted(parts, key=self.model.varies) if node.is_Mul else parts))
            negated = node.is_Mul and len(slots) == 2 and node.args[0] is S.NegativeOne and self.exact[slots[-1]]
            self._slots[node] = len(self.nodes)
            self.nodes.append(node)
            self.parts.append(slots)
            self.exact.append(bool(node.is_Symbol or not moving or negated or not isinstance(node, Expr)))
        return self._slots[node]


@once
def compile_formulas(model: Declaration, *formulas: Expr) -> CompiledFormulas:
    return CompiledFormulas(model, formulas)


class BlockEvaluator:
    """Evaluates the compiled formulas on one block of rows."""

    def __init__(self, tape: CompiledFormulas, arithmetic: CachingEvaluator) -> None:
        self.tape, self.arithmetic = tape, arithmetic
        point = arithmetic.at({})
        self._leaves: list[Any] = [None] * len(tape.nodes)
        for slot, node in tape.fixed:
            self._leaves[slot] = arithmetic.value(node, point)
        self._steps: list[tuple[int, Callable[..., Any], tuple[int, ...]]] = [
            (slot, operation or arithmetic.summed, parts) for slot, operation, parts in tape.steps
        ]

    def values(self, parameters: Sequence[Any]) -> list[Any]:
        """Of every node, given those of the model's parameters."""
        values = self._leaves.copy()
        for slot, place in self.tape.inputs:
            values[slot] = parameters[place]
        for slot, node in self.tape.walked:
            values[slot] = self.arithmetic.value(node, self.arithmetic.at(self._by_symbol(parameters)))
        for slot, operation, parts in self._steps:
            if len(parts) == 2:
                values[slot] = operation(values[parts[0]], values[parts[1]])
            elif len(parts) == 1:
                values[slot] = operation(values[parts[0]])
            else:
                values[slot] = operation(*map(values.__getitem__, parts))
        return values

    def _by_symbol(self, parameters: Sequence[Any]) -> dict[Symbol, Any]:
        return dict(zip(self.tape.model.params, parameters, strict=True))

    def careful_values(self, parameters: Sequence[Any]) -> list[Any]:
        arithmetic = CachingEvaluator(self.tape.model, self.arithmetic.sample, in_logs=True)
        point = arithmetic.at(self._by_symbol(parameters))
        return [arithmetic.value(node, point) for node in self.tape.nodes]

    def rounding(self, values: Sequence[Any]) -> Any:
        """A first-order bound on the error of the first formula.

        It tells a real rise of the likelihood from noise: near 0, 1 - exp(-t) is mostly noise.
        """
        tape, sizes = self.tape, list(map(abs, values))
        errors: list[Any] = [None] * len(values)
        for slot, node in enumerate(tape.nodes):
            if tape.exact[slot]:
                continue
            parts = tape.parts[slot]
            if type(node) is Total:
                errors[slot] = self.arithmetic.summed(0.0 if errors[parts[0]] is None else errors[parts[0]])
                continue
            if node.is_Piecewise:
                bounds = [0.0 if errors[part] is None else errors[part] for part in parts[::2]]
                errors[slot] = np.select([values[part] for part in parts[1::2]], bounds)
                continue
            error: Any = EPSILON * (
                sum(sizes[part] for part in parts) if node.is_Add and len(parts) > 2 else sizes[slot]
            )
            for position, part in enumerate(parts):
                if errors[part] is not None and node.is_Add:
                    error = error + errors[part]
                elif errors[part] is not None:
                    passed = errors[part] * _sensitivity(node, sizes[slot], [sizes[k] for k in parts], position)
                    # An infinite part was either cancelled by a zero, or has made the value itself infinite.
                    is_finite = (np.add.reduce(passed, None) if isinstance(passed, np.ndarray) else passed) < np.inf
                    error = error + (passed if is_finite else np.where(passed < np.inf, passed, 0.0))
            errors[slot] = error
        return 0.0 if errors[tape.outputs[0]] is None else errors[tape.outputs[0]]


def _operation(node: Expr) -> Callable[..., Any] | None:
    """None for a sum over the rows, which is the evaluator's to do."""
    if node.is_Add or node.is_Mul:
        join = operator.add if node.is_Add else operator.mul
        return join if len(node.args) == 2 else lambda *parts: reduce(join, parts)
    if node.is_Pow:
        return partial(_small_power, int(node.exp)) if node.exp.is_Integer and 0 < abs(node.exp) <= 4 else operator.pow
    if node.is_Piecewise:
        return lambda *parts: np.select(parts[1::2], parts[::2])
    return None if type(node) is Total else float_function(node)


def _small_power(power: int, base: Any, _: Any) -> Any:
    """NumPy's general power is many times slower."""
    product = base if power in (1, -1) else reduce(operator.mul, [base] * abs(power))
    return product if power > 0 else 1 / product


def _sensitivity(node: Expr, size: Any, parts: Sequence[Any], position: int) -> Any:
    """The size of a node's derivative by one of its parts. Of a special function, it is taken to be about 1."""
    if node.is_Mul:
        return reduce(operator.mul, [*parts[:position], *parts[position + 1 :]])
    if node.is_Pow:
        return size * (abs(np.log(parts[0])) if position else parts[1] / parts[0])
    if type(node) is Softplus:
        return np.minimum(size, 1.0)
    if type(node) is erfc:
        return size * (2 * parts[0] + 1)
    return size if type(node) is exp else 1 / parts[0] if type(node) is log else 1.0
