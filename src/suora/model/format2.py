"""Format 2 of saved models. Each key is spelt out both ways, so that renaming a field cannot change the file."""

from collections.abc import Iterable
from typing import Any

import numpy as np
lazy import polars as pl

from suora.core.arithmetic import ratio
from suora.core.columns import Coding
from suora.core.types import Matrix
from suora.formula.design import Design
from suora.formula.plan import Plan
from suora.formula.spec import Spec
from suora.formula.syntax import Formula, Node, Term
from suora.messages import Message, Option
from suora.model.absorption import AbsorbedCount, AbsorbedFactor, Absorption
from suora.model.combinations import FTest
from suora.model.covariance import Classical, Covariance
from suora.model.decomposition import Coefficients, Decomposition
from suora.model.estimate import Estimate, Method
from suora.model.extent import Extent
from suora.model.few_clusters import FewClusters, Shares
from suora.model.model import Model, Remembered
from suora.model.ranks import Ranks
from suora.model.stages import AndersonRubin, Stages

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
        "absorbed": {"rank": estimate.absorbed.rank, "beyond_clusters": estimate.absorbed.beyond_clusters},
        "stages": estimate.stages and _write_stages(estimate.stages),
        "missing": model.missing,
        "notes": [{"kind": note.kind, "parts": note.parts} for note in model.notes],
        "extent": _write_extent(model.extent),
    }


def read(content: _Json) -> Model:
    design, n, sse = _read_design(content["design"]), content["n"], _optional(content["sse"])
    decomposition = _read_decomposition(content["decomposition"], design)
    solved = Coefficients(*(_array(content["coefficients"][key]) for key in ("own", "working", "in_basis")))
    absorbed = AbsorbedCount(content["absorbed"]["rank"], content["absorbed"]["beyond_clusters"])
    saved, df = content["covariance"], n - decomposition.rank - absorbed.rank
    covariance = _read_covariance(saved) if saved else Classical(ratio(sse, df) ** 0.5, df)
    method = content["method"] and _read_method(content["method"])
    stages = content["stages"] and _read_stages(content["stages"])
    estimate = Estimate(design, decomposition, solved, covariance, n, sse, method, absorbed=absorbed, stages=stages)
    notes = tuple(map(_read_message, content["notes"]))
    return Model(estimate, Remembered(_read_extent(content["extent"])), content["missing"], notes)


def _write_design(design: Design) -> _Json:
    formula = design.formula
    return {
        "response": _write_node(formula.response),
        "terms": _write_terms(formula.terms),
        "absorbed": _write_terms(formula.absorbed),
        "endogenous": formula.endogenous,
        "instruments": _write_terms(formula.instruments),
        "omitted": sorted(formula.omitted),
        "time": design.plan.spec.time,
        "panel": design.plan.spec.panel,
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
    terms, absorbed, instruments = (_read_terms(saved[key]) for key in ("terms", "absorbed", "instruments"))
    expansions = tuple((_read_node(call), tuple(map(_read_node, members))) for call, *members in saved["expansions"])
    formula = Formula(
        _read_node(saved["response"]),
        terms,
        saved["intercept"],
        expansions,
        absorbed,
        saved["endogenous"],
        instruments,
        frozenset(saved["omitted"]),
    )
    spec = Spec(formula, saved["weights"] and _read_node(saved["weights"]), time=saved["time"], panel=saved["panel"])
    return Design(
        Plan(spec, saved["kinds"]),
        has_given_weights=saved["has_given_weights"],
        learnt={code: tuple(map(float, constants)) for code, constants in saved["learnt"].items()},
        levels=tuple(map(tuple, saved["levels"])),
        units=saved["units"],
    )


def _write_terms(terms: Iterable[Term]) -> list[Any]:
    return [[_write_node(node) for node in term] for term in terms]


def _read_terms(saved: list[Any]) -> tuple[Term, ...]:
    return tuple(tuple(map(_read_node, term)) for term in saved)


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
        "absorption": decomposition.absorption and _write_absorption(decomposition.absorption),
    }


def _read_decomposition(saved: _Json, design: Design) -> Decomposition:
    own, is_plain = design.schema.coding, design.formula.is_plain
    return Decomposition(
        own if is_plain else Coding.plain(own.width, own.intercept),
        shift=_array(saved["shift"]),
        triangle=_array(saved["triangle"]),
        inverse=_array(saved["inverse"]),
        own_inverse=_array(saved["own_inverse"]),
        aliased=np.array(saved["aliased"], bool),
        rank=saved["rank"],
        exact=saved["exact"],
        written=None if is_plain else own,
        absorption=saved["absorption"] and _read_absorption(saved["absorption"]),
    )


def _write_absorption(absorption: Absorption) -> _Json:
    factors = [
        {
            "term": _write_terms([factor.term]),
            "levels": factor.names.to_list(),
            "effects": factor.effects,
            "weights": factor.weights,
            "component": factor.component,
        }
        for factor in absorption.factors
    ]
    return {
        "factors": factors,
        "means": absorption.means,
        "spreads": absorption.spreads,
        "variation": absorption.variation,
    }


def _read_absorption(saved: _Json) -> Absorption:
    factors = [
        AbsorbedFactor(
            _read_terms(own["term"])[0],
            pl.Series(own["levels"], dtype=pl.String),
            _array(own["effects"]),
            _array(own["weights"]),
            np.array(own["component"], np.intp),
        )
        for own in saved["factors"]
    ]
    return Absorption(factors, _array(saved["means"]), _array(saved["spreads"]), float(saved["variation"]))


def _write_stages(stages: Stages) -> _Json:
    first = [
        {
            "column": name,
            "sum_sq": test.sum_sq,
            "f": test.statistic,
            "df": test.df,
            "df_resid": test.df_resid,
            "p": test.p_value,
        }
        for name, test in stages.first.items()
    ]
    if not (weak := stages.weak):
        return {"first": first, "joint": stages.joint, "weak": None}
    rule = {"centre": weak.centre, "unit": weak.unit, "fitted": weak.fitted, "covariance": weak.covariance}
    return {"first": first, "joint": stages.joint, "weak": rule | {"scaling": weak.scaling, "df": weak.df}}


def _read_stages(saved: _Json) -> Stages:
    first = {own["column"]: _read_test(own) for own in saved["first"]}
    if not (weak := saved["weak"]):
        return Stages(first, float(saved["joint"]))
    fitted, covariance = _array(weak["fitted"]), _array(weak["covariance"])
    rule = AndersonRubin(weak["centre"], weak["unit"], fitted, covariance, weak["scaling"], weak["df"])
    return Stages(first, float(saved["joint"]), rule)


def _read_test(saved: _Json) -> FTest:
    sum_sq, f, p = (float(saved[key]) for key in ("sum_sq", "f", "p"))
    return FTest(sum_sq, f, saved["df"], _degrees(saved["df_resid"]), p)


def _degrees(value: float | str) -> float:
    return value if isinstance(value, int) else float(value)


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
        "cluster_counts": covariance.clusters,
        "is_wishart": covariance.is_wishart,
        "clusters": _write_clusters(covariance) if isinstance(covariance, FewClusters) else None,
    }


def _write_clusters(covariance: FewClusters) -> _Json:
    shares = covariance.shares
    return {"vectors": shares.vectors, "values": shares.values, "cluster": shares.cluster, "others": covariance.others}


def _read_covariance(saved: _Json) -> Covariance:
    df = _degrees(saved["df"])
    plain = Covariance(_array(saved["root"]), df, saved["kind"], saved["label"], has_one_sigma=saved["has_one_sigma"])
    plain.hidden, plain.is_wishart = saved["hidden"] and _array(saved["hidden"]), saved["is_wishart"]
    plain.clusters = tuple(saved["cluster_counts"])
    if not (clusters := saved["clusters"]):
        return plain
    shares = Shares(_array(clusters["vectors"]), _array(clusters["values"]), np.array(clusters["cluster"], np.intp))
    return FewClusters(**vars(plain), shares=shares, others=clusters["others"])


def _write_method(method: Method) -> _Json:
    ranks = method.ranks and _write_ranks(method.ranks)
    return {
        "name": method.name,
        "label": method.label,
        "variation": method.variation,
        "scale": method.scale,
        "cutoff": method.cutoff,
        "target": method.target,
        "ranks": ranks,
    }


def _write_ranks(ranks: Ranks) -> _Json:
    return {"bounds": [(level, ranks.bounds(level)) for level in USUAL_LEVELS], "z": [(0.0, ranks.z(0.0))]}


def _read_method(saved: _Json) -> Method:
    ranks = saved["ranks"]
    return Method(
        saved["name"],
        saved["label"],
        variation=float(saved["variation"]),
        scale=_optional(saved["scale"]),
        cutoff=_optional(saved["cutoff"]),
        target=saved["target"],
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
