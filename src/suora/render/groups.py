"""Fits by group as a person reads them."""

import math
from collections.abc import Mapping

lazy import polars as pl

from suora.data.tables import Cells
from suora.errors import ModelError
from suora.inference import groups
from suora.model.estimate import Estimate
from suora.model.model import Model
from suora.render.elements import Element, Text, notes
from suora.render.grids import grid_of
from suora.render.sentences import f_phrase
from suora.render.summary import method_notes
from suora.render.tables import coefficient_headings
from suora.wording import counted, listing, p_phrase

PRINTED_ROWS = 24


def group_summary(
    model: Model, keys: pl.DataFrame, level: float, alternative: str, null: Mapping[str, float] | None
) -> list[Element]:
    heading = f"{model.design.formula.code}, for {counted(keys.height, 'group')} by {listing(model.design.by)}"
    tables = group_tables(model, keys, PRINTED_ROWS, level, alternative, null)
    return [
        Text(heading, "strong"),
        *tables,
        *map(Text, slopes_sentence(model.estimate)),
        *notes([*method_notes(model.estimate), *model.notes]),
    ]


def group_tables(
    model: Model,
    keys: pl.DataFrame,
    most: int,
    level: float,
    alternative: str = "two-sided",
    null: Mapping[str, float] | None = None,
) -> list[Element]:
    """Of as many groups as fill `most` rows."""
    width = len(model.estimate.terms)
    count = max(most // width, 1)
    estimates = _head(groups.group_coefficients(model, keys, level, alternative, null), count * width)
    fits = _head(groups.group_statistics(model, keys), count)
    of_terms = {name: heading for name, heading in coefficient_headings(level).items() if name != "statistic"}
    of_fits = {"n": "n"}
    if model.estimate.has_scale:
        of_fits |= {"sigma": "Robust scale"} if model.estimate.method else {"r2": "R²", "sigma": "Residual SD"}
    if any(fits["note"]):
        of_fits["note"] = "Note"
    grids = [grid_of(cells, _keys_of(cells, keys) | own) for cells, own in ((estimates, of_terms), (fits, of_fits))]
    rest = [f"These are the first {count} groups; coefficients() and CSV output have all."] * (count < keys.height)
    return [*grids, *notes(rest)]


def _head(cells: Cells, rows: int) -> Cells:
    return {name: column[:rows] for name, column in cells.items()}


def _keys_of(cells: Cells, keys: pl.DataFrame) -> dict[str, str]:
    return {name: name for name in list(cells)[: keys.width]}


def slopes_sentence(estimate: Estimate) -> list[str]:
    try:
        test = groups.equal_slopes(estimate)
    except ModelError:
        return []
    if math.isnan(test["p_value"]):
        return []
    differ = test["p_value"] < 0.05
    f = f_phrase(test["statistic"], test["df"], test["df_resid"])
    among = " that have errors" * bool(groups.without_errors(estimate).any())
    verdict = (
        f"The slopes differ between the groups{among}" if differ else "The data do not show that the slopes differ"
    )
    return [f"{verdict}: {f}, {p_phrase(test['p_value'])}."]
