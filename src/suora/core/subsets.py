"""The subsets of terms with the least residual sum of squares, by branch and bound on many branches at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from suora.core.types import Index, Mask, Matrix, Vector

BEAM = 30
"""The branches of each size that the quick search follows."""
BATCH = 4000
"""The branches that are taken further at once, which bounds the memory."""
MOST_BRANCHES = 30_000_000


class Branches(NamedTuple):
    """Each has decided on the first terms, and stands for the model that keeps all the later ones."""

    inverse: Matrix
    """Of the cross-products, for the columns that are still open."""
    coef: Matrix
    loss: Vector
    """What the terms that were dropped add to the residual sum of squares."""
    kept: Index
    """A bit for each term."""
    size: Index

    def take(self, which: Any) -> Branches:
        return Branches(*(own[which] for own in self))

    def decided(self, term: int, width: int) -> tuple[Branches, Branches]:
        """With the next term, and without it."""
        own, beside = self.inverse[:, :width, :width], self.inverse[:, width:, :width]
        rest = self._replace(inverse=self.inverse[:, width:, width:], coef=self.coef[:, width:])
        undo = 1 / own if width == 1 else np.linalg.inv(own)
        step = (undo @ self.coef[:, :width, None])[..., 0]
        gain = beside * undo if width == 1 else beside @ undo
        dropped = rest._replace(
            inverse=rest.inverse - np.einsum("bik,bjk->bij", gain, beside),
            coef=rest.coef - np.einsum("bik,bk->bi", beside, step),
            loss=self.loss + np.einsum("bk,bk->b", step, self.coef[:, :width]),
        )
        return rest._replace(kept=self.kept | (1 << term), size=self.size + 1), dropped


class TooManyBranchesError(Exception):
    pass


@dataclass
class SubsetSearch:
    """The terms should come in order of importance."""

    widths: Sequence[int]
    needs: Sequence[int]
    """For each term, a bit for each that it cannot go without."""
    forced: int
    best: int

    def run(self, inverse: Matrix, coef: Vector) -> list[int]:
        """The best subsets of each size, smallest first."""
        self._found: list[dict[int, float]] = [{} for _ in range(len(self.widths) + 1)]
        self._bounds, self._count = np.full(len(self._found), np.inf), 0
        self._bounds[: self.forced.bit_count() + 1] = -np.inf
        root = Branches(inverse[None], coef[None], np.zeros(1), np.zeros(1, np.intp), np.zeros(1, np.intp))
        # A quick search along the likeliest branches gives the bounds that make the full one short.
        for is_quick in (True, False):
            self._descend(root, 0, is_quick)
        return [kept for found in self._found for kept in found]

    def _descend(self, branches: Branches, term: int, is_quick: bool) -> None:
        if term == len(self.widths):
            self._record(branches)
            return
        self._count += len(branches.loss)
        if self._count > MOST_BRANCHES:
            raise TooManyBranchesError
        with_term, without = branches.decided(term, self.widths[term])
        needed = self.needs[term] & ((1 << term) - 1)
        needing = sum(1 << k for k in range(term) if self.needs[k] >> term & 1)
        may_drop = (branches.kept & needing == 0) & (not self.forced >> term & 1)
        sides = with_term.take(branches.kept & needed == needed), without.take(may_drop)
        both = Branches._make(np.concatenate(pair) for pair in zip(*sides, strict=True))
        chosen = self._likeliest(both) if is_quick else np.flatnonzero(self._could_win(both, term + 1))
        for start in range(0, len(chosen), BATCH):
            self._descend(both.take(chosen[start : start + BATCH]), term + 1, is_quick)

    def _likeliest(self, branches: Branches) -> Index:
        order = np.lexsort((branches.loss, branches.size))
        sizes = branches.size[order]
        return order[np.arange(len(order)) - np.searchsorted(sizes, sizes) < max(BEAM, self.best)]

    def _could_win(self, branches: Branches, term: int) -> Mask:
        left, least = len(self.widths) - term, branches.loss[:, None]
        if left:
            least = least + np.pad(self._least_costs(branches, term), ((0, 0), (1, 0)))
        return np.asarray((least <= self._bounds[branches.size[:, None] + np.arange(left, -1, -1)]).any(axis=1))

    def _least_costs(self, branches: Branches, term: int) -> Matrix:
        """Dropping k more terms costs at least the k-th smallest cost of dropping one.

        It also costs at least the sum of k of them, each shrunk by what it may share with the others (Gershgorin).
        """
        starts, sd = np.cumsum([0, *self.widths[term:-1]]), np.sqrt(np.diagonal(branches.inverse, axis1=1, axis2=2))
        alone = (branches.coef / sd) ** 2
        signed = np.copysign(1 / sd, branches.coef)
        overlap = branches.inverse * signed[:, None] * signed[:, :, None]
        shrunk = alone / np.einsum("bij->bi", np.maximum(overlap, 0, out=overlap))
        dearest = np.sort(np.maximum.reduceat(alone, starts, axis=1), axis=1)
        summed = np.sort(np.add.reduceat(shrunk, starts, axis=1), axis=1).cumsum(axis=1)
        return np.asarray(np.maximum(dearest, summed * (1 - 1e-9)))

    def _record(self, leaves: Branches) -> None:
        for k in self._likeliest(leaves):
            size = leaves.size[k]
            if leaves.loss[k] <= self._bounds[size]:
                found = self._found[size] | {int(leaves.kept[k]): float(leaves.loss[k])}
                self._found[size] = dict(sorted(found.items(), key=lambda pair: pair[1])[: self.best])
                if len(found) >= self.best:
                    self._bounds[size] = max(self._found[size].values())
