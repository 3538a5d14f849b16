"""The fitted mean at some rows, on the scale of the model."""

from typing import Any

import numpy as np
from scipy import special

from suora.core.arithmetic import lengths, multiplied
from suora.core.columns import per_row
from suora.core.distributions import t_critical
from suora.core.matrix import DesignMatrix
from suora.core.types import Index, Mask, Matrix, PerGroup, Vector
from suora.model.absorption import Absorption
from suora.model.aliasing import breaks_relation
from suora.model.covariance import BLIND_SHARE, Classical, Covariance
from suora.model.decomposition import Coefficients, Decomposition


class Means:
    """Combinations of the coefficients, one for each row, found without writing out any dummy column."""

    def __init__(
        self,
        matrix: DesignMatrix,
        decomposition: Decomposition,
        solved: Coefficients,
        covariance: Covariance,
        is_unfitted: PerGroup,
        levels: list[Index] | None = None,
    ) -> None:
        self.columns, self._covariance = matrix.columns, covariance
        self.value = matrix.times(solved.working) + self.own(decomposition.shift[decomposition.coding.response])
        self.distance = decomposition.distance(matrix)
        self._df: Vector | None = None
        if isinstance(covariance, Classical):
            self.se = np.sqrt(self.distance) * self.own(covariance.root)
        elif covariance.is_uniform:
            self.se = np.sqrt(matrix.squared_length(multiplied(decomposition.inverse, covariance.root)))
            if covariance.hidden is not None:
                unseen = matrix.squared_length(multiplied(decomposition.inverse, covariance.hidden))
                self.se[unseen > BLIND_SHARE * self.distance] = np.nan
        else:
            self.se, self._df = self._one_by_one(matrix.mapped(decomposition.inverse).T)
        self.unknowable = breaks_relation(decomposition, matrix)
        """The rows about which the fitted ones say nothing, if there can be any."""
        if decomposition.absorption and levels:
            self._add_effects(decomposition.absorption, levels, -matrix.response)
        if self.unknowable is not None:
            self._withhold(self.unknowable)
        if self.columns.group is not None:
            self._withhold(self.own(is_unfitted))

    def _one_by_one(self, directions: Matrix) -> tuple[Vector, Vector]:
        codes = np.zeros(len(directions), np.intp) if self.columns.group is None else self.columns.group.codes
        se, df = np.full((2, len(directions)), np.nan)
        for group in np.unique(codes).tolist():
            own, rows = self._covariance.of_group(group), codes == group
            se[rows], df[rows] = lengths(own.root_along(directions[rows])), own.df_along(directions[rows])
        return se, df

    def _withhold(self, rows: Mask) -> None:
        self.value[rows] = self.se[rows] = np.nan

    def _add_effects(self, absorption: Absorption, levels: list[Index], effects: Vector) -> None:
        """Their errors are known only for one factor under classical errors."""
        is_known = isinstance(self._covariance, Classical) and len(levels) == 1
        self.value += effects
        self.se = np.sqrt(self.distance + absorption.distance(levels)) * (self._covariance.root if is_known else np.nan)
        unconnected = absorption.is_unconnected(levels)
        self.unknowable = unconnected if self.unknowable is None else self.unknowable | unconnected

    def own(self, values: PerGroup) -> Any:
        """For each row, the value of its own group."""
        return per_row(values, self.columns)

    def band(self, level: float, rank: PerGroup) -> Any:
        """Working and Hotelling's multiple of the error, which holds for all rows at once."""
        df = self.own(self._covariance.df)
        return np.sqrt(self.own(rank) * special.fdtri(self.own(rank), np.minimum(df, 1e12), level))

    def critical(self, level: float) -> Any:
        """The t* of each row."""
        return self.own(t_critical(level, self._covariance.df)) if self._df is None else t_critical(level, self._df)

    def interval(self, level: float) -> tuple[Vector, Vector]:
        reach = self.critical(level) * self.se
        return self.value - reach, self.value + reach
