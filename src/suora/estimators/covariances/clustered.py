"""Clustered errors: rows may be related in any way within a cluster."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from suora.core.arithmetic import ratio
from suora.core.labels import encode, same, union
from suora.core.products import cross
from suora.core.types import Matrix
from suora.data.column import as_series
from suora.errors import ModelError
from suora.estimators.covariances.sandwich import is_sparse, with_meat
from suora.messages import Message
from suora.model.covariance import Covariance
from suora.model.model import Model
from suora.model.rows import Rows
from suora.wording import quoted

if TYPE_CHECKING:
    import polars as pl

FEW_CLUSTERS = 20


def clustered(model: Model) -> Model:
    estimate, passes, column = model.estimate, model.passes(), str(model.design.plan.spec.cluster)
    sums = passes.scan(partial(_cluster_sums, column=column), max(passes.block_rows(), 1 << 17), verify=False).sums
    count = sums.shape[1]
    if count < 2:
        raise ModelError(f"Clustered errors need at least two clusters, but {quoted(column)} has one value.")
    rough = [Message(f"With only {count} clusters, the errors are rough and tend to be low.")] * (count < FEW_CLUSTERS)
    correction = count / (count - 1) * ratio(estimate.n - 1, estimate.df_resid)
    about = partial(
        Covariance,
        df=count - 1,
        kind="cluster",
        label=f"clustered by {column} (CR1, {count:,} clusters)",
        withstands=frozenset({"constant_variance", "independence"}),
    )
    return with_meat(model, cross(sums) * correction, about, *rough)


@dataclass
class _ClusterSums:
    labels: pl.Series
    sums: Matrix

    def __add__(self, other: _ClusterSums) -> _ClusterSums:
        if same(self.labels, other.labels):
            return _ClusterSums(self.labels, self.sums + other.sums)
        labels, here, there = union(self.labels, other.labels)
        sums = np.zeros((len(self.sums), len(labels)))
        sums[:, here] = self.sums
        sums[:, there] += other.sums
        used = np.union1d(here, there)
        return _ClusterSums(labels.gather(used), sums[:, used])


def _cluster_sums(rows: Rows, column: str) -> _ClusterSums:
    codes, labels = encode(as_series(rows.used.columns[column]))
    used = np.flatnonzero(np.bincount(codes, minlength=len(labels)))
    if is_sparse(rows):
        from scipy.sparse import csr_array

        member = csr_array(
            (rows.weighted(rows.weighted(rows.residual)), codes, np.arange(len(codes) + 1)), (len(codes), len(labels))
        )
        sums = rows.estimate.decomposition.inverse.T @ (rows.matrix.sparse() @ member)[:, used]
    else:
        sums = np.array([np.bincount(codes, score, len(labels))[used] for score in rows.scores()], float)
    return _ClusterSums(labels.gather(used), sums)
