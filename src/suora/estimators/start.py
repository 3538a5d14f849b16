"""A least-squares solution for the other estimators to start from, which wild rows have not ruined."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from suora.core.types import Matrix
from suora.data.memory import snapshot
from suora.errors import ModelError
from suora.estimators.least_squares import least_squares
from suora.model.model import Model
from suora.model.rows import Rows, gather, require_room

WILD = 1e4
"""In median absolute deviations. Such a row would own the shift and the basis, and round all others away."""


def starting_point(model: Model, name: str) -> Model:
    """Only least squares can tell that its data have changed, so this also makes sure that they cannot."""
    what, source, design = f'method="{name}"', model.require_rows(), model.design
    require_room(model, len(model.terms) + 1, what)
    table = gather(model, _values, len(design.plan.vectors) + 1, what)
    model.source = source = source if source.is_frozen else snapshot(source)
    sample = table[1:, :: table.shape[1] // 2000 + 1]
    centre = np.median(sample, axis=1, keepdims=True)
    spread = np.median(np.abs(sample - centre), axis=1, keepdims=True)
    wild = table[0, ((np.abs(table[1:] - centre) > WILD * spread) & (spread > 0)).any(axis=0)].astype(np.intp)
    start = replace(model, cache={"least squares": model})
    if len(wild):
        exclude = wild if design.selection.exclude is None else np.append(design.selection.exclude, wild)
        try:
            tame = least_squares(
                replace(design, selection=design.selection._replace(exclude=exclude), levels=None), source
            )
        except ModelError:
            return start
        if tame.terms == model.terms and tame.solution.rank == model.solution.rank:
            start.solution = replace(tame.solution, n=model.solution.n, sse=np.nan)
    return start


def _values(rows: Rows) -> Matrix:
    return np.array([rows.positions, *rows.columns.vectors], float)
