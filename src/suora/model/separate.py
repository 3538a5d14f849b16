"""The covariances of groups that were fitted in turn, where each has degrees of freedom of its own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from suora.core.types import Matrix, PerGroup, Vector
from suora.model.covariance import Covariance


@dataclass(kw_only=True)
class Separate(Covariance):
    groups: Mapping[int, Covariance]

    @property
    def is_uniform(self) -> bool:
        return False

    def of_group(self, group: int) -> Covariance:
        return self.groups.get(group) or Covariance(self.root[..., group], np.nan, self.kind, self.label)

    def _each(self, ask: Callable[[Covariance, Matrix], Any], directions: Matrix, shape: tuple[int, ...]) -> Matrix:
        found = np.full((*shape, len(self.df)), np.nan)
        for k, own in self.groups.items():
            found[..., k] = ask(own, directions[..., k] if directions.ndim == 3 else directions)
        return found

    def root_along(self, directions: Matrix) -> Matrix:
        return self._each(lambda own, rows: own.root_along(rows), directions, directions.shape[:2])

    def df_along(self, directions: Matrix) -> Matrix:
        return self._each(lambda own, rows: own.df_along(rows), directions, directions.shape[:1])

    def df_across(self, directions: Matrix) -> Vector:
        return self._each(lambda own, rows: own.df_across(rows), directions, ())

    def f(self, values: Vector, directions: Matrix, df: PerGroup) -> Vector:
        found = np.full(len(self.df), np.nan)
        for k, own in self.groups.items():
            found[k] = own.f(values[:, k], directions, df[k])
        return found
