"""An estimate as bare numbers, for a page that predicts without Python."""

from typing import Any

import numpy as np

from suora.core.distributions import t_critical
from suora.model.estimate import Estimate


def bare_curve(estimate: Estimate, level: float) -> dict[str, Any] | None:
    """None unless each term is one column of plain arithmetic, with an error."""
    design, decomposition = estimate.design, estimate.decomposition
    root = estimate.covariance.root_along(decomposition.inverse)
    nodes = (node for term in design.plan.vectors for operand in term for node in operand.walk())
    if (
        design.factors
        or not design.formula.is_plain
        or estimate.aliased.any()
        or any(node.is_logical or node.calls("spline", "hinge") for node in nodes)
        or not np.isfinite(root).all()
    ):
        return None
    return {
        "shift": decomposition.shift[decomposition.coding.vector].tolist(),
        "coef": estimate.solved.working.tolist(),
        "root": root.tolist(),
        "t": float(t_critical(level, estimate.covariance.df)),
    }
