"""Plots."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from helpers import mixed_table
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import suora
from suora.render.plots.figures import KINDS

DATA = mixed_table(120) | {"day": pd.date_range("2020-01-01", periods=120, freq="5D")}


@pytest.mark.parametrize(
    "formula", ["y ~ x", "y ~ g", "y ~ day + month(day)", "log(y) ~ `$x_{` * g", "y ~ x + z + h", "y ~ 1"]
)
def test_every_plot_draws_and_touches_no_global_state(formula):
    before = dict(matplotlib.rcParams)
    fit = suora.fit(formula, DATA | {"$x_{": DATA["x"], "g": np.char.add("_$\\", DATA["g"])})
    for kind in KINDS:
        figure = fit.plot(kind)
        figure.draw_without_rendering()
        assert figure.axes[0].has_data()
    assert dict(matplotlib.rcParams) == before


def test_the_drawn_curve_is_the_prediction():
    fit, ax = suora.fit("log(y) ~ log(x)", DATA), Figure().subplots()
    assert fit.plot(ax=ax) is ax.figure
    x, y = ax.lines[0].get_data()
    assert_allclose(y, fit.predict(x)["fit"])


def test_a_crowd_keeps_its_outlier():
    x, y = np.random.default_rng(0).normal(size=(2, 300_000))
    y[123_456] = 30
    drawn = np.concatenate([c.get_offsets() for c in suora.fit(x, y).plot().axes[0].collections])
    assert len(drawn) < 3000 and 30 in drawn[:, 1]
