"""Validation on new rows, or by folds of the fitted ones."""

from dataclasses import replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from suora.data.block import Block, concatenate
from suora.data.column import as_numbers
from suora.data.inputs import open_data
from suora.data.tables import Cells
from suora.errors import ModelError
from suora.estimators.fitting import fit_model
from suora.formula import evaluate
from suora.formula.spec import find_column
from suora.inference.new_rows import NewRows, with_own_shifts
from suora.inference.prediction import Predictor
from suora.inference.validation import Folds, Misses, cross_validate
from suora.model.model import Model
from suora.results.request import Request

MOST_REFITS = 200


def on_new_rows(model: Model, new: Any, level: float) -> Misses:
    data, response = with_own_shifts(model.design, open_data(new)), model.design.response
    given = {name: find_column(name, data.names) for name in response.node.variables}
    rows = NewRows(model, data, level, "original", None, carry=False)
    source = data.select(rows.wanted._replace(used=tuple(dict.fromkeys([*rows.wanted.used, *given.values()]))))
    parts = []
    for block, cells in rows.results(source):
        observed = replace(block, columns={name: block.columns[own] for name, own in given.items()})
        parts.append(_misses(rows.predictor, observed, cells))
    return reduce(add, parts)


def _misses(predictor: Predictor, block: Block, cells: Cells) -> Misses:
    design = predictor.model.design
    if predictor.undoes:
        y = as_numbers(block.columns[design.response.column])
    else:
        y = evaluate.numbers(design.response.node, block, design.learnt)
    return Misses.of(y.astype(float), cells["fit"], cells["pred_low"], cells["pred_high"])


def by_folds(model: Model, request: Request | None, folds: int | str, seed: int, level: float) -> Misses:
    model.passes("validate() by folds")
    model.estimate.require_plain("validate() by folds")
    assert request
    if isinstance(folds, str):
        model = fit_model(*request.changed({"formula": model.design.formula.code, "label": folds}).prepare())
        split = Folds.by_column(model, str(model.design.label))
    else:
        split = Folds.random(model, folds, seed)
    return _by_refits(model, request, split, level) if model.estimate.method else cross_validate(model, split, level)


def _by_refits(model: Model, request: Request, folds: Folds, level: float) -> Misses:
    if folds.count > MOST_REFITS:
        raise ModelError(f"Another estimator than least squares takes at most {MOST_REFITS} folds.")
    rows, parts = concatenate(list(model.passes().each(lambda own: own.used))), []
    for k in range(folds.count):
        held_out = rows.take(np.flatnonzero(folds.of(rows.positions) == k))
        changes = dict.fromkeys(("vcov", "cluster", "draws", "seed")) | {"exclude": held_out.positions}
        predictor = Predictor(fit_model(*request.changed(changes).prepare()), level, weights=model.design.weights)
        parts.append(_misses(predictor, held_out, predictor(held_out)))
    return reduce(add, parts)
