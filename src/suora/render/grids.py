"""Result tables with the digits that a person wants."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from suora.render.elements import Grid
from suora.wording import brief, date_text, figure, p_text

_ERROR_OF: dict[str, tuple[str, ...]] = dict.fromkeys(("estimate", "conf_low", "conf_high"), ("std_error", "se_fit"))
_ERROR_OF |= dict.fromkeys(("fit", "pred_low", "pred_high"), ("se_fit",))
_COMPUTED = {
    *_ERROR_OF, "std_error", "se_fit", "se_pred", "statistic", "std_estimate",
    "mean", "sd", "cov", "cor", "r", "sum_sq", "mean_sq",
    "r2", "adj_r2", "sigma", "aic", "bic", "cp", "loo_rmse", "rmse", "mae", "coverage", "score",
    "fitted", "residual", "std_residual", "student_residual", "leverage", "cooks_d", "dffits", "vif",
    "cv", "recovery", "bias", "percent", "percent_low", "percent_high",
}  # fmt: skip
"""These get four digits. Any other number may be one that the user gave, and is shown as that."""


def listed(column: Any) -> list[Any]:
    if hasattr(column, "to_list"):
        return list(column.to_list())
    return list(column.tolist() if hasattr(column, "tolist") else column)


def grid_of(cells: Mapping[str, Any], headings: Mapping[str, str] | None = None, dates: Sequence[str] = ()) -> Grid:
    """`headings` chooses and renames the columns. Those in `dates` hold days."""
    columns = {name: listed(column) for name, column in cells.items()}
    shown = {name: name for name in columns} if headings is None else headings
    written = []
    for name in shown:
        values, is_date = columns[name], name in dates
        beside = [columns[other] for other in _ERROR_OF.get(name, ()) if other in columns]
        errors = beside[0] if beside else [math.nan] * len(values)
        written.append([_cell(name, value, error, is_date) for value, error in zip(values, errors, strict=True)])
    words = [j for j, name in enumerate(shown) if any(isinstance(value, str) for value in columns[name])]
    return Grid(list(shown.values()), list(zip(*written, strict=True)), words)


def _cell(name: str, value: Any, error: float | None, is_date: bool) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if name in ("n", "df", "df_resid", "missing") and isinstance(value, int):
        return f"{value:,}" if value > 9999 else str(value)
    if not isinstance(value, float):
        return str(value).removesuffix(" 00:00:00")
    if is_date:
        return date_text(value)
    if name in ("p_value", "f_p"):
        return p_text(value)
    return figure(value, 4, error or math.nan) if name in _COMPUTED else brief(value)
