"""HC0 to HC3: each row has a variance of its own."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from suora.core.arithmetic import ratio
from suora.core.moments import Moments, gram, summarise
from suora.core.types import Matrix
from suora.estimators.covariances.blindness import lone_rows, products, spanned, withheld
from suora.estimators.covariances.sandwich import is_sparse, with_meat
from suora.model.covariance import Covariance
from suora.model.model import Model
from suora.model.rows import FULL_LEVERAGE, Rows

POWERS = {"HC0": 0.0, "HC1": 0.0, "HC2": 0.5, "HC3": 1.0}
"""A residual is divided by this power of 1 - h."""


def heteroscedastic(model: Model, kind: str) -> Model:
    estimate = model.estimate
    total = model.passes().scan(partial(_squares, power=POWERS[kind]), verify=False)
    meat, inverse = total.meat, estimate.decomposition.inverse
    if isinstance(meat, Moments):
        meat = inverse.T @ gram(meat.tables, estimate.decomposition.coding)[:-1, :-1] @ inverse
    correction = ratio(estimate.n, estimate.df_resid) if kind == "HC1" else 1
    about = partial(
        Covariance,
        df=estimate.df_resid,
        kind=kind,
        label=f"{kind}, robust to unequal spread",
        withstands=frozenset({"constant_variance"}),
        has_one_sigma=False,
    )
    return withheld(with_meat(model, meat * correction, about), spanned(total.alone), "one row")


@dataclass
class _Squares:
    meat: Any
    """In the orthonormal basis; or, for many categories, the moments of the working columns."""
    alone: Matrix | float

    def __add__(self, other: _Squares) -> _Squares:
        return _Squares(self.meat + other.meat, self.alone + other.alone)


def _squares(rows: Rows, power: float) -> _Squares:
    basis = None if is_sparse(rows) else rows.basis()
    e = rows.weighted(rows.residual)
    if power:
        rest = 1 - (rows.leverage if basis is None else np.einsum("jm,jm->m", basis, basis) + rows.of_effects)
        e = np.where(rest < 1 - FULL_LEVERAGE, 0, e / rest**power)
    if basis is None:
        columns, parts = replace(rows.columns, weights=e), rows.matrix.coding.parts
        moments = summarise(columns, parts, rows.estimate.decomposition.shift, rows.matrix.z * rows.weighted(e))
        return _Squares(moments, lone_rows(rows))
    basis *= e
    return _Squares(products(rows, basis), lone_rows(rows))
