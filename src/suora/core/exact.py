"""Sums of products without rounding error: the exact tier's arithmetic."""

from math import prod

import numpy as np

from suora.core.columns import Columns
from suora.core.products import cross
from suora.core.twofold import Twofold, two_sum
from suora.core.types import Index, Matrix, Vector
from suora.errors import DataError

BITS, SLICES, EXACT_ROWS = 20, 4, 4096
"""Products of two 20-bit slices, summed over 2^12 rows, still fit the 53 bits of a double."""
LARGEST, SMALLEST = 1e130, 1e-130
NOISE = 1e-30
"""What the exact tier's own rounding leaves of a sum of squares that is truly zero."""


def shifted(columns: Columns, shift: Matrix) -> Twofold:
    """The ones and the shifted vectors, times the root of the weights."""
    z = Twofold(np.empty((len(shift), columns.size)), np.zeros((len(shift), columns.size)))
    z.high[0] = 1
    for j, vector in enumerate(columns.precise, 1):
        own = shift[j] if columns.group is None else shift[j].take(columns.group.codes)
        if isinstance(vector, np.ndarray) and vector.dtype.kind == "f":
            moved = two_sum(vector.astype(float, copy=False), -own)
        else:
            moved = Twofold.of(vector) - Twofold.of(np.asarray(own))
        z.high[j], z.low[j] = moved.high, moved.low
    if columns.weights is not None:
        # Rounding the root only changes a weight in its last digit, which no conditioning amplifies.
        z = z * Twofold.of(np.sqrt(columns.weights))
    _require_range(_largest(z.high))
    return z


def _largest(z: Matrix) -> Vector:
    largest: Vector = np.maximum(z.max(axis=1, initial=0), -z.min(axis=1, initial=0))
    return largest


def _require_range(size: Vector) -> None:
    if not np.all((size == 0) | ((size > SMALLEST) & (size < LARGEST))):
        raise DataError(
            f"A term or the response varies by more than {LARGEST:g} or by less than {SMALLEST:g}, "
            "so its square cannot be stored. Change its units."
        )


def dense_products(z: Twofold) -> Twofold:
    """z z', by cutting z into slices that BLAS multiplies exactly (Ozaki et al. 2012)."""
    count, size = z.high.shape
    total = Twofold.of(np.zeros((count, count)))
    for start in range(0, size, EXACT_ROWS):
        slices = _slices(z[:, start : start + EXACT_ROWS])
        pairs = cross(slices.reshape(SLICES * count, -1)).reshape(SLICES, count, SLICES, count)
        total += _sum_pairs(pairs.transpose(0, 2, 1, 3).reshape(-1, count, count))
    return total


def exact_product(left: Twofold, right: Twofold) -> Twofold:
    """left' right, for at most EXACT_ROWS rows. Pairs of slices too small to need it are not kept exact."""
    ours, theirs = (_slices(Twofold.of(matrix.high.T)) for matrix in (left, right))
    ours[-1] += left.low.T
    theirs[-1] += right.low.T
    small = sum(ours[k] @ theirs[SLICES - 1 - k :].sum(axis=0).T for k in range(SLICES))
    total = Twofold.of(np.asarray(small))
    for k in range(SLICES - 1):
        for piece in theirs[: SLICES - 1 - k]:
            total += Twofold.of(ours[k] @ piece.T)
    return total


def _sum_pairs(pairs: Matrix) -> Twofold:
    total = two_sum(pairs[::2], pairs[1::2])
    while len(total.high) > 1:
        total = total[::2] + total[1::2]
    return total[0]


def _slices(z: Twofold) -> Matrix:
    """Adding and taking away a large number rounds to its last bit. The last slice takes all that is left."""
    slices = np.empty((SLICES, *z.high.shape))
    exponent = np.frexp(_largest(z.high))[1][:, None]
    rest = slices[-1]
    rest[:] = z.high
    for k, piece in enumerate(slices[:-1], 1):
        large = np.ldexp(1.5, exponent + 52 - k * BITS)
        np.add(rest, large, out=piece)
        piece -= large
        rest -= piece
        if k == 2:
            rest += z.low
    return slices


def keyed_products(
    z: Twofold, left: tuple[int, ...], right: tuple[int, ...], cell: Index, shape: tuple[int, ...], weighted: bool
) -> Twofold:
    """The sum, in each cell, of each left vector times each right one."""
    table = Twofold.of(np.empty((len(left), len(right), prod(shape))))
    for a, i in enumerate(left):
        for b, j in enumerate(right):
            if left == right and b < a:
                total = table[b, a]
            else:
                total = _sum_by(cell, z[i] * z[j] if weighted or (i and j) else z[i + j], prod(shape))
            table.high[a, b], table.low[a, b] = total.high, total.low
    full = (len(left), len(right), *shape)
    return Twofold(table.high.reshape(full), table.low.reshape(full))


def _sum_by(cell: Index, values: Twofold, count: int) -> Twofold:
    """Twice take off the leading bits, which add exactly, and add what is left (Rump et al. 2008)."""
    total, rest, low = Twofold.of(np.zeros(count)), values.high, values.low
    for _ in range(2):
        large = np.ldexp(1.5, np.frexp(np.bincount(cell, np.abs(rest), count))[1] + 1)[cell]
        leading = (rest + large) - large
        total += Twofold.of(np.bincount(cell, leading, count))
        left = two_sum(rest - leading, low)
        rest, low = left.high, left.low
    return total + Twofold.of(np.bincount(cell, rest + low, count))
