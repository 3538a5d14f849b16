"""Clustered and HAC errors for many small groups at once. A cell is one cluster, or one time, of one group."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from suora.core.arithmetic import ratio
from suora.core.types import Index, Mask, Matrix, PerGroup
from suora.data.block import concatenate
from suora.data.column import encode_keys
from suora.estimators.choice import Choice
from suora.estimators.covariances import clustered, long_run, serial
from suora.estimators.covariances.blindness import on_blind, products_by, spanned
from suora.estimators.covariances.sandwich import DEPENDENCE
from suora.estimators.covariances.shares import shares_in
from suora.limits import VALUES_IN_MEMORY
from suora.messages import Message
from suora.model.covariance import root_of
from suora.model.estimate import Estimate
from suora.model.few_clusters import WHOLE_SHARE, Shares
from suora.model.model import Model
from suora.model.rows import Rows
from suora.model.together import Together
from suora.wording import counted

MANY_GROUPS = 20


@dataclass
class GroupErrors:
    covariance: Together
    failures: dict[int, Message] = field(default_factory=dict)
    notes: dict[int, list[Message]] = field(default_factory=dict)


def can_take_together(estimate: Estimate, choice: Choice) -> bool:
    """Few groups or large ones lose nothing by being taken in turn, which needs less memory."""
    is_covered = choice.vcov == "HAC" or (len(choice.clusters) == 1 and choice.vcov != "bootstrap")
    has_room = estimate.n.sum() * len(estimate.terms) ** 2 <= VALUES_IN_MEMORY
    are_small = len(estimate.n) >= MANY_GROUPS and estimate.n.max() <= serial.MOST_PERIODS
    return bool(is_covered and has_room and are_small)


def errors_of_groups(model: Model, choice: Choice) -> GroupErrors:
    cells, is_unfitted = _Cells.of(model, choice.clusters), model.estimate.is_unfitted
    if choice.clusters:
        errors = _clustered(cells, choice)
    else:
        errors = _by_cosines(cells) if choice.lags is None else _newey_west(cells, choice.lags)
    errors.notes = {k: said for k, said in sorted(errors.notes.items()) if not (is_unfitted[k] or k in errors.failures)}
    return errors


@dataclass
class _Cells:
    estimate: Estimate
    basis: Matrix
    cell: Index
    """Of each row. They are numbered by group, and then in order."""
    scores: Matrix
    group: Index
    """Of each cell."""
    counts: Index
    """Of the cells of each group."""

    @classmethod
    def of(cls, model: Model, clusters: tuple[str, ...]) -> _Cells:
        def parts(rows: Rows) -> tuple[Any, ...]:
            group = rows.columns.group and rows.columns.group.codes
            return rows.basis(), rows.weighted(rows.residual), group, rows.used if clusters else rows.times

        bases, residuals, groups, keys = zip(*model.passes().each(parts), strict=True)
        if clusters:
            codes = encode_keys(concatenate(keys).columns, clusters).codes
        else:
            codes = np.unique(np.concatenate(keys), return_inverse=True)[1]
        basis, size = np.hstack(bases), codes.max() + 1
        numbers, cell = np.unique(np.concatenate(groups) * size + codes, return_inverse=True)
        scores = np.array([np.bincount(cell, own) for own in basis * np.concatenate(residuals)], float)
        group = numbers // size
        return cls(model.estimate, basis, cell, scores, group, np.bincount(group, minlength=len(model.estimate.n)))

    def products(self, vectors: Matrix, group: Index) -> Matrix:
        return products_by(vectors, group, len(self.counts))

    def hidden(self, shares: Shares) -> Matrix | None:
        is_whole = shares.values >= WHOLE_SHARE
        return spanned(self.products(shares.vectors[is_whole].T, self.group[shares.cluster[is_whole]]))

    def alike(self, chosen: Mask) -> Iterator[tuple[Index, Index]]:
        """Groups with as many cells and the same aliased terms, and the cells of each in a row."""
        groups, starts = np.flatnonzero(chosen), np.cumsum(self.counts) - self.counts
        traits = np.vstack([self.counts, self.estimate.aliased])[:, groups]
        order = np.lexsort(traits)
        changes = np.flatnonzero(np.diff(traits[:, order]).any(axis=0)) + 1
        for own in np.split(groups[order], changes) if len(groups) else ():
            yield own, starts[own, None] + np.arange(self.counts[own[0]])

    def covariance(self, meat: Matrix, df: PerGroup, kind: str, label: str, **more: Any) -> Together:
        has_errors = (self.estimate.df_resid > 0) & ~self.estimate.is_unfitted & (df > 0)
        root = root_of(meat) * np.where(has_errors, 1, np.nan)
        return Together(root, np.where(df > 0, df, np.nan), kind, label, DEPENDENCE, **more)

    def failing(self, which: Mask, reason: Message) -> dict[int, Message]:
        return dict.fromkeys(np.flatnonzero(which & ~self.estimate.is_unfitted).tolist(), reason)

    def blind_notes(self, covariance: Together, units: list[str]) -> dict[int, list[Message]]:
        """`units` has, for each group, what its blind terms would rest on."""
        if covariance.hidden is None:
            return {}
        is_blind = covariance.is_blind(self.estimate.coefficients.directions) & (self.estimate.df_resid > 0)
        blind = np.flatnonzero(is_blind.any(axis=0)).tolist()
        return {k: on_blind(self.estimate.terms, is_blind[:, k], units[k]) for k in blind}


def _clustered(cells: _Cells, choice: Choice) -> GroupErrors:
    estimate, counts, column = cells.estimate, cells.counts, choice.clusters[0]
    shares = shares_in(cells.basis.T, cells.cell)
    meat = cells.products(cells.scores, cells.group) * clustered.cr1_factor(counts, estimate.n, estimate.rank)
    label = f"clustered by {column} (CR1)"
    hidden, is_rough = cells.hidden(shares), np.zeros(len(counts), bool)
    covariance = cells.covariance(meat, counts - 1, "cluster", label, hidden=hidden, is_rough=is_rough)
    if choice.vcov != "CR1":
        covariance = _with_cr2(cells, shares, covariance, choice)
    with_cr1 = np.flatnonzero(~covariance.is_rough & (counts > 1)).tolist()
    notes = {k: clustered.roughness(int(counts[k])) for k in with_cr1}
    for k, said in cells.blind_notes(covariance, [clustered.one_cluster(choice.clusters)] * len(counts)).items():
        notes[k] = notes.get(k, []) + said
    return GroupErrors(covariance, cells.failing(counts < 2, clustered.too_few_clusters(column)), notes)


def _with_cr2(cells: _Cells, shares: Shares, cr1: Together, choice: Choice) -> Together:
    owner = cells.group[shares.cluster]
    meat = cells.products(shares.adjusted(cells.scores).T, owner[np.diff(shares.cluster, prepend=-1) > 0])
    where = " where few clusters carry a term" * (choice.vcov != "CR2")
    label = f"clustered by {choice.clusters[0]} (CR2 with Satterthwaite's degrees of freedom{where})"
    cr2 = cells.covariance(
        meat, cr1.df, "cluster", label, hidden=cr1.hidden, is_rough=cr1.df > 0, shares=shares, owner=owner
    )
    directions = cells.estimate.coefficients.directions
    least = np.fmin.reduce(np.where(cells.estimate.aliased, np.nan, cr2.df_along(directions)))
    is_carried = (least >= clustered.MANY_DF) & (choice.vcov != "CR2")
    if cr1.hidden is not None:
        is_carried &= ~cr1.hidden.any(axis=(0, 1))
    root, df = np.where(is_carried, cr1.root, cr2.root), np.where(is_carried, cr1.df, least)
    return replace(cr2, root=root, df=df, is_rough=cr2.is_rough & ~is_carried)


def _newey_west(cells: _Cells, lags: int) -> GroupErrors:
    estimate, is_fitted = cells.estimate, ~cells.estimate.is_unfitted
    serial.require_lags(lags, int(estimate.n[is_fitted].min()))
    meat = np.zeros(estimate.decomposition.inverse.shape)
    for groups, own in cells.alike(is_fitted):
        meat[..., groups] = long_run.bartlett_meat(cells.scores[:, own].swapaxes(0, 1), lags).T
    is_summed = cells.counts < estimate.n
    is_heavy = np.bincount(cells.cell, (cells.basis**2).sum(axis=0))[cells.cell] >= WHOLE_SHARE
    covariance = cells.covariance(
        meat * ratio(estimate.n, np.maximum(estimate.df_resid, 1)),
        np.where(is_summed, cells.counts - 1, estimate.df_resid),
        "HAC",
        serial.label_of(estimate.design, f"Newey-West with {counted(lags, 'lag')}", is_summed.any()),
        hidden=cells.hidden(shares_in(cells.basis.T[is_heavy], cells.cell[is_heavy])),
        is_rough=np.zeros_like(is_summed),
    )
    units = np.where(is_summed, "one time", "one row").tolist()
    return GroupErrors(covariance, notes=cells.blind_notes(covariance, units))


def _by_cosines(cells: _Cells) -> GroupErrors:
    estimate, is_short = cells.estimate, cells.counts < serial.LEAST_PERIODS
    information = products_by(cells.basis, cells.cell, len(cells.group))
    (meat, hidden), df = np.zeros((2, *estimate.decomposition.inverse.shape)), np.zeros(len(is_short))
    for groups, own in cells.alike(~is_short & ~estimate.is_unfitted):
        periods, live = own.shape[1], ~estimate.aliased[:, groups[0]]
        stretches = long_run.stretches_of(periods, len(estimate.terms))
        starts = np.flatnonzero(np.diff(stretches, prepend=-1))
        # `long_run` has the groups on the first axis, not the last.
        by_stretch = np.add.reduceat(np.moveaxis(information[..., own], 2, 0), starts, axis=-1)
        found = long_run.cosine_meat(cells.scores[:, own].swapaxes(0, 1), by_stretch, live)
        meat[..., groups], hidden[..., groups] = (np.moveaxis(part, 0, -1) for part in found)
        df[groups] = long_run.cosine_count(periods)
    label = serial.label_of(estimate.design, "HAC, from cosines after prewhitening", (cells.counts < estimate.n).any())
    covariance = cells.covariance(meat, df, "HAC", label, hidden=hidden if hidden.any() else None, is_rough=df > 0)
    notes = cells.blind_notes(covariance, [serial.SHORT_STRETCH] * len(df))
    return GroupErrors(covariance, cells.failing(is_short, serial.TOO_FEW_TIMES), notes)
