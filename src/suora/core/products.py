"""Sums of products in double precision: the fast tier's arithmetic."""

from math import prod

import numpy as np

from suora.core.columns import Columns
from suora.core.parallel import has_small_kernels
from suora.core.types import Index, Matrix, Vector

PANEL = 1024
"""The rows that are multiplied at a time."""
FEW_VECTORS, FEW_DOTS = 30, 7
"""The most vectors that are multiplied in panels, and the most that go a pair at a time."""
FEW_CELLS = 4
"""The most cells that are summed through a mask for each."""


def cross(z: Matrix) -> Matrix:
    """z z'. Few vectors go in panels, since NumPy lets other threads run only in a call with over 500 results."""
    count, rows = z.shape
    if rows < 2 * PANEL or not 1 < count <= FEW_VECTORS:
        return np.asarray(z @ z.T)
    by_dots = count <= FEW_DOTS and not has_small_kernels()
    length = PANEL // 4 if by_dots and rows >= 32 * PANEL else PANEL
    panels, rest = _panels(z, length), z[:, rows - rows % length :]
    return np.asarray((_by_dots if by_dots else _by_products)(panels) + rest @ rest.T)


def _by_dots(panels: Matrix) -> Matrix:
    """BLAS would spend most of a product's time in packing so few vectors."""
    count = panels.shape[1]
    product = np.empty((count, count))
    for j in range(count):
        product[j, j:] = product[j:, j] = np.add.reduce(np.vecdot(panels[:, j:], panels[:, j : j + 1]))
    return product


def _by_products(panels: Matrix) -> Matrix:
    if not has_small_kernels():
        return np.asarray(np.add.reduce(panels @ panels.mT))
    # Those kernels are for general products, so this one must not be seen to be symmetric.
    product = np.empty((panels.shape[1], panels.shape[1]))
    product[1:] = np.add.reduce(panels[:, 1:] @ panels.mT)
    product[0, 0], product[0, 1:] = np.vecdot(panels[:, 0], panels[:, 0]).sum(), product[1:, 0]
    return product


def applied(matrix: Matrix, z: Matrix) -> Matrix:
    """matrix z, in products so small that BLAS skips packing them, if it can."""
    rows = z.shape[1]
    if rows < 2 * PANEL or len(z) > FEW_VECTORS or not has_small_kernels():
        return np.asarray(matrix @ z)
    product, whole = np.empty((len(matrix), rows)), rows - rows % PANEL
    np.matmul(matrix, _panels(z), out=_panels(product))
    product[:, whole:] = matrix @ z[:, whole:]
    return product


def _panels(z: Matrix, length: int = PANEL) -> Matrix:
    """A view of as many whole panels as there are."""
    return z[:, : z.shape[1] - z.shape[1] % length].reshape(len(z), z.shape[1] // length, length).swapaxes(0, 1)


def cached_rows(vectors: int) -> int:
    """How many rows of so many vectors stay near a core's cache while they are multiplied."""
    return PANEL * max(4 if vectors > 64 else 12, 384 // vectors)


def dense_products(columns: Columns, shift: Vector, trend: Vector | None) -> Matrix:
    """Cross-products of vectors that have no factor; the response less `trend` times them all."""
    size, step = columns.size, cached_rows(len(shift))
    if size <= step:
        return _piece(columns, columns.shifted(shift), slice(None), trend)
    # An odd length keeps the vectors from sharing cache sets.
    buffer = np.empty((len(shift), step + 8))
    buffer[0] = 1
    total = np.zeros((len(shift), len(shift)))
    for start in range(0, size, step):
        rows = slice(start, start + step)
        total += _piece(columns, columns.shifted(shift, rows, buffer[:, : min(step, size - start)]), rows, trend)
        if start == 0 and np.isnan(total[0]).any():
            break
    return total


def _piece(columns: Columns, z: Matrix, rows: slice, trend: Vector | None) -> Matrix:
    if columns.weights is not None:
        np.sqrt(columns.weights[rows], out=z[0])
        z[1:] *= z[0]
    if trend is not None:
        z[-1] -= trend @ z[:-1]
    return cross(z)


def keyed_products(
    z: Matrix, left: tuple[int, ...], right: tuple[int, ...], cell: Index, shape: tuple[int, ...], weighted: bool
) -> Matrix:
    """The sum, in each cell, of each left vector times each right one."""
    table = np.empty((len(left), len(right), prod(shape)))
    if table.shape[2] <= FEW_CELLS:
        # bincount stalls when it adds to the same few sums again and again.
        member = cell == np.arange(table.shape[2])[:, None]
        lefts = z[: len(left)] if left[-1] == len(left) - 1 else z[list(left)]
        for b, j in enumerate(right):
            table[:, b] = lefts @ (member * z[j]).T
        return table.reshape(len(left), len(right), *shape)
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
