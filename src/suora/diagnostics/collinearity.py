"""Variance inflation inflations, generalised to terms of several columns (Fox and Monette 1992)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from suora.core.types import Matrix, Vector
from suora.data.tables import Cells
from suora.errors import ModelError
from suora.model.estimate import Estimate


def vif_table(estimate: Estimate) -> Cells:
    if not estimate.intercept:
        raise ModelError("Variance inflation is measured about the means, so vif() needs a model with an intercept.")
    names = estimate.design.schema.term_names
    return {"term": list(names), "vif": inflation(estimate, range(len(names)))}


def inflation(estimate: Estimate, terms: Sequence[int]) -> Vector:
    """Of each of these terms, by the others among them. A term with an aliased column has no bound to it."""
    schema = estimate.design.schema
    chosen = np.isin(schema.term, terms) & ~estimate.aliased
    centred = estimate.condensed[1:, :-1][:, chosen]
    root = np.linalg.inv(np.linalg.qr(centred, mode="r"))
    inflations = []
    for term in terms:
        own = schema.term[chosen] == term
        is_aliased = estimate.aliased[schema.term == term].any()
        inflations.append(np.inf if is_aliased else np.exp(_log_volume(centred[:, own]) + _log_volume(root[own].T)))
    return np.array(inflations)


def _log_volume(columns: Matrix) -> float:
    """log det(columns' columns)."""
    return 2 * float(np.log(np.abs(np.diagonal(np.linalg.qr(columns, mode="r")))).sum())
