"""Products, inverses, determinants and ranks: of batches of floats, or of one array of mpmath's or SymPy's numbers.

A singular matrix has an inverse of NaN in floats, and raises `ZeroDivisionError` otherwise.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from symlik.numeric.matrix.fixed_point import eliminated, from_fixed_point, to_fixed_point

# Past this growth of its entries, an inverse in floats is mostly rounding.
_SINGULAR = 1e13
_RANK_TOLERANCE = 1e-12
# A pivot that has lost this share of its bits is taken for 0. One that is truly so small shows with more digits.
_LOST_BITS = 0.8
_BLOCK = 1 << 16
# From so many rows and columns on, mpmath's own arithmetic is too slow.
_LARGE = 6


def transposed(matrix: Any) -> Any:
    return matrix.swapaxes(-1, -2)


def multiply(left: Any, right: Any) -> Any:
    """A long batch times one matrix is a single large product, which is far quicker than many small ones."""
    if left.dtype == object:
        if (mp := _context(left)) is None or left.shape[1] == 1:
            return left @ right
        if (
            min(*left.shape, right.shape[1]) >= _LARGE
            and (first := to_fixed_point(left))
            and (second := to_fixed_point(right))
        ):
            return from_fixed_point(first.whole @ second.whole, first.exponent + second.exponent, mp)
        columns = right.T.tolist()
        return np.array([[mp.fdot(row, column) for column in columns] for row in left.tolist()], dtype=object)
    if left.shape[-1] == 1:
        return left * right
    if _is_single(right) and left.ndim >= right.ndim and not _is_single(left):
        return (left.reshape(-1, left.shape[-1]) @ right.reshape(right.shape[-2:])).reshape(
            *left.shape[:-1], right.shape[-1]
        )
    if _is_single(left) and right.ndim >= left.ndim and not _is_single(right) and right.shape[-1] == 1:
        return transposed(multiply(transposed(right), transposed(left)))
    return left @ right


def weighted_product(left: Any, weights: Any, right: Any) -> Any:
    """L'WR for long matrices of floats and a diagonal W, in blocks of rows that stay in the cache.

    If L is R and the weights have one sign, the product is symmetric, and BLAS does half the work.
    """
    way = 1 if weights.min() >= 0 else -1 if weights.max() <= 0 else 0
    symmetric = way and left.__array_interface__ == right.__array_interface__
    weights, length = np.sqrt(way * weights) if symmetric else weights, max(64, _BLOCK // left.shape[1])
    total = np.zeros((left.shape[1], right.shape[1]))
    for start in range(0, len(weights), length):
        scaled = left[start : start + length] * weights[start : start + length, None]
        total += scaled.T @ (scaled if symmetric else right[start : start + length])
    return way * total if symmetric else total


def inverse(matrix: Any) -> Any:
    if matrix.dtype == object:
        reduced = _eliminate(matrix, invert=True)
        if reduced.inverse is None:
            raise ZeroDivisionError("the matrix is singular")
        return reduced.inverse
    matrix = _finite(matrix)
    regular = (np.linalg.slogdet(matrix)[0] != 0)[..., None, None]
    found = np.linalg.inv(np.where(regular, matrix, np.eye(matrix.shape[-1])))
    growth = np.abs(matrix * transposed(found)).max(axis=(-1, -2), keepdims=True, initial=0.0)
    return np.where(regular & (growth < _SINGULAR), found, np.nan)


def determinant(matrix: Any) -> Any:
    if matrix.dtype != object:
        return np.linalg.det(matrix)
    reduced = _eliminate(matrix)
    return reduced.sign * math.prod(reduced.pivots) if len(reduced.pivots) == len(matrix) else 0 * matrix[0, 0]


def rank(matrix: Any) -> Any:
    if matrix.dtype == object:
        return len(_eliminate(matrix).pivots)
    tall = matrix if matrix.shape[-2] >= matrix.shape[-1] else transposed(matrix)
    if tall.shape[-2] > 64 and is_positive_definite(transposed(tall) @ tall, 1e-9):
        return np.full(matrix.shape[:-2], float(tall.shape[-1]))
    # The rank must not depend on the units of a column.
    lengths = np.linalg.norm(tall := _finite(tall), axis=-2, keepdims=True)
    sizes = np.linalg.svd(tall / np.where(lengths > 0, lengths, 1.0), compute_uv=False)
    found = (sizes > _RANK_TOLERANCE * sizes[..., :1]).sum(axis=-1)
    return np.where(np.isfinite(matrix).all(axis=(-1, -2)), found, np.nan)


def is_positive_definite(matrix: Any, least: float = 1e-15) -> bool:
    """In floats: whether, scaled to a unit diagonal, every member of the batch has its eigenvalues above `least`."""
    roots = np.sqrt(np.diagonal(matrix, axis1=-2, axis2=-1))
    return bool(np.all(least_eigenvalue(matrix / roots[..., None] / roots[..., None, :]) > least))


def least_eigenvalue(matrix: Any) -> Any:
    """Of the symmetric part, in floats or in mpmath."""
    symmetric = (matrix + transposed(matrix)) / 2
    if matrix.dtype != object:
        return np.where(np.isfinite(matrix).all(axis=(-1, -2)), np.linalg.eigvalsh(_finite(symmetric))[..., 0], np.nan)
    mp = _context(matrix)
    if not all(mp.isfinite(entry) and not entry.imag for entry in symmetric.flat):
        raise ValueError("the matrix is not real")
    if len(matrix) >= _LARGE and np.isfinite(floats := symmetric.astype(float)).all():
        # Rayleigh's quotient at a float's eigenvector has twice its digits.
        sizes, axes = np.linalg.eigh(floats)
        axis = np.array([[mp.mpf(entry)] for entry in axes[:, 0]], dtype=object)
        least = multiply(axis.T, multiply(symmetric, axis))[0, 0] / multiply(axis.T, axis)[0, 0]
        return least if abs(least) > 1e-26 * np.abs(sizes).max() else mp.zero
    return min(mp.eigsy(mp.matrix(symmetric.tolist()), eigvals_only=True))


def square_root(matrix: Any) -> Any:
    """From the eigenvectors, in floats or in mpmath. Only a positive definite matrix has one."""
    if matrix.dtype != object:
        sizes, axes = np.linalg.eigh(_finite(matrix))
        is_symmetric = np.isclose(matrix, transposed(matrix)).all(axis=-1)
        return axes * np.sqrt(np.where(is_symmetric & (sizes > 0), sizes, np.nan))[..., None, :] @ transposed(axes)
    mp = _context(matrix)
    if np.abs(matrix - matrix.T).max() > np.abs(matrix).max() * mp.sqrt(mp.eps) or least_eigenvalue(matrix) <= 0:
        raise ValueError("the matrix is not positive definite")
    sizes, axes = mp.eigsy(mp.matrix(((matrix + matrix.T) / 2).tolist()))
    return np.array((axes * mp.diag([*map(mp.sqrt, sizes)]) * axes.T).tolist(), dtype=object)


class _Reduced(NamedTuple):
    pivots: list[Any]
    sign: int
    inverse: Any


def _eliminate(matrix: Any, invert: bool = False) -> _Reduced:
    """Gaussian elimination with complete pivoting, carried on to Gauss-Jordan for the inverse."""
    rows, cols = matrix.shape
    mp, zero = _context(matrix), 0 * matrix[0, 0]
    if mp and not all(map(mp.isfinite, matrix.flat)):
        raise ValueError("the matrix is not finite")
    if mp and min(rows, cols) >= _LARGE and (whole := to_fixed_point(matrix)):
        return _Reduced(*eliminated(whole, mp, _LOST_BITS * mp.prec, invert))
    work = np.hstack([matrix, np.eye(rows, dtype=int) + zero]) if invert else matrix.copy()
    order, pivots, sign = list(range(cols)), list[Any](), 1
    for step in range(min(rows, cols)):
        sizes = np.abs(work[step:, step:cols])
        row, col = (step + int(offset) for offset in np.unravel_index(sizes.argmax(), sizes.shape))
        pivot = work[row, col]
        if pivot == 0 or (mp and pivots and mp.mag(pivot) < mp.mag(pivots[0]) - _LOST_BITS * mp.prec):
            return _Reduced(pivots, sign, None)
        if row != step:
            work[[step, row]] = work[[row, step]]
        if col != step:
            work[:, [step, col]], order[step], order[col] = work[:, [col, step]], order[col], order[step]
        sign *= -1 if (row != step) != (col != step) else 1
        pivots.append(pivot)
        work[step, step + 1 :] /= pivot
        for other in range(0 if invert else step + 1, rows):
            if other != step and work[other, step] != 0:
                work[other, step + 1 :] -= work[step, step + 1 :] * work[other, step]
    return _Reduced(pivots, sign, work[np.argsort(order), cols:] if invert else None)


def _context(matrix: Any) -> Any:
    """That of mpmath's numbers, and None for exact ones."""
    return getattr(matrix[0, 0], "context", None)


def _is_single(matrices: Any) -> bool:
    return bool(math.prod(matrices.shape[:-2]) == 1)


def _finite(matrices: Any) -> Any:
    """LAPACK stops at a NaN, so such a member of a batch becomes the zero matrix."""
    return np.where(np.isfinite(matrices).all(axis=(-1, -2), keepdims=True), matrices, 0.0)
