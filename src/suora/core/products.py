"""Sums of products in double precision: the fast tier's arithmetic."""

from __future__ import annotations

from math import prod

import numpy as np

from suora.core.columns import Columns
from suora.core.types import Index, Matrix, Vector

FEW_ROWS = 1024
FEW_VECTORS = 9


def cross(z: Matrix) -> Matrix:
    """z z'. With few vectors BLAS spends its time packing them, and plain dot products win."""
    count, rows = z.shape
    if rows <= FEW_ROWS or count > FEW_VECTORS:
        product: Matrix = z.dot(z.T)
        return product
    product = np.empty((count, count))
    for j in range(count):
        product[j, j:] = product[j:, j] = np.vecdot(z[j:], z[j])
    return product


def cached_rows(vectors: int) -> int:
    """How many rows of so many vectors stay in a core's cache while they are multiplied."""
    return max(4096 if vectors > 64 else 8192, 98_304 // vectors)


def dense_products(columns: Columns, shift: Vector, trend: Vector | None) -> Matrix:
    """Cross-products of vectors that have no factor; the response less `trend` times them all."""
    size, step = columns.size, cached_rows(len(shift))
    # An odd length keeps the vectors from sharing cache sets.
    buffer = np.empty((len(shift), min(size, step) + 8))
    buffer[0] = 1
    total = np.zeros((len(shift), len(shift)))
    for start in range(0, size, step):
        rows = slice(start, start + step)
        z = columns.shifted(shift, rows, buffer[:, : min(step, size - start)])
        if columns.weights is not None:
            np.sqrt(columns.weights[rows], out=z[0])
            z[1:] *= z[0]
        if trend is not None:
            z[-1] -= trend @ z[:-1]
        total += cross(z)
        if np.isnan(total[0].sum()):
            break
    return total


def keyed_products(
    z: Matrix, left: tuple[int, ...], right: tuple[int, ...], cell: Index, shape: tuple[int, ...], weighted: bool
) -> Matrix:
    """The sum, in each cell, of each left vector times each right one."""
    table = np.empty((len(left), len(right), prod(shape)))
    scratch = np.empty(z.shape[1])
    for a, i in enumerate(left):
        for b, j in enumerate(right):
            if left == right and b < a:
                table[a, b] = table[b, a]
            elif weighted or (i and j):
                table[a, b] = np.bincount(cell, np.multiply(z[i], z[j], out=scratch), table.shape[2])
            else:
                table[a, b] = np.bincount(cell, z[i + j] if i + j else None, table.shape[2])
    return table.reshape(len(left), len(right), *shape)
