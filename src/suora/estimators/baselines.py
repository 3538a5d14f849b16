"""Where aliasing forces a level of an interaction out, it is the baseline, so that the others are measured from it."""

from suora.model.estimate import Estimate


def baselines_to_omit(estimate: Estimate) -> frozenset[str]:
    design, schema = estimate.design, estimate.design.schema
    baselines = {node: levels[0] for node, levels in zip(design.factors, design.levels or (), strict=True)}

    def may_go(column: int) -> bool:
        is_anchor = (schema.coding.anchor == column).sum() > 1
        return not is_anchor and any(level == baselines[node] for node, level in schema.levels[column].items())

    omitted: list[int] = []
    for aliased, causes in estimate.aliases().items():
        if len(schema.terms[term := schema.term[aliased]]) > 1:
            omitted += [j for j in causes if schema.term[j] == term and j not in omitted and may_go(j)][:1]
    return frozenset(estimate.terms[j] for j in omitted)
