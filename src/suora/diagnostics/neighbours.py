"""The sign of dependence: residuals of neighbouring rows that correlate."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from suora.core.distributions import t_p_value
from suora.core.order import Run
from suora.core.types import Index
from suora.data.column import encode_keys
from suora.diagnostics.residuals import normal_scores, standard_scores
from suora.diagnostics.signs import Sign
from suora.diagnostics.study import Study

LEAST_CORRELATION, LEAST_PAIRS = 0.2, 5


class Pairs(NamedTuple):
    earlier: Index
    later: Index
    order: str
    sort: Literal["series", "panel", "same time"] = "series"


def dependence(study: Study, clusters: Sequence[str] = ()) -> Sign:
    """With `clusters`, only between rows that share none."""
    apart = (_apart(pairs, study, clusters) for pairs in _pairings(study))
    signs = [_correlation(study, pairs) for pairs in apart if len(pairs.earlier) >= LEAST_PAIRS]
    return min(signs, key=lambda sign: (sign.p_value, -abs(sign.size))) if signs else Sign()


def _apart(pairs: Pairs, study: Study, clusters: Sequence[str]) -> Pairs:
    for name in clusters:
        codes = encode_keys(study.block.columns, [name]).codes
        differ = codes[pairs.earlier] != codes[pairs.later]
        pairs = pairs._replace(earlier=pairs.earlier[differ], later=pairs.later[differ])
    return pairs


def gain_of_dependence(sign: Sign, study: Study) -> float:
    """That of first-order autoregression."""
    return -(study.df - 1) * math.log(1 - sign.size**2)


def is_sorted_by_response(study: Study) -> bool:
    """Then residuals follow one another, whatever the errors did, unless the order is that of x as well."""
    rows = study.rows
    return study.design.time is None and Run.of(rows.response).is_sorted and not Run.of(rows.trend).is_sorted


def _pairings(study: Study) -> Iterator[Pairs]:
    time, times, positions = study.design.time, study.rows.times, study.block.positions
    rows = np.arange(study.n)
    is_adjacent = positions[1:] // study.run == positions[:-1] // study.run if study.run else np.ones(study.n - 1, bool)
    steps = np.diff(times)
    if time is None or (steps > 0).all() or (steps < 0).all():
        yield Pairs(rows[:-1][is_adjacent], rows[1:][is_adjacent], time or "the rows")
        return
    order = np.argsort(times, kind="stable")
    is_tied = np.diff(times[order]) == 0
    if is_tied.mean() < 0.2:
        if not study.run:
            yield Pairs(order[:-1], order[1:], time)
        return
    # Repeated dates are no series. Either each unit's rows come together, or each date has the units in one order.
    yield Pairs(order[:-1][is_tied], order[1:][is_tied], time, "same time")
    is_onward = is_adjacent & (np.sign(steps) == np.sign(np.median(steps)))
    if np.median(steps):
        yield Pairs(rows[:-1][is_onward], rows[1:][is_onward], time, "panel")
    elif not study.run:
        starts = np.flatnonzero(np.append(True, ~is_tied))
        place = rows - np.repeat(starts, np.diff(starts, append=study.n))
        by_place = np.argsort(place, kind="stable")
        is_same = np.diff(place[by_place]) == 0
        yield Pairs(order[by_place[:-1][is_same]], order[by_place[1:][is_same]], time, "panel")


def _correlation(study: Study, pairs: Pairs) -> Sign:
    """Of normal scores, so that neither an outlier nor a funnel makes or hides it."""
    z = np.empty(study.n)
    z[np.argsort(study.std)] = standard_scores(normal_scores(study.n))
    count = len(pairs.earlier)
    observed = z[pairs.earlier] @ z[pairs.later] / (count + 1)
    r = float(np.clip(observed - _expected(study, pairs), -0.999, 0.999))
    p_value = float(t_p_value(r * np.sqrt(min(count + 1, study.df + 2)), np.inf))
    return Sign(p_value, r, 2 * r * r >= LEAST_CORRELATION**2, pairs.order, pairs.sort)


def _expected(study: Study, pairs: Pairs) -> float:
    """Fitting makes neighbours' residuals correlate a little even when the errors do not."""
    if study.basis is not None:
        overlap = -np.vdot(study.basis[:, pairs.earlier], study.basis[:, pairs.later])
    else:
        # Without a basis, random signs stand for the errors (Hutchinson).
        noise = study.left_of(np.random.default_rng(0).choice([-1.0, 1.0], (16, study.n)))
        overlap = np.vdot(noise[:, pairs.earlier], noise[:, pairs.later]) / len(noise)
    return float(overlap / len(pairs.earlier) * study.n / study.df)
