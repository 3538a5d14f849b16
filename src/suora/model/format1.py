"""Format 1 of saved models, turned into format 2.

This goes from JSON to JSON and imports nothing of suora, so no change to the code can disturb it.
"""

from typing import Any

_Json = dict[str, Any]


def upgraded(old: _Json) -> _Json:
    formula, solution, errors = old["formula"], old["solution"], old["errors"]
    # Each matrix has a last column for the response, and a last row that is always the same.
    triangle, inverse, unshifted = (solution[name][:-1] for name in ("factor", "inverse", "unshifted"))
    return {
        "written": old["written"],
        "design": {
            "response": _node(formula["response"]),
            "terms": [[_node(node) for node in term] for term in formula["terms"]],
            "intercept": formula["intercept"],
            **{name: [] for name in ("expansions", "absorbed", "instruments", "omitted")},
            "endogenous": 0,
            "time": None,
            "panel": None,
            "weights": old["weights"] and _node(old["weights"]),
            "has_given_weights": old["weighted"] and not old["weights"],
            "kinds": old["kinds"],
            "learnt": old["learnt"],
            "levels": old["levels"] or [],
            "units": {},
        },
        "decomposition": {
            "triangle": [row[:-1] for row in triangle],
            "inverse": [row[:-1] for row in inverse],
            "absorption": None,
            "own_inverse": [row[:-1] for row in unshifted],
            **{name: solution[name] for name in ("shift", "aliased", "rank", "exact")},
        },
        "coefficients": {
            "own": [row[-1] for row in unshifted],
            "working": [row[-1] for row in inverse],
            "in_basis": [row[-1] for row in triangle],
        },
        "n": solution["n"],
        "sse": None if old["method"] else solution["sse"],
        "covariance": errors and _covariance(errors),
        "method": old["method"] and _method(old["method"]),
        "absorbed": {"rank": 0, "beyond_clusters": 0},
        "stages": None,
        "missing": old["missing"],
        "notes": [{"kind": "note", "parts": [note]} for note in old["notes"]],
        "extent": old["extent"],
    }


def _node(tree: list[Any]) -> list[Any]:
    op, value, args = tree[0], tree[1], [_node(arg) for arg in tree[2]]
    if (op, value, len(args)) == ("call", "C", 2):
        args[1] = ["keyword", "ref", [args[1]]]
    return [op, value, args]


def _covariance(errors: _Json) -> _Json:
    has_one_sigma = not errors["kind"].startswith("HC")
    return errors | {
        "has_one_sigma": has_one_sigma,
        "hidden": None,
        "is_wishart": False,
        "clusters": None,
        "cluster_counts": [],
    }


def _method(method: _Json) -> _Json:
    scale, cutoff = method["scale"], method["cutoff"]
    return method | {
        "target": None,
        "scale": None if scale == "nan" else scale,
        "cutoff": None if cutoff == "inf" else cutoff,
    }
