"""Averages over rows of the fitted mean and of its slopes, as combinations of the coefficients."""

from dataclasses import replace

import numpy as np

from suora.core.arithmetic import lengths, ratio
from suora.core.columns import Columns
from suora.core.matrix import DesignMatrix
from suora.core.types import Matrix, Vector
from suora.data.block import Block
from suora.data.column import as_numbers
from suora.model.combinations import Combinations
from suora.model.estimate import Estimate

RELATION_GAP = 1e-7
"""A row that misses an aliased column's relation by less than this share of its size keeps to it."""


def summed_means(estimate: Estimate, columns: Columns, shares: Matrix) -> Matrix:
    """For each row of `shares`: the sum of the rows' working columns in those shares, and last of the shares."""
    return np.column_stack([estimate.decomposition.matrix(columns).sums(shares).T, shares.sum(axis=1)])


@np.errstate(all="ignore")
def summed_slopes(
    estimate: Estimate, columns: Columns, shares: Matrix, block: Block, name: str, step: Vector
) -> Matrix:
    """As `summed_means`, of the derivatives by a variable, by central differences. Every factor stays as it is."""
    x, design = as_numbers(block.columns[name]).astype(float), estimate.design
    up, down = (design.new_vectors(replace(block, columns=block.columns | {name: own})) for own in (x + step, x - step))
    slopes = np.array([np.zeros(len(x)), *map(np.subtract, up, down, strict=True)], float) / ((x + step) - (x - step))
    sums = DesignMatrix(columns, design.schema.coding, slopes).sums(shares)
    return np.column_stack([sums.T, np.zeros(len(shares))])


def combined(estimate: Estimate, sums: Matrix) -> Combinations:
    """NaN where the fitted rows say nothing, as of an empty cell."""
    decomposition, rows = estimate.decomposition, sums[:, :-1]
    value = rows @ estimate.solved.working + sums[:, -1] * decomposition.shift[decomposition.coding.response]
    if estimate.aliased.any():
        relations, sizes = decomposition.relations, decomposition.sizes
        scale = np.outer(lengths(ratio(rows, sizes)), sizes @ np.abs(relations))
        is_unknown = np.asarray((np.abs(rows @ relations) > RELATION_GAP * scale).any(axis=1))
        value, rows = np.where(is_unknown, np.nan, value), np.where(is_unknown[:, None], np.nan, rows)
    return Combinations(value, rows @ decomposition.inverse, estimate.covariance)
