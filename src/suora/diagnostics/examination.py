"""Looks at a model's residuals in turn, each time with the faults found so far taken out."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from suora.core.distributions import t_p_value, t_quantile
from suora.core.labels import cells
from suora.core.order import Run
from suora.core.types import Index, Vector
from suora.diagnostics import patterns
from suora.diagnostics.patterns import ALPHA, FITTED, Axis, Circumstances, Pattern
from suora.diagnostics.residuals import Residuals
from suora.diagnostics.survey import Survey
from suora.formula import evaluate
from suora.formula.syntax import Node
from suora.lazy import lazy
from suora.model.model import Model

FEW_ROWS = 1000


@dataclass
class Examination:
    """Of a least-squares model with residuals to look at."""

    model: Model
    survey: Survey

    @np.errstate(all="ignore")
    def __post_init__(self) -> None:
        rows, live = self.survey.rows, ~self.model.estimate.aliased
        self.all = Residuals(rows.basis()[live], rows.weighted(rows.residual))
        self.suspects = self._suspects()
        kept = self.survey.sampled.copy()
        kept[self.suspects] = False
        residuals, about = (
            self.all if kept.all() else self.all.among(kept),
            _setting(self.model, self.survey).among(kept),
        )
        self.bend = self.funnel = self.serial = self.shape = Pattern()
        self.typical = float(np.abs(residuals.e).max())
        """The largest residual once the suspects are out."""
        noise = 1e-10 * np.abs(self.all.e).max()
        if self.typical > noise:
            self.bend, residuals = patterns.bend(residuals, about)
        if self.bend.found:
            residuals = patterns.straightened(residuals, about, self.bend.along)
        if np.abs(residuals.e).max() > noise and residuals.df > 2:
            self._examine_scatter(residuals, about)

    def _examine_scatter(self, residuals: Residuals, about: Circumstances) -> None:
        judged = ~np.isnan(residuals.std)
        self.funnel, even = patterns.funnel(residuals.std[judged], about if judged.all() else about.among(judged))
        std = np.zeros(residuals.n)
        std[judged] = even
        if not self.is_sorted_by_response:
            self.serial = patterns.serial(std, residuals, about)
        self.shape = patterns.shape(even)

    @lazy
    def is_sorted_by_response(self) -> bool:
        """Then residuals follow one another, whatever the errors did, unless the order is that of x as well."""
        rows = self.survey.rows
        is_by_response = Run.of(rows.response).is_sorted and not Run.of(rows.trend).is_sorted
        return is_by_response and self.model.design.time is None

    @property
    def lacks_neighbours(self) -> bool:
        """A sample of rows that are not in the order of time holds few that are neighbours in it."""
        time = self.model.design.time
        return (
            time is not None and not self.survey.is_complete and not Run.of(self.survey.rows.variable(time)).is_sorted
        )

    def critical(self, df_resid: int) -> float:
        """Bonferroni's bound on a studentised residual, with room for the slight excess of all real tails."""
        n = self.survey.n
        return max(float(t_quantile(ALPHA / (2 * n), df_resid - 1)) * (1.2 if n > FEW_ROWS else 1), 3.5)

    def _suspects(self) -> Index:
        """Take out the worst row in turn, since one outlier can hide another (Rosner 1983)."""
        if self.survey.n > FEW_ROWS:
            size = np.abs(self.survey.measures["student_residual"])
            beyond = np.flatnonzero(size > self.critical(self.model.estimate.df_resid))
            return beyond[np.argsort(-size[beyond])]
        left, residuals, taken, count = np.arange(self.all.n), self.all, [], 0
        for step in range(int(np.clip(self.all.df // 8, 1, 6))):
            size = np.nan_to_num(np.abs(residuals.student), posinf=1e300)
            worst = int(size.argmax())
            taken.append(left[worst])
            count = step + 1 if size[worst] > self.critical(residuals.df) else count
            if size[worst] < 2 or size[worst] == 1e300:
                break
            residuals, left = residuals.among(np.arange(len(left)) != worst), np.delete(left, worst)
        return np.array(taken[:count], np.intp)

    @lazy
    def outliers(self) -> Index:
        """A bend, a funnel or a long tail has extreme rows of its own. An outlier must stand far apart from those."""
        if not (self.bend.found or self.funnel.found or self.shape.found):
            return self.suspects
        size = np.abs(self.all.e[self.suspects]) / (1 - self.survey.measures["leverage"][self.suspects])
        order = np.argsort(-size)
        gaps = np.flatnonzero(size[order] > 3.5 * np.append(size[order][1:], self.typical))
        return self.suspects.take(order[: gaps.max(initial=-1) + 1])

    @lazy
    def influential(self) -> Index:
        """Rows that move the fit by Cook's distance of 1, being far out in x or in y, or that hold it up alone."""
        found, n = self.survey.measures, self.survey.n
        leverage, distance = found["leverage"], np.nan_to_num(found["cooks_d"])
        is_remote = leverage >= np.maximum(0.5, 3 * self._usual_leverage())
        is_off = n * t_p_value(found["student_residual"], self.model.estimate.df_resid - 1) < 2 * ALPHA
        rows = np.flatnonzero(((distance > 1) & (is_remote | is_off)) | (is_remote & (leverage > 0.95)))
        return rows[np.argsort(-leverage[rows])]

    def _usual_leverage(self) -> Vector:
        """p/n, but the terms of a level are shared among its own rows alone, and a heavy row is meant to count."""
        design, factors, n = self.model.design, self.survey.rows.columns.factors, self.survey.n
        of_terms = [
            [design.factors.index(node) for node in term if node in design.factors] for term in design.formula.terms
        ]
        usual = np.full(self.all.n, of_terms.count([]) + 1.0) / n
        for own in filter(None, of_terms):
            cell = cells([factors[k] for k in own])[0]
            usual += np.maximum(1 / np.bincount(cell)[cell] - 1 / self.all.n, 0)
        weights = self.survey.rows.columns.weights
        return np.asarray(usual if weights is None else usual * np.maximum(weights / weights.mean(), 1))

    def coefficients_without(self, rows: Index) -> Vector | None:
        """In closed form; None if the other rows do not determine them."""
        basis, estimate = self.all.basis[:, rows], self.model.estimate
        rest = np.eye(len(basis)) - basis @ basis.T
        if np.linalg.eigvalsh(rest)[0] < 1e-9:
            return None
        change = np.linalg.solve(rest, basis @ self.all.e[rows])
        return np.asarray(estimate.coef - estimate.coefficients.directions[:, ~estimate.aliased] @ change)


def numeric_bases(model: Model) -> dict[Node, int]:
    """Each numeric factor of the terms, taken without its power, and the highest power that it has."""
    degrees: dict[Node, int] = {}
    design = model.design
    for node in (node for term in design.formula.terms for node in term if node not in design.factors):
        is_power = node.op == "^" and node.args[1].value in range(2, 100) and node.args[0] in degrees
        base = node.args[0] if is_power else node
        degrees[base] = max(degrees.get(base, 1), int(node.args[1].value) if is_power else 1)
    return degrees


def _setting(model: Model, survey: Survey) -> Circumstances:
    rows, design = survey.rows, model.design
    bases = numeric_bases(model).items()
    axes = [
        Axis(node.label, evaluate.numbers(node, rows.used, design.learnt).astype(float), degree)
        for node, degree in bases
    ]
    if len(design.predictors) > 1 and axes:
        axes.append(Axis(FITTED, rows.trend))
    factors = {node.label: factor.codes for node, factor in zip(design.factors, rows.columns.factors, strict=True)}
    time = model.design.time
    moments = rows.positions if time is None else rows.variable(time)
    is_in_runs = not survey.is_complete and Run.of(moments.astype(float)).is_sorted
    order = np.argsort(np.argsort(moments, kind="stable"))
    return Circumstances(
        rows.weighted(np.ones(len(order))), axes, factors, order, rows.positions // survey.run * is_in_runs
    )
