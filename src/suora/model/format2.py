"""Format 2 of saved models. Each key is spelt out both ways, so that renaming a field cannot change the file."""

from __future__ import annotations

from typing import Any

import numpy as np

from suora.core.arithmetic import ratio
from suora.core.types import Matrix
from suora.formula.design import Design
from suora.formula.plan import Plan
from suora.formula.spec import Spec
from suora.formula.syntax import Formula, Node
from suora.messages import Message, Option
from suora.model.covariance import Classical, Covariance
from suora.model.decomposition import Coefficients, Decomposition
from suora.model.estimate import Estimate, Method
from suora.model.extent import Extent
from suora.model.few_clusters import FewClusters, Shares
from suora.model.model import Model, Remembered
from suora.model.ranks import Ranks

_Json = dict[str, Any]
USUAL_LEVELS = (0.9, 0.95, 0.99)
"""Those at which an interval that needs the rows is kept."""


def written(model: Model) -> _Json:
    estimate = model.estimate
    solved = estimate.solved
    return {
        "written": model.design.formula.code,
        "design": _write_design(model.design),
        "decomposition": _write_decomposition(estimate.decomposition),
        "coefficients": {"own": solved.own, "working": solved.working, "in_basis": solved.in_basis},
        "n": estimate.n,
        "sse": estimate.sse,
        "covariance": _write_covariance(estimate.covariance),
        "method": estimate.method and _write_method(estimate.method),
        "missing": model.missing,
        "notes": [{"kind": note.kind, "parts": note.parts} for note in model.notes],
        "extent": _write_extent(model.extent),
    }


def read(content: _Json) -> Model:
    design, n, sse = _read_design(content["design"]), content["n"], _optional(content["sse"])
    decomposition = _read_decomposition(content["decomposition"], design)
    solved = Coefficients(*(_array(content["coefficients"][key]) for key in ("own", "working", "in_basis")))
    saved, df = content["covariance"], n - decomposition.rank
    covariance = _read_covariance(saved) if saved else Classical(ratio(sse, df) ** 0.5, df)
    method = content["method"] and _read_method(content["method"])
    estimate = Estimate(design, decomposition, solved, covariance, n, sse, method)
    notes = tuple(map(_read_message, content["notes"]))
    return Model(estimate, Remembered(_read_extent(content["extent"])), content["missing"], notes)


def _write_design(design: Design) -> _Json:
    formula = design.formula
    return {
        "response": _write_node(formula.response),
        "terms": [[_write_node(node) for node in term] for term in formula.terms],
        "intercept": formula.intercept,
        "expansions": [[_write_node(node) for node in (call, *members)] for call, members in formula.expansions],
        "weights": design.weights and _write_node(design.weights),
        "has_given_weights": design.has_given_weights,
        "kinds": {name: design.kinds[name] for name in Spec(formula, design.weights).required},
        "learnt": design.learnt,
        "levels": design.levels or (),
        "units": dict(design.units),
    }


def _read_design(saved: _Json) -> Design:
    terms = tuple(tuple(map(_read_node, term)) for term in saved["terms"])
    expansions = tuple((_read_node(call), tuple(map(_read_node, members))) for call, *members in saved["expansions"])
    formula = Formula(_read_node(saved["response"]), terms, saved["intercept"], expansions)
    return Design(
        Plan(Spec(formula, saved["weights"] and _read_node(saved["weights"])), saved["kinds"]),
        has_given_weights=saved["has_given_weights"],
        learnt={code: tuple(map(float, constants)) for code, constants in saved["learnt"].items()},
        levels=tuple(map(tuple, saved["levels"])),
        units=saved["units"],
    )


def _write_node(node: Node) -> list[Any]:
    return [node.op, node.value, [_write_node(arg) for arg in node.args]]


def _read_node(tree: list[Any]) -> Node:
    return Node(tree[0], tree[1], tuple(map(_read_node, tree[2])))


def _write_decomposition(decomposition: Decomposition) -> _Json:
    return {
        "shift": decomposition.shift,
        "triangle": decomposition.triangle,
        "inverse": decomposition.inverse,
        "own_inverse": decomposition.own_inverse,
        "aliased": decomposition.aliased,
        "rank": decomposition.rank,
        "exact": decomposition.exact,
    }


def _read_decomposition(saved: _Json, design: Design) -> Decomposition:
    return Decomposition(
        design.schema.coding,
        shift=_array(saved["shift"]),
        triangle=_array(saved["triangle"]),
        inverse=_array(saved["inverse"]),
        own_inverse=_array(saved["own_inverse"]),
        aliased=np.array(saved["aliased"], bool),
        rank=saved["rank"],
        exact=saved["exact"],
    )


def _write_covariance(covariance: Covariance) -> _Json | None:
    if isinstance(covariance, Classical):
        return None
    return {
        "root": covariance.root,
        "df": covariance.df,
        "kind": covariance.kind,
        "label": covariance.label,
        "has_one_sigma": covariance.has_one_sigma,
        "hidden": covariance.hidden,
        "is_wishart": covariance.is_wishart,
        "clusters": _write_clusters(covariance) if isinstance(covariance, FewClusters) else None,
    }


def _write_clusters(covariance: FewClusters) -> _Json:
    shares = covariance.shares
    return {"vectors": shares.vectors, "values": shares.values, "cluster": shares.cluster, "others": covariance.others}


def _read_covariance(saved: _Json) -> Covariance:
    df = saved["df"] if isinstance(saved["df"], int) else float(saved["df"])
    plain = Covariance(_array(saved["root"]), df, saved["kind"], saved["label"], has_one_sigma=saved["has_one_sigma"])
    plain.hidden, plain.is_wishart = saved["hidden"] and _array(saved["hidden"]), saved["is_wishart"]
    if not (clusters := saved["clusters"]):
        return plain
    shares = Shares(_array(clusters["vectors"]), _array(clusters["values"]), np.array(clusters["cluster"], np.intp))
    return FewClusters(**vars(plain), shares=shares, others=clusters["others"])


def _write_method(method: Method) -> _Json:
    ranks = method.ranks
    return {
        "name": method.name,
        "label": method.label,
        "variation": method.variation,
        "scale": method.scale,
        "cutoff": method.cutoff,
        "ranks": ranks
        and {"bounds": [(level, ranks.bounds(level)) for level in USUAL_LEVELS], "z": [(0.0, ranks.z(0.0))]},
    }


def _read_method(saved: _Json) -> Method:
    ranks = saved["ranks"]
    return Method(
        saved["name"],
        saved["label"],
        variation=float(saved["variation"]),
        scale=_optional(saved["scale"]),
        cutoff=_optional(saved["cutoff"]),
        ranks=ranks and Ranks(None, None, dict(ranks["bounds"]), dict(ranks["z"])),
    )


def _write_extent(extent: Extent) -> _Json:
    return {
        "low": extent.low,
        "high": extent.high,
        "distance": extent.distance,
        "smearing": extent.smearing,
        "log_weights": extent.log_weights,
        "log_jacobian": extent.log_jacobian,
        "can_undo": extent.can_undo,
        "zones": extent.zones,
    }


def _read_extent(saved: _Json) -> Extent:
    return Extent(
        low=_array(saved["low"]),
        high=_array(saved["high"]),
        distance=float(saved["distance"]),
        smearing=float(saved["smearing"]),
        log_weights=float(saved["log_weights"]),
        log_jacobian=float(saved["log_jacobian"]),
        can_undo=saved["can_undo"],
        zones=saved["zones"],
    )


def _read_message(saved: _Json) -> Message:
    return Message(*(part if isinstance(part, str) else Option(*part) for part in saved["parts"]), kind=saved["kind"])


def _array(values: list[Any]) -> Matrix:
    """NaN and infinity come as text."""
    return np.array(values, float)


def _optional(value: float | str | None) -> float | None:
    return None if value is None else float(value)
