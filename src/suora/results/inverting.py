"""Readings of y turned into x, each by the calibration of its own group."""

from typing import Any

import numpy as np
import polars as pl

from suora.data.block import concatenate
from suora.data.source import Data, Wanted
from suora.data.tables import Cells
from suora.errors import warn
from suora.formula.spec import find_column
from suora.results.members import Members
from suora.wording import quoted


def invert_by_group(members: Members, data: Data, level: float, options: dict[str, Any]) -> Cells:
    design = members.model.design
    names = [find_column(name, data.names) for name in design.by]
    block = concatenate(
        list(data.select(Wanted(tuple(names), frozenset(names), carry=True, keeps="new rows")).blocks())
    )
    block.columns |= {own: block.columns.pop(name) for own, name in zip(design.by, names, strict=True)}
    codes, readings = design.known_group(block).codes, block.frame()
    parts = [_inverted(members, k, readings.filter(codes == k), level, options) for k in np.unique(codes).tolist()]
    return dict(pl.concat(parts, how="diagonal_relaxed").to_dict())


def _inverted(
    members: Members, group: int, readings: pl.DataFrame, level: float, options: dict[str, Any]
) -> pl.DataFrame:
    if not members.model.estimate.is_unfitted[group]:
        return pl.DataFrame(members.fit(group).invert(readings, level, **options))
    warn(f"The group {quoted(members.name(group))} has no fit, so its readings have no estimates.")
    reading = find_column(members.model.design.response.column, readings.columns)
    return readings.drop(reading).with_columns(y=readings[reading], estimate=np.nan)
