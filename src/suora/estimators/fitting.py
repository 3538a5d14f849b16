"""From a design and a source to a model: least squares first, then whichever errors or estimator was asked for."""

from __future__ import annotations

from importlib import import_module
from inspect import signature
from typing import Any, NamedTuple

import numpy as np

from suora.core.parallel import serial_blas
from suora.data.source import Source
from suora.errors import DataError, ModelError, SuoraError, counted, listing, quoted, require_choice
from suora.estimators import sandwich
from suora.estimators.least_squares import least_squares
from suora.estimators.start import starting_point
from suora.formula.design import ALL_ROWS, Design
from suora.model.aliasing import describe_aliases
from suora.model.model import Model

METHODS: dict[str, tuple[str, ...]] = {
    "ols": ("vcov", "cluster", "lags"),
    "quantile": ("q",),
    "huber": (),
    "mm": (),
    "theil-sen": (),
    "deming": ("ratio",),
    "passing-bablok": (),
    "york": ("x_error", "y_error"),
}
"""Each method with its options. Its estimator is the module of that name."""


class Choice(NamedTuple):
    """How to estimate."""

    method: str = "ols"
    vcov: str = "classical"
    cluster: str | None = None
    lags: int | None = None
    q: float | None = None
    ratio: float | None = None
    x_error: str | None = None
    y_error: str | None = None

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value != self._field_defaults[name]}

    def checked(self) -> Choice:
        method, vcov = (
            str(self.method).lower().replace("_", "-"),
            {k.lower(): k for k in sandwich.KINDS}.get(str(self.vcov).lower()),
        )
        require_choice("method", method, METHODS)
        require_choice("vcov", vcov or self.vcov, sandwich.KINDS)
        choice = self._replace(method=method, vcov=str(vcov))
        for option in choice.given().keys() - {"method", *METHODS[method]}:
            owner = next(name for name, options in METHODS.items() if option in options)
            raise ModelError(f'{option}= goes with method="{owner}", not with method="{method}".')
        if self.lags is not None and vcov != "HAC":
            raise SuoraError('lags= goes with vcov="HAC".')
        if self.cluster is not None and vcov != "classical":
            raise SuoraError("Give cluster= or vcov=, not both: clustered errors already allow for unequal spread.")
        if method == "york" and None in (self.x_error, self.y_error):
            raise ModelError('method="york" needs x_error= and y_error=, the columns of standard deviations.')
        return choice


PLAIN = Choice()


def fit_model(design: Design, source: Source, choice: Choice = PLAIN) -> tuple[Model, list[str]]:
    """The model, and those of its notes that change how it must be read."""
    if design.selection is not ALL_ROWS:
        source.number_rows()
    model = least_squares(design, source)
    if design.selection is not ALL_ROWS:
        _require_matching(design, source)
    is_usual = model.solution.rank == len(model.terms) < model.solution.n if design.groups is None else True
    warnings = [] if is_usual and not design.levels else _degeneracies(model)
    if (
        design.levels
        or source.notes
        or warnings
        or design.groups is not None
        or model.solution.n != source.size
        or model.solution.exact
    ):
        model.notes = (*source.notes, *_row_notes(model, source), *warnings, *_perfection(model), *_odd_levels(design))
    if choice is PLAIN:
        return model, warnings
    model = refined(model, choice)
    return model, warnings + [note for note in model.notes if note.endswith(sandwich.LONE_ROWS)]


def refined(model: Model, choice: Choice) -> Model:
    if choice.method != "ols":
        estimate = import_module(f"suora.estimators.{choice.method.replace('-', '_')}").estimate
        options = {name: value for name, value in choice.given().items() if name in signature(estimate).parameters}
        with serial_blas():
            estimated: Model = estimate(starting_point(model, choice.method), **options)
        return estimated
    if (cluster := model.design.plan.spec.cluster) is not None:
        model.errors = sandwich.clustered(model, cluster)
    elif choice.vcov == "HAC":
        model.errors = sandwich.newey_west(model, choice.lags)
    elif choice.vcov != "classical":
        model.errors = sandwich.heteroscedastic(model, choice.vcov)
    return model


def _require_matching(design: Design, source: Source) -> None:
    weights, exclude = design.selection.weights, design.selection.exclude
    if weights is not None and len(weights) != source.size:
        raise DataError(f"There are {len(weights):,} weights for {counted(source.size, 'row')}.")
    if exclude is not None and len(beyond := exclude[(exclude < 0) | (exclude >= source.size)]):
        raise DataError(f"exclude= takes positions from 0 to {source.size - 1:,}, so it cannot take {beyond[0]}.")
    if (lines := design.selection.exclude_lines) is not None:
        for block in source.blocks():
            lines = np.setdiff1d(lines, block.line_numbers)
        if len(lines):
            raise DataError(f"There is no row of data on line {lines[0]}, so it cannot be left out.")


def _degeneracies(model: Model) -> list[str]:
    design, solution = model.design, model.solution
    lone = [factor.label for factor, own in zip(design.plan.factors, design.levels or (), strict=True) if len(own) == 1]
    warnings = [
        f"{quoted(name)} has only one level in the rows used, so it has no effect to estimate." for name in lone
    ]
    if design.groups is not None:
        return warnings
    if design.plan.entries and solution.rank <= model.intercept:
        names = listing([quoted(name) for name in design.layout.term_names])
        raise ModelError(f"No predictor varies: {names} takes one value in all {counted(solution.n, 'row')} used.")
    if solution.n == solution.rank:
        warnings.append("There are as many terms as rows, so the fit is exact and its errors cannot be estimated.")
    return [*warnings, *describe_aliases(model)]


def _row_notes(model: Model, source: Source) -> list[str]:
    design, missing = model.design, int(np.sum(model.missing))
    notes = [f"Dropped {counted(missing, 'row')} with a missing value."] if missing else []
    where, selection = design.plan.spec.where, design.selection
    reasons = [f"not meeting {quoted(where.label)}"] if where else []
    reasons += ["excluded"] * (selection.exclude is not None or selection.exclude_lines is not None)
    reasons += ["in other groups"] * bool(selection.key) + ["of weight zero"] * design.is_weighted
    if left_out := source.size - missing - int(np.sum(model.solution.n)):
        notes.append(f"Left out {counted(left_out, 'row')}: {listing(reasons, last='or')}.")
    return notes


def _odd_levels(design: Design) -> list[str]:
    each = zip(design.plan.factors, design.levels or (), strict=True)
    odd = [
        (factor.label, mark)
        for factor, own in each
        for mark in ("NA", "N/A", "n/a", "NaN", "null", "#N/A")
        if mark in own
    ]
    return [
        f'"{mark}" is a level of {quoted(name)}. If it means missing, read the file with --na {mark}.'
        for name, mark in odd
    ]


def _perfection(model: Model) -> list[str]:
    if model.design.groups is not None or not model.df_resid or not model.is_perfect:
        return []
    if model.effects[model.intercept :].any():
        return ["The rows lie on the fitted model to within rounding, so the errors and p-values mean little."]
    return ["The response is the same in every row, so there is nothing to explain."]
