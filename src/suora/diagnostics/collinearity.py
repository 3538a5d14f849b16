"""Variance inflation factors, generalised to terms of several columns (Fox and Monette 1992)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from suora.core.solve import shift_columns
from suora.core.types import Matrix, Vector
from suora.data.tables import Cells
from suora.errors import ModelError
from suora.model.model import Model


def vif_table(model: Model) -> Cells:
    if not model.intercept:
        raise ModelError("Variance inflation is measured about the means, so vif() needs a model with an intercept.")
    names = model.design.layout.term_names
    return {"term": list(names), "vif": inflation(model, range(len(names)))}


def inflation(model: Model, terms: Sequence[int]) -> Vector:
    """Of each of these terms, by the others among them. A term with an aliased column has no bound to it."""
    solution, layout = model.solution, model.design.layout
    chosen = np.isin(layout.term, terms) & ~solution.aliased
    centred = shift_columns(solution.factor, -solution.shift, layout.coding)[1:-1, :-1][:, chosen]
    root = np.linalg.inv(np.linalg.qr(centred, mode="r"))
    factors = []
    for term in terms:
        own = layout.term[chosen] == term
        is_aliased = solution.aliased[layout.term == term].any()
        factors.append(np.inf if is_aliased else np.exp(_log_volume(centred[:, own]) + _log_volume(root[own].T)))
    return np.array(factors)


def _log_volume(columns: Matrix) -> float:
    """log det(columns' columns)."""
    return 2 * float(np.log(np.abs(np.diagonal(np.linalg.qr(columns, mode="r")))).sum())
