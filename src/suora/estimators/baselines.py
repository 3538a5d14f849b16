"""Where aliasing forces a level of an interaction out, it is the baseline, so that the others are measured from it."""

import numpy as np

from suora.model.aliasing import SHARE, parts
from suora.model.estimate import Estimate


def baselines_to_omit(estimate: Estimate) -> frozenset[str]:
    """Each column that goes uses up one relation, so together they leave the span as it is."""
    design, schema = estimate.design, estimate.design.schema
    baselines = {(node, levels[0]) for node, levels in zip(design.factors, design.levels or (), strict=True)}
    crowded = {k for k in schema.term[estimate.aliased].tolist() if len(schema.terms[k]) > 1}
    counts = {j: len(baselines & held.items()) for j, held in enumerate(schema.levels) if schema.term[j] in crowded}
    candidates = [j for j, count in counts.items() if count and (schema.coding.anchor == j).sum() <= 1]
    if not candidates:
        return frozenset()
    relations, omitted = parts(estimate.decomposition), []
    for j in sorted(candidates, key=lambda j: -counts[j]):
        if np.abs(relations[j]).max() > SHARE:
            used = relations[:, np.abs(relations[j]).argmax()]
            relations = relations - np.outer(used, relations[j] / used[j])
            omitted.append(j)
    return frozenset() if estimate.aliased[omitted].all() else frozenset(estimate.terms[j] for j in omitted)
