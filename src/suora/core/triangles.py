"""Cholesky's method in double precision, for cross-products that may be singular."""

import numpy as np

from suora.core.types import Mask, Matrix, Vector

DOUBT = 1e-12
"""Doubles cannot tell a pivot this small, relative to its column, from zero."""
ROWS_AT_ONCE = 64


def cholesky_skipping(gram: Matrix, floor: Vector) -> tuple[Matrix, Mask]:
    """The root, and the columns passed over for a pivot within the floor. Their rows are those of the identity."""
    root, skipped = np.zeros(gram.shape), np.zeros(len(gram), bool)
    for start in range(0, len(gram), ROWS_AT_ONCE):
        panel = slice(start, start + ROWS_AT_ONCE)
        rest = gram[panel, start:] - root[:start, panel].T @ root[:start, start:]
        for k, partial in enumerate(rest, start):
            row = partial[k - start :] - root[start:k, k] @ root[start:k, k:]
            skipped[k] = not row[0] > floor[k]
            if not skipped[k]:
                root[k, k:] = row / np.sqrt(row[0])
    root[skipped, skipped] = 1
    return root, skipped
