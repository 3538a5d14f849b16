"""Fits by group. Least squares and HC errors take all groups at once; the other choices take them in turn."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

import numpy as np

from suora.data.block import concatenate
from suora.data.memory import MemorySource, snapshot
from suora.data.source import Source
from suora.errors import ModelError
from suora.estimators.fitting import Choice, fit_model, refined
from suora.formula.design import Design
from suora.formula.levels import key_columns
from suora.formula.plan import Plan
from suora.model.model import Errors, Method, Model
from suora.model.ranks import Ranks
from suora.model.rows import each, require_room


def fit_groups(design: Design, source: Source, choice: Choice) -> tuple[Model, list[str]]:
    if choice.method == "ols" and choice.cluster is None and choice.vcov != "HAC":
        return fit_model(design, source, choice)
    model, warnings = fit_model(design, source)
    require_room(model, len(design.plan.spec.wanted.used), "Fitting each group in turn")
    model.source = source if source.is_frozen else snapshot(source)
    return _in_turn(model, choice), warnings


@lru_cache(maxsize=16)
def _ungrouped(plan: Plan) -> Plan:
    return Plan(replace(plan.spec, by=()), plan.kinds)


def group_design(design: Design, group: int) -> Design:
    """For the rows of one group, with the centres and scales of all."""
    assert design.groups is not None
    key = key_columns(design.groups[group : group + 1], design.plan.spec.by).row(0, named=True)
    return Design(_ungrouped(design.plan), design.selection._replace(key=tuple(key.items())), design.learnt)


def _in_turn(model: Model, choice: Choice) -> Model:
    """Each group starts from its own slice of the least-squares solution, and puts its answer back."""
    design, solution = model.design, model.solution
    parts = list(each(model, lambda rows: (rows.used, rows.columns.group.codes if rows.columns.group else None)))
    block, order = (
        concatenate([part for part, _ in parts]),
        np.argsort(np.concatenate([codes for _, codes in parts]), kind="stable"),
    )
    single = Design(
        _ungrouped(design.plan), design.selection._replace(exclude_lines=None), design.learnt, design.levels
    )
    answers: dict[int, Model] = {}
    failures: dict[int, str] = {}
    for k, rows in enumerate(np.split(order, np.cumsum(solution.n)[:-1])):
        if solution.rank[k] > model.intercept:
            try:
                answers[k] = refined(Model(single, solution.take(k), MemorySource([block.take(rows)], ())), choice)
            except ModelError as error:
                failures[k] = str(error)
    if failures and not answers:
        raise ModelError(next(iter(failures.values())))
    return _stacked(model, answers, failures)


def _stacked(model: Model, answers: dict[int, Model], failures: dict[int, str]) -> Model:
    solution, count = model.solution, len(model.solution.n)
    root, (df, scale, variation) = np.full_like(solution.factor[:-1, :-1], np.nan), np.full((3, count), np.nan)
    for k, answer in answers.items():
        assert answer.errors is not None
        root[..., k], df[k], scale[k] = answer.errors.root, answer.errors.df, answer.sigma
        variation[k] = answer.method.variation if answer.method else np.nan
        model.errors, model.method = Errors(answer.errors.kind, answer.errors.kind, root, df), answer.method
        for name in ("factor", "inverse", "unshifted"):
            getattr(solution, name)[..., k] = getattr(answer.solution, name)
    solution.rank[list(failures)] = 0
    model.cache["failures"] = failures
    if model.method:
        ranks = {k: answer.method.ranks for k, answer in answers.items() if answer.method and answer.method.ranks}
        model.method = Method(
            model.method.name,
            model.method.label,
            scale,
            variation=variation,
            ranks=Ranks.stacked(ranks, count) if ranks else None,
        )
    return model
