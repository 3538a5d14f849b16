"""The best models of each size among the subsets of a model's terms, from its moments alone."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from suora.core.arithmetic import lengths, ratio
from suora.core.subsets import SubsetSearch, TooManyBranchesError
from suora.data.tables import Cells, from_rows
from suora.errors import ModelError, SuoraError
from suora.formula.design import Design
from suora.formula.tokens import match_column
from suora.inference import statistics
from suora.messages import Option
from suora.model.estimate import Estimate
from suora.model.model import Model
from suora.wording import quoted, suggestion

MOST_SEARCHED, MOST_BEST = 50, 100


def subsets(model: Model, keep: Sequence[str] | str, best: int) -> Cells:
    estimate, schema = model.estimate, model.design.schema
    _require_searchable(estimate, best)
    forced = {k for name in ([keep] if isinstance(keep, str) else keep) for k in _named(name, model.design)}
    forced = {k for k, term in enumerate(schema.terms) if any(set(term) <= set(schema.terms[own]) for own in forced)}
    chosen = _searched(estimate, forced, best) if len(forced) < len(schema.terms) else []
    return from_rows([_described(model, terms) for terms in [sorted(forced)] * bool(forced) + chosen])


def _require_searchable(estimate: Estimate, best: int) -> None:
    estimate.require_least_squares("The search of subsets")
    estimate.require_plain("The search of subsets")
    if not isinstance(best, Integral) or not 1 <= best <= MOST_BEST:
        raise SuoraError(Option("best"), f" is how many models of each size to give, from 1 to {MOST_BEST}.")
    if not 0 < len(estimate.design.schema.terms) <= MOST_SEARCHED:
        raise ModelError(f"Subsets are searched among 1 to {MOST_SEARCHED} terms.")
    if estimate.aliased.any() or not estimate.df_resid or (estimate.design.factors and not estimate.intercept):
        raise ModelError(
            "The search needs an estimate for every term, rows to spare, and with categories an intercept."
        )


def _named(name: str, design: Design) -> list[int]:
    """A term, or every term of one variable alone."""
    schema = design.schema
    if (found := match_column(name, schema.term_names)) is not None:
        return [schema.term_names.index(found)]
    if own := [k for k, term in enumerate(schema.terms) if len(term) == 1 and term[0].variables == (name,)]:
        return own
    raise ModelError(f"There is no term {quoted(name)}. {suggestion(name, schema.term_names, 'terms')}")


def _searched(estimate: Estimate, forced: set[int], best: int) -> list[list[int]]:
    schema, first = estimate.design.schema, int(estimate.intercept)
    table, owner = estimate.condensed[first:, first:], schema.term[first:]
    root = solve_triangular(table[:, :-1] / lengths(table[:, :-1].T), np.eye(len(table)))
    coef, count = root @ table[:, -1], len(schema.terms)
    strengths = np.bincount(owner, coef**2 / lengths(root) ** 2)
    order = np.argsort(-strengths, kind="stable").tolist()
    columns = np.concatenate([np.flatnonzero(owner == k) for k in order])
    terms, widths = [set(schema.terms[k]) for k in order], np.bincount(owner)[order].tolist()
    # The search takes a set of terms as bits, in that order. An interaction needs the terms that it contains.
    needs = [sum(1 << j for j in range(count) if terms[j] < term) for term in terms]
    search = SubsetSearch(widths, needs, sum(1 << order.index(k) for k in forced), best)
    try:
        found = search.run(root[columns] @ root[columns].T, coef[columns])
    except TooManyBranchesError:
        raise ModelError(
            "Too many subsets fit about equally well. Settle some terms with ", Option("keep"), "."
        ) from None
    return [sorted(order[j] for j in range(count) if kept >> j & 1) for kept in found]


def _described(model: Model, terms: list[int]) -> dict[str, Any]:
    estimate, schema, n = model.estimate, model.design.schema, model.estimate.n
    columns = np.isin(schema.term, [-1, *terms])
    triangle = np.asarray(np.linalg.qr(estimate.condensed[:, np.append(columns, True)], mode="r"))
    left = triangle[int(columns.sum()) :, -1]
    rank, sse = int(columns.sum()), statistics.sse(estimate) + float(left @ left)
    with np.errstate(all="ignore"):
        misfit, fewer = n * np.log(ratio(sse, statistics.sse(estimate))), estimate.rank - rank
    return {
        "size": len(terms),
        "formula": model.design.formula.with_only(schema.terms[k] for k in terms),
        "r2": 1 - ratio(sse, estimate.sst),
        "adj_r2": 1 - ratio(sse, estimate.sst) * (n - estimate.intercept) / (n - rank),
        "cp": ratio(sse, estimate.sigma**2) - n + 2 * rank,
        "aic": statistics.aic(model) + misfit - 2 * fewer,
        "bic": statistics.bic(model) + misfit - np.log(n) * fewer,
    }
