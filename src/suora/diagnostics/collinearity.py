"""Variance inflation factors, generalised to terms of several columns (Fox and Monette 1992)."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.lapack import dtrtri

from suora.core.types import Matrix, Vector
from suora.data.tables import Cells
from suora.diagnostics.check import Check
from suora.errors import ModelError
from suora.model.estimate import Estimate
from suora.wording import figure, listing

LARGE_VIF = 10


def vif_table(estimate: Estimate) -> Cells:
    if not estimate.is_centred:
        raise ModelError("Variance inflation is measured about the means, so vif() needs a model with an intercept.")
    names = estimate.design.schema.term_names
    return {"term": list(names), "vif": inflation(estimate, range(len(names)))}


def inflation(estimate: Estimate, terms: Sequence[int]) -> Vector:
    """Of each of these terms, by the others among them. A term with an aliased column has no bound to it."""
    schema = estimate.design.schema
    chosen = np.isin(schema.term, terms) & ~estimate.aliased
    centred = estimate.condensed[int(estimate.intercept) :, :-1][:, chosen]
    is_triangle = len(centred) == chosen.sum()
    root = dtrtri(centred if is_triangle else np.linalg.qr(centred, mode="r"))[0]
    inflations = []
    for term in terms:
        own = schema.term[chosen] == term
        # The others inflate a term as much as it inflates them, so the fewer columns will do.
        own = own if 2 * own.sum() <= len(own) else ~own
        is_aliased = estimate.aliased[schema.term == term].any()
        inflations.append(np.inf if is_aliased else np.exp(_log_volume(centred[:, own]) + _log_volume(root[own].T)))
    return np.array(inflations)


def _log_volume(columns: Matrix) -> float:
    """log det(columns' columns)."""
    return 2 * float(np.log(np.abs(np.diagonal(np.linalg.qr(columns, mode="r")))).sum())


def _main_terms(estimate: Estimate) -> list[int]:
    """Powers and interactions are bound to correlate with their own variables, so each variable counts once."""
    schema = estimate.design.schema
    firsts = {term[0].variables: k for k, term in reversed(list(enumerate(schema.terms))) if len(term) == 1}
    # A term that absorbed effects have taken whole tracks nothing.
    taken = [j for j, causes in estimate.aliases().items() if not causes and estimate.absorption]
    is_taken = np.isin(np.arange(len(schema.term)), taken)
    return sorted(k for k in firsts.values() if ((schema.term == k) & ~is_taken).any())


def collinearity(estimate: Estimate) -> Check:
    schema, terms = estimate.design.schema, _main_terms(estimate)
    if len(terms) < 2 or not estimate.is_centred:
        reason = "There is only one predictor." if len(terms) < 2 else "It is measured in models with an intercept."
        return Check("collinearity", "not applicable", reason)
    # The intercept is term -1, which bincount would refuse.
    column_counts = np.bincount(schema.term + 1)[np.array(terms) + 1]
    vifs = inflation(estimate, terms) ** (1 / column_counts)
    if vifs.max() < LARGE_VIF:
        message = f"No sign that the predictors track one another: the largest VIF is {vifs.max():.1f}."
        return Check("collinearity", "ok", message)
    tracked = [k for k, vif in zip(terms, vifs, strict=True) if vif >= LARGE_VIF]
    size = "exactly" if np.isinf(vifs.max()) else f"closely (VIF up to {figure(vifs.max(), 2)})"
    seen = f"Other predictors track {listing([schema.term_names[k] for k in tracked], 5)} {size}"
    p_values = estimate.coefficients.t_test()[1]
    if (p_values[np.isin(schema.term, tracked)] < 0.05).all():
        message = f"{seen}. Each effect is still clear, but only with the others held fixed."
        return Check("collinearity", "doubtful", message)
    message = f"{seen}, so the separate effects are uncertain. Predictions do not suffer."
    advice = "Keep the variables that the question needs, and test them together, or combine them into one."
    return Check("collinearity", "problem", message, advice)
