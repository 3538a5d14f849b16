"""Runs an estimator that needs all rows: gathers them, and turns its answer into an estimate."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from suora.core.parallel import serial_blas
from suora.core.rounding import rounding_step
from suora.core.types import Mask, Matrix, Numbers
from suora.data.block import Block, concatenate
from suora.data.memory import snapshot
from suora.data.source import Source
from suora.errors import ModelError
from suora.estimators.covariances.blindness import withheld
from suora.estimators.covariances.bootstrap import Resampling
from suora.estimators.estimator import Answer, Estimator
from suora.estimators.least_squares import least_squares
from suora.estimators.problem import Line, Problem
from suora.estimators.task import Task
from suora.formula import evaluate
from suora.messages import Message, warning
from suora.model.covariance import Covariance
from suora.model.decomposition import Decomposition
from suora.model.estimate import Estimate, Method
from suora.model.model import Model
from suora.model.passes import Passes
from suora.model.rows import Rows

DEFAULT_DRAWS = 200
WILD = 1e4
"""In median absolute deviations. Such a row would own the shift and the basis, and round all others away."""


class Gathered(NamedTuple):
    table: Matrix
    """The predictors as the estimator takes them, the response, and then its settings for each row."""
    places: Block
    vectors: list[Numbers]
    least_factor: float
    """By which a weight has multiplied a row."""


def estimated(
    model: Model, estimator: Estimator, settings: Mapping[str, Any], resampling: Resampling | None = None
) -> Model:
    """From the least-squares model. The rows are copied, since only least squares can tell that they have changed."""
    _require_suited(model.estimate, estimator)
    passes = model.passes(Message(estimator.option))
    gathered = _gather(passes, estimator)
    source = passes.source if passes.source.is_frozen else snapshot(passes.source)
    start = _without_wild_rows(model.estimate, source, gathered)
    if start is not model.estimate:
        gathered = _gather(replace(passes, estimate=start, source=source), estimator)
    task, hidden = _task(estimator, settings, start, gathered), None
    with serial_blas():
        answer = task.solved()
        if answer.no_errors:
            notes = (*answer.notes, warning(answer.no_errors))
            answer = answer._replace(root=answer.root * np.nan, ranks=None, notes=notes)
        elif resampling:
            units = resampling.units(passes)
            hidden = resampling.hidden(replace(passes, estimate=start, source=source), units)
            answer = task.resampled(answer._replace(ranks=None), resampling, units)
        elif answer.is_rough:
            answer = task.resampled(answer, Resampling(DEFAULT_DRAWS), np.arange(model.estimate.n))
    estimate = _estimate(answer, estimator, start.decomposition, model.estimate)
    estimate.covariance.withstands = resampling.withstands if resampling else frozenset()
    if start is model.estimate and start.is_perfect:
        estimate = _as_least_squares(estimate, model.estimate)
    fitted = Model(estimate, source, model.missing, model.notes + answer.notes)
    return withheld(fitted, hidden, resampling.unit) if resampling else fitted


def _require_suited(estimate: Estimate, estimator: Estimator) -> None:
    is_plain_line = estimate.is_line and estimate.intercept and not estimate.design.factors
    if estimator.needs == "line" and (not is_plain_line or estimate.design.is_weighted):
        raise ModelError(estimator.option, " fits a line: an intercept and one numeric term, without weights.")
    if estimate.df_resid < 1:
        raise ModelError(estimator.option, f" needs at least {estimate.rank + 1:,} rows, one more than terms.")


def _as_least_squares(estimate: Estimate, exact: Estimate) -> Estimate:
    """Every method has the same answer for rows that lie on a line, and least squares finds it without rounding."""
    root = estimate.covariance.root * 0 + exact.sigma * np.eye(len(exact.terms))
    covariance = replace(estimate.covariance, root=root)
    return replace(estimate, decomposition=exact.decomposition, solved=exact.solved, covariance=covariance)


def _gather(passes: Passes, estimator: Estimator) -> Gathered:
    passes.require_room(len(passes.estimate.terms) + 1)
    parts = list(passes.each(partial(_block_of, estimator), passes.block_rows(dense=True)))
    if len(parts) == 1:
        return parts[0]
    tables, places, vectors, factors = zip(*parts, strict=True)
    joined = [np.concatenate(pieces) for pieces in zip(*vectors, strict=True)]
    return Gathered(np.hstack(tables), concatenate(places), joined, min(factors))


def _block_of(estimator: Estimator, rows: Rows) -> Gathered:
    decomposition, design, weights = rows.estimate.decomposition, rows.design, rows.columns.weights
    if estimator.needs == "line":
        table = rows.matrix.z[1:]
    else:
        table = np.vstack([rows.matrix.mapped(decomposition.inverse[:, ~decomposition.aliased]), rows.matrix.response])
    if weights is not None:
        table *= weights**estimator.weight_power
    if extras := [evaluate.numbers(node, rows.used, design.learnt) for node in design.plan.spec.extras]:
        table = np.vstack([table, *extras])
    least = 1.0 if weights is None else float(weights.min(initial=np.inf) ** estimator.weight_power)
    return Gathered(table, replace(rows.used, columns={}), rows.columns.vectors, least)


def _without_wild_rows(estimate: Estimate, source: Source, gathered: Gathered) -> Estimate:
    """Least squares on the other rows, if there are wild ones and it has the same columns."""
    is_wild = np.logical_or.reduce([_is_wild(vector) for vector in gathered.vectors])
    if not is_wild.any():
        return estimate
    design, wild = estimate.design, gathered.places.positions[is_wild]
    exclude = wild if design.selection.exclude is None else np.append(design.selection.exclude, wild)
    try:
        tame = least_squares(replace(design, selection=design.selection._replace(exclude=exclude), levels=None), source)
    except ModelError:
        return estimate
    is_alike = tame.estimate.terms == estimate.terms and tame.estimate.rank == estimate.rank
    return replace(tame.estimate, design=design, n=estimate.n) if is_alike else estimate


def _is_wild(values: Numbers) -> Mask:
    sample = values[:: len(values) // 2000 + 1]
    centre = np.median(sample)
    reach = WILD * np.median(np.abs(sample - centre)) or np.inf
    return np.asarray((values < centre - reach) | (values > centre + reach))


def _task(estimator: Estimator, settings: Mapping[str, Any], start: Estimate, gathered: Gathered) -> Task:
    names = [setting.name for setting in estimator.settings if setting.is_per_row]
    table, extras = np.split(gathered.table, [len(gathered.table) - len(names)])
    rows: Line | Problem
    if estimator.needs == "line":
        _, x, y = start.decomposition.shift.tolist()
        rows = Line(table[0], table[1], (x, y), float(start.coef[1]), gathered.places.place)
    else:
        response = gathered.vectors[start.decomposition.coding.response - 1]
        step = rounding_step(response) * gathered.least_factor
        rows = Problem(table[:-1], table[-1], start.solved.in_basis[~start.aliased], gathered.places.place, step)
    return Task(estimator, rows, settings, dict(zip(names, extras, strict=True)))


def _estimate(answer: Answer, estimator: Estimator, decomposition: Decomposition, baseline: Estimate) -> Estimate:
    if estimator.needs == "line":
        working, root = answer.coef, decomposition.triangle @ answer.root
    else:
        placed = np.eye(len(baseline.terms))[:, ~decomposition.aliased]
        working, root = decomposition.inverse @ (placed @ answer.coef), placed @ answer.root @ placed.T
    covariance = Covariance(root, answer.df or baseline.df_resid, estimator.name, answer.errors)
    method = Method(
        estimator.name,
        answer.label,
        baseline.sst,
        answer.scale,
        answer.cutoff,
        answer.ranks,
        estimator.withstands,
        answer.target,
    )
    solved = decomposition.coefficients(working)
    return Estimate(baseline.design, decomposition, solved, covariance, baseline.n, method=method, baseline=baseline)
