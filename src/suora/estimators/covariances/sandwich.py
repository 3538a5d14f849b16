"""In the orthonormal basis the bread is the identity, so a root of the meat is all that is needed."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from suora.core.types import Matrix
from suora.messages import Message
from suora.model.covariance import Covariance, Fault, root_of
from suora.model.model import Model
from suora.model.rows import Rows

DEPENDENCE: frozenset[Fault] = frozenset({"constant_variance", "independence"})
"""What clustered and HAC errors withstand."""


def with_meat(model: Model, meat: Matrix, about: Callable[[Matrix], Covariance], *notes: Message) -> Model:
    """`about` makes the covariance from its root."""
    root = root_of(meat) * np.where(model.estimate.df_resid > 0, 1, np.nan)
    return replace(model, estimate=replace(model.estimate, covariance=about(root)), notes=model.notes + notes)


def is_sparse(rows: Rows) -> bool:
    """Whether it is quicker, and safe, to sum in the working columns and go to the basis afterwards."""
    return bool(rows.design.factors) and rows.matrix.is_wide and rows.estimate.decomposition.square is not None
