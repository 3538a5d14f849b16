"""An estimate as bare numbers, for a page that predicts without Python."""

from typing import NamedTuple

import numpy as np

from suora.core.types import Matrix, Vector
from suora.model.covariance import Classical
from suora.model.estimate import Estimate


class Bare(NamedTuple):
    """Each matrix has a row for each working column."""

    shifts: Vector
    """Of each column, and last of the response."""
    is_shifted_whole: bool
    """Whether a column is shifted in all rows, or only in those of its level."""
    coef: Vector
    root: Matrix
    inverse: Matrix
    hidden: Matrix | None
    relations: Matrix
    """Of the aliased columns, each with unit length in `sizes`."""
    sizes: Vector


def bare(estimate: Estimate) -> Bare:
    decomposition, covariance = estimate.decomposition, estimate.covariance
    inverse, sizes = decomposition.inverse, decomposition.sizes
    return Bare(
        decomposition.shift[decomposition.coding.vector],
        decomposition.written is not None,
        estimate.solved.working,
        inverse * covariance.root if isinstance(covariance, Classical) else inverse @ covariance.root,
        inverse,
        None if covariance.hidden is None else inverse @ covariance.hidden,
        decomposition.relations / (sizes @ np.abs(decomposition.relations)),
        sizes,
    )
