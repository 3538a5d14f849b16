"""Result tables with the digits that a person wants."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from suora.render.elements import Grid
from suora.wording import brief, date_text, figure, p_text

_ERROR_OF: dict[str, tuple[str, ...]] = dict.fromkeys(("estimate", "conf_low", "conf_high"), ("std_error", "se_fit"))
_ERROR_OF |= dict.fromkeys(("fit", "pred_low", "pred_high"), ("se_fit",))
_COMPUTED = {
    *_ERROR_OF,
    "std_error",
    "se_fit",
    "se_pred",
    "statistic",
    "mean",
    "sd",
    "sum_sq",
    "mean_sq",
    "std_estimate",
    "r2",
    "adj_r2",
}
_COMPUTED |= {
    "sigma",
    "aic",
    "bic",
    "loo_rmse",
    "cv",
    "recovery",
    "fitted",
    "residual",
    "leverage",
    "cooks_d",
    "dffits",
    "vif",
}
_COMPUTED |= {"r", "cp", "rmse", "mae", "coverage", "percent", "percent_low", "percent_high", "bias"}
_COMPUTED |= {"std_residual", "student_residual", "cov", "cor", "score"}


def listed(column: Any) -> list[Any]:
    return list(
        column.to_list() if hasattr(column, "to_list") else column.tolist() if hasattr(column, "tolist") else column
    )


def grid_of(cells: Mapping[str, Any], headings: Mapping[str, str] | None = None, dates: Sequence[str] = ()) -> Grid:
    """`headings` chooses and renames the columns. Those in `dates` hold days."""
    columns = {name: listed(column) for name, column in cells.items()}
    shown = {name: name for name in columns} if headings is None else headings
    written = []
    for name in shown:
        errors = next(
            (columns[other] for other in _ERROR_OF.get(name, ()) if other in columns), [math.nan] * len(columns[name])
        )
        written.append(
            [_cell(name, value, error, name in dates) for value, error in zip(columns[name], errors, strict=True)]
        )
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
