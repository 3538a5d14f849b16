"""Tail probabilities and quantiles. A tail comes from its own function, never from 1 - cdf."""

from typing import Any, Literal

import numpy as np
from scipy import special

from suora.arguments import require_choice, require_level
from suora.core.parallel import ordered_map, spans

type Alternative = Literal["two-sided", "less", "greater"]


def t_quantile(upper_tail: float, df: Any) -> Any:
    """The t that cuts off this much of the upper tail. Groups share few values of df, and each is slow."""
    if np.ndim(df) == 0:
        return -special.stdtrit(df, upper_tail)
    distinct, which = np.unique(df, return_inverse=True)
    return -special.stdtrit(distinct, upper_tail)[which.reshape(np.shape(df))]


def t_critical(level: float, df: Any) -> Any:
    """The t* of a two-sided interval."""
    require_level(level)
    return t_quantile((1 - level) / 2, df)


def t_p_value(t: Any, df: Any, alternative: str = "two-sided") -> Any:
    if alternative == "two-sided":
        return 2 * _t_lower_tail(np.copysign(t, -1.0), df)
    require_choice("alternative", alternative, ("two-sided", "less", "greater"))
    return _t_lower_tail(t if alternative == "less" else -t, df)


def _t_lower_tail(t: Any, df: Any) -> Any:
    if not isinstance(df, np.ndarray) or not df.ndim:
        return special.stdtr(df, t)
    parts = ordered_map(lambda span: special.stdtr(df[..., span], t[..., span]), spans(df.shape[-1], 16_384))
    return np.concatenate(list(parts), axis=-1)


def f_p_value(f: Any, df: Any, df_resid: Any) -> Any:
    return special.fdtrc(df, df_resid, f)


def chi_square_p_value(statistic: float, df: int) -> float:
    return float(special.chdtrc(df, statistic))
