"""The summary of each column."""

from datetime import date

import numpy as np
from textbook import SMALL, assert_columns

import suora


def figures(values):
    return [np.mean(values), np.std(values, ddof=1), *np.quantile(values, [0, 0.25, 0.5, 0.75, 1])]


def test_numbers_dates_and_text():
    y, days = SMALL["y"][:6], [0, 31, 59, 365, 366, 730]
    dates = [date.fromordinal(date(1970, 1, 1).toordinal() + day) for day in days]
    table = suora.describe({"y": [*y, None], "day": [None, *dates], "g": [*"abcab", None, None]})
    counts = {"n": [6, 6, 5], "missing": [1, 1, 2], "levels": [np.nan, np.nan, 3]}
    assert_columns(table, {"variable": ["y", "day", "g"], "type": ["number", "date", "text"]} | counts)
    names, rows = ("mean", "sd", "min", "q1", "median", "q3", "max"), [figures(y), figures(days), [np.nan] * 7]
    assert_columns(table, dict(zip(names, np.transpose(rows), strict=True)))
