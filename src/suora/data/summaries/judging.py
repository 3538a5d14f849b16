"""Decides which candidates are summaries beyond any reasonable chance, and which may be."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from suora.core.types import Mask, Matrix, Vector
from suora.data.summaries.chance import NEAR, Scales
from suora.data.summaries.ledger import Candidate, Ledger, tally


class Burden(NamedTuple):
    """The chances below which a row is skipped, and below which the user is asked."""

    proof: float
    doubt: float


BURDENS = {"total": Burden(1e-2, 3e-2), "mean": Burden(1e-4, 2e-3), "sd": Burden(1e-4, 2e-3)}
UNLABELLED = Burden(1e-7, 1e-4)
IN_FOOTER = Burden(1e-2, 0.3)
"""For a mean or a deviation that is called so, below the last ordinary row."""
MOST_AFTER_TOTAL = 3
"""If more rows than this follow the only total, they are taken for observations."""
POOLED_SHARE, POOLED_CHANCE = 0.8, 1e-3
"""Candidates of a kind are judged together if this share agree; unlabelled ones, each with a chance below this."""


class Ruling(NamedTuple):
    proven: list[Candidate]
    doubtful: list[Candidate]
    kept: list[Candidate]
    """A first or last row that is called a total, but is none."""


def judge(ledger: Ledger) -> Ruling:
    if ledger.size < 3 or not (ledger.candidates or ledger.has_likely_edge()):
        return Ruling([], [], [])
    return _Court(ledger).ruling()


class _Court:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.kinds = ledger, dict[str, list[Candidate]]()
        for candidate in sorted([*ledger.candidates, *ledger.edges()], key=lambda one: one.position):
            self.kinds.setdefault(candidate.kind, []).append(candidate)
        self.labelled = {one.position: one for kind in (*BURDENS, "other") for one in self.kinds.get(kind, ())}
        odd = [one.position for own in self.kinds.values() for one in own]
        self.scales = Scales.of(ledger.units, ledger.sample, odd)
        self.proven: dict[int, Candidate] = {}
        self.doubtful: dict[int, Candidate] = {}
        self.closing_blocks: set[int] = set()
        """The proven rows that leave out the labelled rows just above them."""

    def ruling(self) -> Ruling:
        # Labelled rows are heard first, and the unlabelled first and last rows last.
        kinds = sorted(self.kinds.keys() - {"other"}, key=lambda kind: (kind not in BURDENS, kind == "edge", kind))
        # A grand total only shows once its subtotals are out of the way.
        for _ in range(4):
            known, self.doubtful = len(self.proven), {}
            for kind in kinds:
                self._hear(kind)
            if len(self.proven) == known:
                break
        self._add_companions()
        edges = [one for one in self.kinds.get("total", ()) if one.position in (0, self.ledger.size - 1)]
        suspected = [*filter(self._dwarfs_others, edges), *self._named_footer(), *self._after_grand_total()]
        self.doubtful |= {one.position: one for one in suspected}
        doubtful = [one for position, one in sorted(self.doubtful.items()) if position not in self.proven]
        kept = [one for one in edges if one.position not in self.proven | self.doubtful]
        return Ruling([one for _, one in sorted(self.proven.items())], doubtful, kept)

    def _hear(self, kind: str) -> None:
        candidates = [one for one in self.kinds[kind] if one.position not in self.proven]
        if not candidates:
            return
        chance, is_close, closes_block = self._best_agreement(kind, candidates)
        is_footer = kind in ("mean", "sd") and candidates[0].position > self._last_ordinary()
        burden = IN_FOOTER if is_footer else BURDENS.get(kind, UNLABELLED)
        # Many subtotals that each prove little prove much together, if nearly all with that label agree.
        counts = is_close & (chance < (np.inf if kind in BURDENS else POOLED_CHANCE))
        is_usual = counts.mean() >= POOLED_SHARE and kind != "edge"
        is_pooled = is_usual and np.prod(np.minimum(chance[counts], 1)) <= burden.proof * burden.doubt
        # With many tries, one row may agree by chance.
        own = chance * len(candidates)
        if kind in ("mean", "sd") and counts.mean() < 0.5:
            return
        is_proven = (is_close & (own <= burden.proof)) | (counts & is_pooled)
        for k in np.flatnonzero(is_proven | (own <= burden.doubt) | (is_pooled and kind in BURDENS)):
            (self.proven if is_proven[k] else self.doubtful)[candidates[k].position] = candidates[k]
            if is_proven[k] and closes_block[k]:
                self.closing_blocks.add(candidates[k].position)

    def _best_agreement(self, kind: str, candidates: list[Candidate]) -> tuple[Vector, Mask, Mask]:
        """For each, of the run that suits it best: the chance, whether it is close, and if it omits labelled rows."""
        values = np.array([one.values for one in candidates])
        statistics = ["total", "mean"] if kind == "edge" else [kind if kind in BURDENS else "total"]
        left_out = [self.proven, self.proven | self.labelled] if self.labelled else [self.proven]
        trials = []
        for others in left_out:
            omits_labelled = np.full(len(values), others is not self.proven)
            for run in (*self._runs(candidates, others), *self._runs_between_proven(candidates, others)):
                for statistic in statistics:
                    trials.append((*self.scales.agreement(statistic, values, run, kind in BURDENS), omits_labelled))
        chance, is_close, closes_block = map(np.array, zip(*trials, strict=True))
        # A close agreement goes far before a loose one, and a whole run a little before one that omits rows.
        handicapped = np.where(is_close, chance * np.where(closes_block, 2, 1), 1e3 * chance)
        best = handicapped.argmin(axis=0), np.arange(len(values))
        return chance[best], is_close[best] & np.isfinite(chance[best]), closes_block[best]

    def _runs(self, candidates: list[Candidate], left_out: Mapping[int, Candidate]) -> list[Matrix]:
        """The tallies of all rows above each, all below, those back to the candidate before, and on to the next."""
        others, positions = sorted(left_out), [one.position for one in candidates]
        no_row = np.full(len(self.ledger.units), np.nan)
        omitted = tally(np.array([no_row, *(left_out[position].values for position in others)])).cumsum(axis=1)
        seen = np.stack([one.before for one in candidates], axis=1)
        own = tally(np.array([one.values for one in candidates]))
        above = seen - omitted[:, np.searchsorted(others, positions)]
        through = seen + own - omitted[:, np.searchsorted(others, positions, "right")]
        whole = (self.ledger.total - omitted[:, -1])[:, None]
        since = above - np.concatenate([0 * whole, through[:, :-1]], axis=1)
        until = np.concatenate([above[:, 1:], whole], axis=1) - through
        return [above, whole - through, since, until]

    def _runs_between_proven(self, candidates: list[Candidate], left_out: Mapping[int, Candidate]) -> list[Matrix]:
        """The nearer runs, which a proven row ends too."""
        if not self.proven:
            return []
        ends = sorted([*candidates, *self.proven.values()], key=lambda one: one.position)
        own = [one.position not in self.proven for one in ends]
        return [run[:, own] for run in self._runs(ends, left_out)[2:]]

    def _add_companions(self) -> None:
        """A minimum or a count goes with a proven row beside it, if that happens again and again, or at the end."""
        found: list[Candidate] = []
        for position in list(self.proven):
            for step in (1, -1) if position in self.closing_blocks else (1,):
                at = position + step
                while at in self.labelled and at not in self.proven:
                    found.append(self.labelled[at])
                    at += step
        repeats = Counter(one.label for one in found)
        last_ordinary = self._last_ordinary()
        self.proven |= {one.position: one for one in found if repeats[one.label] > 1 or one.position > last_ordinary}

    def _last_ordinary(self) -> int:
        rows = range(self.ledger.size - 1, -2, -1)
        return next(at for at in rows if at not in self.proven and at not in self.labelled)

    def _named_footer(self) -> list[Candidate]:
        """Last rows that each name a statistic, which no row above does. Two may be people, Max and Min."""
        last, uses = self._last_ordinary(), Counter(one.label for one in self.labelled.values())
        footer = [one for one in self.labelled.values() if one.position > last and uses[one.label] == 1]
        count = sum(one.kind != "total" for one in footer)
        return footer if count > 2 or (count == 2 and all(self._is_extreme(one, last) for one in footer)) else []

    def _is_extreme(self, row: Candidate, last: int) -> bool:
        """Whether it holds the least or the largest of each column, as far as the sample shows."""
        sample = self.ledger.sample[: last + 1]
        low, high = np.fmin.reduce(sample, initial=np.inf), np.fmax.reduce(sample, initial=-np.inf)
        if last < len(sample):
            return bool((row.values == low).all() or (row.values == high).all())
        return bool((row.values <= low).all() or (row.values >= high).all())

    def _after_grand_total(self) -> list[Candidate]:
        """A few rows below the only total were left out of it, and are more likely to follow from it."""
        totals = [one for one in self.proven.values() if one.kind == "total"]
        last = self.ledger.edges()[-1]
        count = last.position - totals[0].position if len(totals) == 1 else 0
        if count > min(MOST_AFTER_TOTAL, last.position / 3):
            return []
        return [
            last._replace(position=last.position - k, line=last.line - k, label=last.label * (count == 1))
            for k in range(count)
        ]

    def _dwarfs_others(self, edge: Candidate) -> bool:
        """With rows withheld, a total can only be known to be at least the sum of what is there."""
        above, below, *_ = self._runs([edge], self.proven)
        count, total, squares = (above + below)[:, 0]
        size = np.abs(edge.values)
        dwarfs = (size >= (1 - NEAR) * np.abs(total)) & (size**2 > 2 * squares) & (squares > 0) & (count > 2.5)
        is_step = self.scales.continues_series(edge.values[None])[0]
        return bool(2 * dwarfs.sum() >= np.isfinite(edge.values).sum() > 0 and not is_step)
