"""All that the verdicts on one model rest on."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import special

from suora.core.labels import cells
from suora.core.types import Index, Vector
from suora.diagnostics.diagnosis import Diagnosis
from suora.diagnostics.neighbours import dependence
from suora.diagnostics.reasoning import Cause, Reasoning, reason
from suora.diagnostics.remedies import Cure, by_model, set_aside
from suora.diagnostics.shapes import Nature
from suora.diagnostics.signs import CHARGE
from suora.diagnostics.study import Study
from suora.estimators.registry import ESTIMATORS
from suora.formula.selection import GIVEN
from suora.model.naming import rows_named
from suora.model.rows import Rows

REMOTE, ALONE_IN_X = 0.9, 0.99
"""Leverages at which one row holds up the fit: perhaps, and surely."""


class Case:
    def __init__(self, diagnosis: Diagnosis) -> None:
        self.model, self.survey = diagnosis.model, diagnosis.survey
        estimate, rows = self.model.estimate, self.survey.rows
        self.method, self.covariance = estimate.method, estimate.covariance
        self.withstands = self.covariance.withstands | (self.method.withstands if self.method else frozenset())
        self.nature = Nature.of(rows.response)
        resists = self.method is not None and "outliers" in self.withstands and not self.is_binary
        self.aside = set_aside(rows) if resists else np.empty(0, np.intp)
        """Among the surveyed rows."""
        self.studied = np.setdiff1d(np.flatnonzero(self.survey.sampled), self.aside)
        self.study = self._study()
        self.clusters = self.model.design.clusters
        if self.clusters and (between := dependence(self.study, self.clusters)).shows and between.p_value < CHARGE:
            self.withstands -= {"independence"}
        self._cures: dict[str, Cure | None] = {}

    @property
    def is_binary(self) -> bool:
        return self.nature.distinct == 2

    def _study(self) -> Study:
        survey, design = self.survey, self.model.design
        block = survey.rows.used
        if len(self.studied) < survey.rows.columns.size:
            block = block.take(self.studied)
        weights = GIVEN if design.has_given_weights else design.weights
        own = design.rewritten(design.formula, weights)
        if survey.is_complete and not self.method:
            # The user's own fit is least squares on these very rows, so it need not be made again.
            as_fitted = replace(own, learnt=design.learnt, levels=design.levels)
            return Study(replace(self.model.estimate, design=as_fitted), block, {})
        study = Study.of(own, block, {}, 0 if survey.is_complete else survey.run)
        # With errors in x, residuals follow x by design, so they are judged without that trend.
        if self.method and "outliers" in self.withstands:
            study.own = survey.rows.weighted(survey.rows.residual)[self.studied]
        return study

    @cached_property
    def reasoning(self) -> Reasoning:
        """The later causes are those that the user will meet after taking the first advice."""
        found = reason(self.study)
        cure = self.cure(found.causes[0]) if found.causes and not self.is_binary else None
        if cure is None or cure.after is None:
            return found
        return Reasoning(found.first, [found.causes[0], *cure.after.causes], cure.after.last)

    def cure(self, cause: Cause) -> Cure | None:
        if cause.fault not in self._cures:
            is_moot = cause.fault in self.withstands
            self._cures[cause.fault] = (
                None if is_moot else by_model(cause, self.study, self.survey.rows.used, self.allows)
            )
        return self._cures[cause.fault]

    def among_surveyed(self, study: Study, rows: Index) -> Index:
        return np.searchsorted(self.survey.rows.positions, study.block.positions[rows])

    def named(self, rows: Index) -> str:
        block = self.survey.rows.used.take(np.sort(rows))
        return rows_named(self.model.passes().source, block, self.model.design.label)

    def positions(self, rows: Index) -> tuple[int, ...]:
        return tuple(np.sort(self.survey.rows.positions[rows]).tolist())

    def allows(self, trial: Study) -> bool:
        """Whether the user's estimator can fit another model."""
        if self.method is None or ESTIMATORS[self.method.name].needs != "line":
            return True
        return trial.estimate.is_line and trial.weights is None

    @cached_property
    def unsampled_outliers(self) -> Index:
        """Of very many rows, all were searched. The bound has room for tails a little longer than normal ones."""
        if self.survey.is_complete or self.method:
            return np.empty(0, np.intp)
        bound = 1.2 * float(-special.ndtri(0.005 / self.survey.n))
        sizes = np.abs(np.nan_to_num(self.survey.measures["student_residual"]))
        if set(self.reasoning.faults) - {"outliers", "independence"}:
            bound = max(bound, 3.5 * sizes[self.survey.sampled].max())
        return np.flatnonzero(sizes > bound)

    @cached_property
    def remote(self) -> Index:
        """Rows that hold up the fit nearly alone, other than by a weight or by being few in their level."""
        leverage = self.survey.measures["leverage"]
        if leverage.max() < REMOTE:
            return np.empty(0, np.intp)
        found = np.flatnonzero(leverage >= np.maximum(REMOTE, 3 * self._usual_leverage()))
        return found[np.argsort(-leverage[found])]

    def _usual_leverage(self) -> Vector:
        """What each row would have from its cells and its weight alone."""
        design, columns = self.model.design, self.survey.rows.columns
        factors_by_term = [
            [design.factors.index(node) for node in term if node in design.factors] for term in design.formula.terms
        ]
        numeric_terms = factors_by_term.count([])
        usual: Vector = np.full(columns.size, numeric_terms + 1.0) / self.survey.n
        for factors in filter(None, factors_by_term):
            cell = cells([columns.factors[k] for k in factors])[0]
            usual += 1 / np.bincount(cell)[cell]
        if (weights := columns.weights) is not None:
            usual *= np.maximum(weights / weights.mean(), 1)
        return usual

    def shift_without(self, rows: Index) -> tuple[Vector, float] | None:
        """The least-squares coefficients without some rows, and Cook's distance of those together."""
        estimate = self.model.baseline.estimate
        own = Rows(estimate, self.survey.rows.used.take(rows))
        basis, e = own.basis(), own.weighted(own.residual)
        # Either of two systems gives the change (Woodbury), so the smaller is solved.
        is_by_rows = len(e) < len(basis)
        taken = basis.T @ basis if is_by_rows else basis @ basis.T
        rest = np.eye(len(taken)) - taken
        if np.linalg.eigvalsh(rest)[0] < 1e-9:
            return None
        change = basis @ np.linalg.solve(rest, e) if is_by_rows else np.linalg.solve(rest, basis @ e)
        distance = float(change @ change / (estimate.rank * estimate.sigma**2))
        return estimate.coef - estimate.coefficients.directions @ change, distance
