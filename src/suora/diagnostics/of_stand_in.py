"""The verdicts on a model with absorbed effects or instruments.

Its residuals are tied together within each level, so their patterns would mislead. Each check asks instead what the
fault would do: whether other errors are larger, or whether a square or a row changes the answer.
"""

from functools import cached_property

import numpy as np
from scipy import special

from suora.core.distributions import t_p_value
from suora.core.types import Index, Matrix, Vector
from suora.data.block import concatenate
from suora.diagnostics.check import Check
from suora.diagnostics.study import Remedy, operand_degrees
from suora.formula import evaluate
from suora.formula.syntax import Node, power
from suora.model.model import Model
from suora.model.naming import rows_named
from suora.model.rows import Rows
from suora.wording import figure, p_phrase, quoted

SURE_Z, DOUBTFUL_Z, MATTERING_RATIO = 3.0, 2.0, 1.15
"""Other errors are larger if that is so many standard deviations from chance, and by at least that factor."""
GROSS_RATIO, SURE_RATIO = 1.6, 2.2
"""Few units can never reach those deviations, so errors this much larger are doubtful, or a problem, anyway."""
MOST_SQUARED, LEAST_SHARE_BENT = 8, 0.01
FEW_UNITS = 4


class StandInVerdicts:
    def __init__(self, model: Model) -> None:
        assert model.stand_in
        self.model, self.stand_in, self.estimate = model, model.stand_in, model.stand_in.model.estimate
        self.rows = Rows(self.estimate, next(self.stand_in.model.passes().source.blocks()), trusting=True)
        self.e, self.basis = self.rows.weighted(self.rows.residual), self.rows.basis()
        self.live = np.flatnonzero(~self.estimate.aliased)[self.estimate.intercept :]
        self.withstands, self.units = self.estimate.covariance.withstands, self.stand_in.units

    def all(self) -> list[Check]:
        shape = Check("normality", "not applicable", "These residuals do not show the shape of the errors reliably.")
        return [self.linearity(), self.independence(), self.spread(), self.outliers(), self.influence(), shape]

    @cached_property
    def pulls(self) -> Matrix:
        """What a residual of 1 in each row would do to each coefficient."""
        return np.asarray(self.estimate.coefficients.directions[self.live] @ self.basis)

    @cached_property
    def scores(self) -> Matrix:
        """Allowing for what the fit took out of the residuals."""
        return np.asarray(self.pulls * (self.e * np.sqrt(self.estimate.n / self.estimate.df_resid)))

    def _summed(self, values: Matrix) -> Matrix:
        """Within each unit, if there are units."""
        return values if self.units is None else np.array([np.bincount(self.units, own) for own in values], float)

    def _compared(self, name: str, cause: str, other: Matrix, own: Matrix, remedy: Remedy, advice: str) -> Check:
        """`other` and `own` are the parts of each coefficient's variance, with and without allowing for the fault."""
        excess, ratios = other - own, np.sqrt(other.sum(axis=1) / own.sum(axis=1))
        # Among many coefficients, one will stand out further by chance.
        z = excess.sum(axis=1) / np.linalg.norm(excess, axis=1) - np.sqrt(2 * np.log(len(ratios))) / 3
        is_sure = (z > SURE_Z) & (ratios > MATTERING_RATIO) | (ratios > SURE_RATIO)
        shows = (z > DOUBTFUL_Z) & (ratios > MATTERING_RATIO) | (ratios > GROSS_RATIO)
        worst = int(np.argmax(np.nan_to_num(ratios) * (is_sure if is_sure.any() else shows)))
        if not shows.any():
            return Check(name, "ok", f"No sign of {cause} that would change the standard errors.")
        term = quoted(self.model.estimate.terms[self.live[worst]])
        size = f"{figure(ratios[worst], 2)} times as large, or more"
        seen = f"Allowing for {cause} makes the standard error of {term} {size}."
        return Check(name, "problem" if is_sure.any() else "doubtful", seen, advice, remedy=remedy)

    def spread(self) -> Check:
        if "constant_variance" in self.withstands:
            return Check("constant_variance", "ok", "The standard errors allow for unequal spread.")
        parts = self._summed(self.scores**2), self._summed((self.pulls * self.estimate.sigma) ** 2)
        advice = "Use standard errors that allow for this."
        return self._compared("constant_variance", "unequal spread", *parts, {"vcov": "HC1"}, advice)

    def independence(self) -> Check:
        if "independence" in self.withstands:
            return Check("independence", "ok", f"The standard errors are {self.estimate.covariance.label}.")
        absorption = self.model.estimate.absorption
        if absorption is None or len(absorption.factors[0].labels) < FEW_UNITS:
            advice = "If the rows come in groups or in a series, cluster the errors or use HAC errors."
            return Check("independence", "not applicable", f"There are no units within which to judge it. {advice}")
        factor, is_robust = absorption.factors[0], "constant_variance" in self.withstands
        # A level's own effect costs its sum of scores nothing.
        clustered = self._summed(self.scores) ** 2 * (1 - len(factor.labels) / self.estimate.n)
        own = self.scores**2 if is_robust else (self.pulls * self.estimate.sigma) ** 2
        column = factor.term[0].variables[0]
        remedy: Remedy = {"cluster": column}
        if is_robust and self.estimate.covariance.kind != "bootstrap":
            remedy["vcov"] = None
        cause, advice = f"dependence within each {factor.name}", f"Cluster the errors by {column}."
        return self._compared("independence", cause, clustered, self._summed(own), remedy, advice)

    def linearity(self) -> Check:
        if self.model.estimate.stages:
            return Check("linearity", "not applicable", "Residuals follow an instrumented variable by design.")
        nodes = [node for node, degree in operand_degrees(self.model.design).items() if degree == 1][:MOST_SQUARED]
        p, shares = self._bends(self._squares(nodes)) if nodes else np.empty((2, 0))
        if not (count := int(np.isfinite(p).sum())):
            return Check("linearity", "not applicable", "No predictor has room to bend within the levels.")
        k = int(np.argmin(charged := np.where(shares > LEAST_SHARE_BENT, p * count, 1)))
        if not charged[k] < 0.01:
            return Check("linearity", "ok", "No sign of a bend that matters within the levels.")
        seen = f"The square of {nodes[k].label} explains {shares[k]:.0%} of the residuals ({p_phrase(p[k])})."
        advice = f"Add {power(nodes[k], 2).label}, or try another scale for it or for the response."
        return Check("linearity", "problem" if charged[k] < 0.002 else "doubtful", seen, advice)

    def _squares(self, nodes: list[Node]) -> Matrix:
        """What the model leaves of them, at unit length; NaN if that is nothing."""

        def values(rows: Rows) -> Matrix:
            return np.array([evaluate.numbers(node, rows.used, rows.design.learnt) for node in nodes], float)

        assert self.stand_in.take_out
        squares = self.model.passes().gather(values, len(nodes))
        squares = (squares - squares.mean(axis=1, keepdims=True)) ** 2
        sizes = np.linalg.norm(self.rows.weighted(squares), axis=1)
        self.stand_in.take_out(squares)
        left = self.rows.weighted(squares)
        left -= left @ self.basis.T @ self.basis
        norms = np.linalg.norm(left, axis=1)
        return np.asarray(left / np.where(norms > 1e-6 * sizes, norms, np.nan)[:, None])

    def _bends(self, left: Matrix) -> tuple[Vector, Vector]:
        """The p-value of each square, under the largest of three kinds of errors, and the share that it explains."""
        slopes = left @ self.e
        scores = left * (self.e - slopes[:, None] * left)
        by_row = (scores**2).sum(axis=1) * self.estimate.n / self.estimate.df_resid
        by_unit = (self._summed(scores) ** 2).sum(axis=1)
        variance = np.maximum(np.maximum(by_row, by_unit), self.estimate.sigma**2)
        # In effect so many units carry each square, and they give its degrees of freedom.
        carrying = 1 / (self._summed(left**2) ** 2).sum(axis=1)
        p = t_p_value(slopes / np.sqrt(variance), np.clip(carrying - 1, 3, self.estimate.df_resid))
        return p, slopes**2 / (self.e @ self.e)

    def _doubt(self, name: str, rows: Index, said: str, advice: str) -> Check:
        positions, passes = self.rows.positions[rows], self.model.passes()
        blocks = passes.each(lambda own: own.used.take(np.flatnonzero(np.isin(own.positions, positions))))
        named = rows_named(passes.source, concatenate(list(blocks)), self.model.design.label)
        return Check(name, "doubtful", f"{named} {said}", advice, tuple(np.sort(positions).tolist()))

    def outliers(self) -> Check:
        sizes = np.abs(self.e) / (1 if self.units is None else np.sqrt(1 - 1 / np.bincount(self.units))[self.units])
        # An outlier must not inflate the scale that it is judged by.
        capped = np.minimum(sizes, 3 * sizes.std() + 3 * sizes.mean())
        sizes /= np.sqrt(np.mean(capped**2))
        # Real residuals have longer tails than normal ones.
        far = np.flatnonzero(sizes > -1.3 * special.ndtri(0.005 / self.estimate.n))
        if not len(far):
            return Check("outliers", "ok", "No sign of outliers.")
        said = f"{'lies' if len(far) == 1 else 'lie up to'} {sizes.max():.1f} standard deviations from the fit."
        advice = "Look for a mistake there, or try another scale for the response."
        return self._doubt("outliers", far[np.argsort(-sizes[far])[:100]], said, advice)

    def influence(self) -> Check:
        leverage = np.minimum(np.einsum("jm,jm->m", self.basis, self.basis), 0.9)
        se = np.fmax(self.estimate.se[self.live], np.linalg.norm(self.pulls, axis=1) * self.estimate.sigma)
        moves = np.abs(self.pulls * (self.e / (1 - leverage))) / se[:, None]
        column, row = np.unravel_index(moves.argmax(), moves.shape)
        if not moves[column, row] > max(1, 8 / np.sqrt(self.estimate.df_resid)):
            return Check("influence", "ok", "No sign of a row that decides the fit.")
        term = quoted(self.model.estimate.terms[self.live[column]])
        said = f"moves {term} by about {figure(moves[column, row], 2)} standard errors."
        return self._doubt("influence", np.array([row]), said, "See whether the finding holds without it.")
