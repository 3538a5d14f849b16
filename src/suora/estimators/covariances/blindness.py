"""What rests on one row, cluster or time leaves no residual, so errors that are made of residuals cannot see it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from suora.core.products import cross, keyed_products
from suora.core.types import Index, Mask, Matrix
from suora.estimators.covariances.shares import may_be_whole, shares_of
from suora.messages import Message, warning
from suora.model.model import Model
from suora.model.passes import Passes
from suora.model.rows import FULL_LEVERAGE, Rows
from suora.wording import listing, quoted


def withheld(model: Model, hidden: Matrix | None, unit: str) -> Model:
    """With no error for what lies along the `hidden` directions. `unit` is what they rest on."""
    if hidden is None or not hidden.any():
        return model
    estimate = replace(model.estimate, covariance=replace(model.estimate.covariance, hidden=hidden))
    is_blind = estimate.covariance.is_blind(estimate.coefficients.directions) & (estimate.df_resid > 0)
    where = " in some groups" * (hidden.ndim == 3)
    said = on_blind(estimate.terms, is_blind.reshape(len(is_blind), -1).any(axis=1), unit + where)
    return replace(model, estimate=estimate, notes=(*model.notes, *said))


def on_blind(terms: Sequence[str], is_blind: Mask, unit: str) -> list[Message]:
    blind = [quoted(terms[j]) for j in np.flatnonzero(is_blind).tolist()]
    rests = f"{listing(blind, 4)} {'rests' if len(blind) == 1 else 'each rest'} on {unit}"
    reason = f"{rests}, so no error can be estimated. That takes more on each side of a comparison."
    return [warning(reason)] if blind else []


def spanned(projection: Matrix | float) -> Matrix | None:
    """An orthonormal basis, from a sum of projections."""
    if not np.any(projection):
        return None
    values, vectors = np.linalg.eigh(np.transpose(projection))
    basis = (vectors.swapaxes(-1, -2) * (values > 1e-6)[..., None]).T
    return np.asarray(basis[:, values > 1e-6] if values.ndim == 1 else basis)


def products_by(vectors: Matrix, codes: Index, count: int) -> Matrix:
    """Their cross-products over the rows of each code."""
    every = tuple(range(len(vectors)))
    return keyed_products(vectors, every, every, codes, (count,), weighted=True)


def products(rows: Rows, vectors: Matrix) -> Matrix:
    """Their cross-products, for each group if there are groups."""
    group = rows.columns.group
    return cross(vectors) if group is None else products_by(vectors, group.codes, len(group.labels))


def lone_rows(rows: Rows) -> Matrix | float:
    """The projection onto the directions that single rows have to themselves. Only a row with no residual can."""
    suspects = np.flatnonzero(np.abs(rows.residual) <= 1e-9 * np.abs(rows.trend).max(initial=0))
    if not len(suspects):
        return 0.0
    few = Rows(rows.estimate, rows.used.take(suspects))
    is_alone = few.leverage > FULL_LEVERAGE
    return products(few, few.basis() * is_alone) if is_alone.any() else 0.0


def hidden_in_rows(passes: Passes) -> Matrix | None:
    return spanned(passes.scan(lone_rows, verify=False))


def hidden_in_clusters(passes: Passes, cluster_of: Callable[[Rows], Index], count: int) -> Matrix | None:
    leverages = passes.scan(lambda rows: np.bincount(cluster_of(rows), rows.leverage, count), verify=False)
    if not may_be_whole(passes, leverages.max()):
        return None
    return shares_of(passes, cluster_of, count).whole(len(passes.estimate.terms))
