"""The functions that a formula may call."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

DAYS_PER_YEAR = 365.25

NUMERIC: dict[str, Callable[..., Any]] = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
    "boxcox": special.boxcox,
    "years": lambda days: 1970 + days / DAYS_PER_YEAR,
}
LOG_BASES = {"log": math.e, "log2": 2.0, "log10": 10.0}
LEARNT = ("center", "scale")
CALENDAR = {
    "month": ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"),
    "weekday": ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"),
}
FUNCTIONS = (*NUMERIC, *LEARNT, *CALENDAR, "C", "I")

ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": lambda base, exponent: np.asarray(base) ** exponent,
    "negative": np.negative,
}
