"""Arithmetic that serves one fit and many groups alike."""

from typing import Any

import numpy as np

from suora.core.types import Matrix, Vector


def ratio(numerator: Any, denominator: Any) -> Any:
    """Division in which 0/0 is NaN without a fuss."""
    if isinstance(denominator, int | float) and denominator:
        return numerator / denominator
    return _quiet_divide(numerator, denominator)


_quiet_divide = np.errstate(all="ignore")(np.divide)


def multiplied(left: Matrix, right: Matrix) -> Matrix:
    """The product of two matrices, or that of each group's."""
    return np.asarray(left @ right if left.ndim == right.ndim == 2 else np.einsum("ij...,jk...->ik...", left, right))


def lengths(rows: Matrix) -> Vector:
    return np.asarray(np.sqrt(np.einsum("ij...,ij...->i...", rows, rows)))
