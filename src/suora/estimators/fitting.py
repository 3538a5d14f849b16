"""From a design and a source to a model: least squares first, then whichever errors or estimator was asked for."""

from dataclasses import replace
from functools import partial

import numpy as np

from suora.data.block import Block
from suora.data.doubts import Doubt
from suora.data.source import Source
from suora.errors import DataError, ModelError
from suora.estimators.baselines import baselines_to_omit
from suora.estimators.choice import PLAIN, Choice
from suora.estimators.covariances.bootstrap import Resampling, bootstrapped
from suora.estimators.covariances.clustered import clustered
from suora.estimators.covariances.heteroscedastic import heteroscedastic
from suora.estimators.covariances.serial import by_cosines, newey_west
from suora.estimators.from_rows import estimated
from suora.estimators.least_squares import least_squares
from suora.estimators.notes import notes_on
from suora.formula.design import ALL_ROWS, Design
from suora.messages import Message, Option
from suora.model.estimate import Estimate
from suora.model.model import Model
from suora.wording import counted, listing, quoted
lazy from suora.estimators.derived import Derivation


def fit_model(design: Design, source: Source, choice: Choice = PLAIN) -> Model:
    if design.selection is not ALL_ROWS:
        source.number_rows()
    is_free = design.levels is None and not design.plan.spec.by
    model = _solved(design, source, choice)
    if design.selection is not ALL_ROWS:
        _require_matching(design, source)
    _require_no_doubt(design, source)
    _require_variation(model.estimate)
    if is_free and design.factors and model.estimate.rank < len(model.estimate.terms):
        model = _from_baselines(model, source, choice)
    if notes := notes_on(model, source):
        model = replace(model, notes=notes)
    return model if model.stand_in else refined(model, choice)


def _solved(design: Design, source: Source, choice: Choice) -> Model:
    if design.formula.is_plain:
        return least_squares(design, source)

    return Derivation(design, source, choice).fitted(partial(refined, choice=choice))


def _from_baselines(model: Model, source: Source, choice: Choice) -> Model:
    if not (omitted := baselines_to_omit(model.estimate)):
        return model
    design = model.design.with_formula(model.design.formula._replace(omitted=omitted))
    design.selection = design.selection._replace(alone=None)
    other, names = _solved(design, source, choice), listing(sorted(map(quoted, omitted)), 4)
    note = Message(f"The other terms leave no room for {names}, so the levels are measured from that baseline.")
    return replace(other, notes=(*other.notes, note)) if other.estimate.rank == model.estimate.rank else model


def refined(model: Model, choice: Choice) -> Model:
    """From least squares with classical errors."""
    resampling = Resampling(choice.draws, choice.seed, *choice.clusters) if choice.vcov == "bootstrap" else None
    if choice.estimator.needs != "moments":
        return estimated(model, choice.estimator, choice.settings, resampling)
    if resampling:
        return bootstrapped(model, resampling)
    if choice.clusters:
        return clustered(model, None if choice.vcov == "classical" else choice.vcov)
    if choice.vcov == "HAC":
        return by_cosines(model) if choice.lags is None else newey_west(model, choice.lags)
    return model if choice.vcov == "classical" else heteroscedastic(model, choice.vcov)


def _require_no_doubt(design: Design, source: Source) -> None:
    """What the reader suspects only matters in a row that is used."""
    for doubt in source.doubts:
        if source.reduce(partial(_touches, design, doubt)):
            raise DataError(doubt.question)


def _touches(design: Design, doubt: Doubt, block: Block) -> int:
    return doubt.touches(design.used(block)[0].block)


def _require_variation(estimate: Estimate) -> None:
    if estimate.design.groups is None and estimate.rank <= estimate.intercept and estimate.design.formula.terms:
        names = listing([quoted(name) for name in estimate.design.schema.term_names])
        if estimate.absorption:
            raise ModelError(f"The absorbed effects determine {names}, so nothing is left to estimate.")
        raise ModelError(f"No predictor varies: {names} takes one value in all {counted(estimate.n, 'row')} used.")


def _require_matching(design: Design, source: Source) -> None:
    weights, exclude = design.selection.weights, design.selection.exclude
    if weights is not None and len(weights) != source.size:
        raise DataError(f"There are {len(weights):,} weights for {counted(source.size, 'row')}.")
    if exclude is not None and len(beyond := exclude[(exclude < 0) | (exclude >= source.size)]):
        raise DataError(
            Option("exclude"), f" takes positions from 0 to {source.size - 1:,}, so it cannot take {beyond[0]}."
        )
    if (lines := design.selection.exclude_lines) is not None:
        for block in source.blocks():
            if block.origin is None:
                raise DataError(Option("exclude_lines"), " is for files. For other data, pass ", Option("exclude"), ".")
            lines = lines[~np.isin(lines, block.line_numbers)]
        if len(lines):
            raise DataError(f"There is no row of data on line {lines[0]}, so it cannot be left out.")
