"""The sign of a bend: curves that explain some of the residuals."""

from collections.abc import Iterator

import numpy as np

from suora.core.distributions import f_p_value
from suora.core.types import Matrix
from suora.diagnostics.residuals import orthonormal, standard_scores, unit
from suora.diagnostics.signs import Sign, ranks_of
from suora.diagnostics.study import Axis, Study
from suora.inference.replicates import split_residuals

LEAST_SHARE = 0.01
NO_ROOM_TO_BEND = "No predictor takes enough values for a bend to show."


def bend(study: Study) -> Sign:
    """The next two powers of each axis, and of its ranks where those tell more."""
    count, axes = 2 if study.df > 5 else 1, study.axes
    if all(axis.node is None for axis in axes):
        return Sign()
    curves = [(axis.name, curve[:count]) for axis in axes for curve in _curves(axis)]
    weighted = np.vstack([curve for _, curve in curves]) * study.root_weights
    left = study.left_of(unit(weighted)).reshape(len(curves), count, -1)
    signs = []
    for (name, _), directions in zip(curves, left, strict=True):
        if 0 < len(basis := orthonormal(directions)) < study.df:
            share = min(float(np.sum((basis @ study.e) ** 2)) / study.sse, 1 - 1e-16)
            df, df_resid = len(basis), study.df - len(basis)
            f = share / (1 - share) * df_resid / df
            signs.append(Sign(float(f_p_value(f, df, df_resid)), share, share >= LEAST_SHARE, name))
    if not signs:
        return Sign()
    strongest = min(signs, key=lambda sign: (sign.p_value, -sign.size, sign.along))
    axes_tried = len({sign.along for sign in signs})
    return strongest._replace(p_value=min(strongest.p_value * axes_tried, 1))


def _curves(axis: Axis) -> Iterator[Matrix]:
    u = standard_scores(axis.values)
    if axis.degree == 0:
        # A spline has taken the low powers, so only faster waves can be left.
        turns = np.pi * (ranks_of(axis.values) / np.sqrt(12) + 0.5)
        yield from (np.cos(np.outer([k, k + 1], turns)) for k in (3, 5, 7))
        return
    first = u * u if axis.degree == 1 else u ** (axis.degree + 1)
    yield np.array([first, first * u])
    is_skewed = abs(np.mean(u * u * u)) > 0.7
    if is_skewed:
        rank = ranks_of(axis.values)
        yield np.array([rank, rank * rank])


def lack_of_fit(study: Study) -> Sign:
    """Against the pure error of replicates. Its size is F."""
    found = split_residuals(study.rows.settings, study.e, study.root_weights, study.n - study.df)
    if found is None or not found.within:
        return Sign()
    return Sign(found.p_value, found.statistic, found.statistic > 2 and found.between > 0.1 * study.sse)
