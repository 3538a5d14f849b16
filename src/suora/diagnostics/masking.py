"""Rows that do not belong with the others, also where they hide one another."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from suora.core.distributions import t_quantile
from suora.core.rounding import rounding_step
from suora.core.types import Index, Mask, Matrix, Vector
from suora.diagnostics.signs import charge_for
from suora.diagnostics.study import Study

FAR_OUT, LEAST_GAP = 3.0, 0.4
"""A far cluster is so many of the others' deviations out in x, beyond a gap of this share of the others' range."""
LARGEST_SHARE = 0.3
"""Of the rows, that may be strays."""
OFF = 3.0
"""In standard deviations of the others."""


class Strays(NamedTuple):
    rows: Index
    gain: float
    charge: float
    sizes: Vector
    """How many standard deviations each is from the fit of the others."""
    is_far_out: bool = False

    @property
    def score(self) -> float:
        return self.gain - self.charge


def find_strays(study: Study) -> Strays | None:
    """The set of rows whose leaving out gains most, after a charge for all the sets that could have been chosen."""
    worst = np.array([np.argmax(np.abs(study.student))])
    found: list[Strays | None] = [_single(study, worst)]
    if study.basis is not None and study.df > 5:
        search = _Search(study, study.basis)
        far = list(far_clusters(study))
        found += [search.judged(rows, is_far_out=True) for rows in far]
        for strays in filter(None, (search.judged(rows) for rows in search.unmasked() if len(rows) > 1)):
            found.append(strays._replace(is_far_out=any(np.isin(rows, strays.rows).all() for rows in far)))
    elif len(beyond := np.flatnonzero(study.student**2 > _charge(study.n, 1))) > 1:
        share = min(float(np.sum(study.std[beyond] ** 2)) / study.df, 1 - 1e-12)
        gain = -study.df * math.log(1 - share)
        found.append(Strays(beyond, gain, _charge(study.n, len(beyond)), study.student[beyond]))
    far_off = (strays for strays in found if strays and np.abs(strays.sizes).max() > OFF)
    return max(far_off, key=lambda strays: strays.score, default=None)


def _single(study: Study, row: Index) -> Strays:
    gain = (study.df - 1.5) * math.log1p(float(study.student[row[0]]) ** 2 / (study.df - 1))
    return Strays(row, gain, _charge(study.n, 1), study.student[row])


def _charge(n: int, k: int) -> float:
    """For every set of k rows that could have been chosen."""
    log_sets = special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)
    # Past e^600 the count would soon overflow, and a χ² that far out grows by twice the logarithm.
    return charge_for(k, math.exp(min(log_sets, 600)) / 3) + 2 * max(log_sets - 600, 0)


def far_clusters(study: Study) -> Iterator[Index]:
    """Rows beyond a wide gap in some predictor."""
    for values in (side * axis.values for axis in study.axes if axis.node for side in (1, -1)):
        ordered = np.sort(values)
        ordered -= ordered[0]
        others = np.arange(len(ordered) - int(LARGEST_SHARE * study.n), len(ordered))
        mean, mean_square = (np.cumsum(ordered**k)[others - 1] / others for k in (1, 2))
        beyond, before = ordered[others], ordered[others - 1]
        has_gap = (before > 0) & (beyond > (1 + LEAST_GAP) * before)
        is_far_out = (beyond - mean) ** 2 > FAR_OUT**2 * (mean_square - mean**2)
        for count in others[has_gap & is_far_out][:1]:
            if not _is_planned(values):
                yield np.sort(np.argsort(values)[count:])


def _is_planned(values: Vector) -> bool:
    """The end of a dilution series, or of a range of replicated settings, is where a bend would show."""
    settings, counts = np.unique(values, return_counts=True)
    steps = np.diff(settings)
    ratios = steps[1:][-2:] / steps[:-1][-2:]
    is_geometric = len(steps) > 3 and ratios[0] > 1.3 and bool(np.isclose(ratios[0], ratios[1], 0.02))
    is_replicated = counts.min() > max(1, counts.max() / 3)
    return bool(is_geometric or is_replicated)


class _Search:
    def __init__(self, study: Study, basis: Matrix) -> None:
        self.study, self.basis, self.e = study, basis, study.e
        # Rounding alone scatters so much, though a chosen few rows may fit exactly.
        step = rounding_step(study.rows.response) * study.root_weights.min()
        self._least_variance = np.clip(step**2 / 12, 1e-28 * study.sse, study.sse / study.df)

    def _fit(self, kept: Mask) -> tuple[Vector, Matrix]:
        """The residuals of all rows from a fit to some, and the inverse of that fit's cross-products."""
        own = self.basis * kept
        inverse: Matrix = np.linalg.inv(own @ own.T + 1e-10 * np.eye(len(own))).astype(float)
        return self.e - (inverse @ (own @ self.e)) @ self.basis, inverse

    def _deviations(self, kept: Mask) -> tuple[Vector, float]:
        residual, inverse = self._fit(kept)
        df = max(int(kept.sum()) - len(self.basis), 1)
        sse = max(float(residual[kept] @ residual[kept]), df * self._least_variance)
        variance = sse / df
        distance = np.einsum("jm,jm->m", inverse @ self.basis, self.basis)
        return residual / np.sqrt(variance * np.where(kept, 1, 1 + distance)), sse

    def unmasked(self) -> Iterator[Index]:
        """Trim to the rows that fit best, from two starts, and then take back all that are not far off."""
        n = self.study.n
        size = max(int((1 - LARGEST_SHARE) * n) + 1, len(self.basis) + 3)
        if size >= n:
            return
        positions = np.array([_robust_scores(axis.values) for axis in self.study.axes if axis.node] or [np.zeros(n)])
        for badness in (np.abs(self.study.student), (positions**2).sum(axis=0)):
            kept = self._with_near_rows(self._trimmed(badness, size))
            yield np.flatnonzero(~kept)

    def _trimmed(self, badness: Vector, size: int) -> Mask:
        """A few of the concentration steps of least trimmed squares."""
        for _ in range(3):
            kept: Mask = badness <= np.partition(badness, size - 1)[size - 1]
            badness = np.abs(self._fit(kept)[0])
        return kept

    def _with_near_rows(self, kept: Mask) -> Mask:
        for _ in range(8):
            sizes = np.abs(self._deviations(kept)[0])
            df = np.count_nonzero(kept) - len(self.basis)
            bound = max(OFF, float(t_quantile(0.1 / self.study.n, df)))
            if not (near := ~kept & (sizes < bound)).any():
                break
            kept = kept | near
        return kept

    def judged(self, rows: Index, is_far_out: bool = False) -> Strays | None:
        """A far cluster was found by x alone, so no search among sets is charged."""
        study, kept = self.study, np.ones(self.study.n, bool)
        kept[rows] = False
        if study.df - len(rows) < 3:
            return None
        sizes, sse = self._deviations(kept)
        gain = (study.df - len(rows) / 2 - 1) * math.log(study.sse / sse)
        charge = charge_for(len(rows)) if is_far_out else _charge(study.n, len(rows))
        return Strays(rows, gain, charge, sizes[rows], is_far_out)


def _robust_scores(values: Vector) -> Vector:
    centred = values - np.median(values)
    return np.asarray(centred / (np.median(np.abs(centred)) or np.abs(centred).mean() or 1))
