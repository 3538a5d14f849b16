"""Plots."""

from typing import get_args

import matplotlib
import numpy as np
import pandas as pd
import pytest
from helpers import mixed_table
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats
from textbook import CLASSICAL, Case

import suora
from suora.arguments import PlotKind

DATA = mixed_table(120) | {"day": pd.date_range("2020-01-01", periods=120, freq="5D")}


@pytest.mark.parametrize(
    "formula", ["y ~ x", "y ~ g", "y ~ day + month(day)", "log(y) ~ `$x_{` * g", "y ~ x + z + h", "y ~ 1"]
)
def test_every_plot_draws_and_touches_no_global_state(formula):
    before = dict(matplotlib.rcParams)
    fit = suora.fit(formula, DATA | {"$x_{": DATA["x"], "g": np.char.add("_$\\", DATA["g"])})
    for kind in set(get_args(PlotKind.__value__)) - {"bland-altman", "effect" * (formula == "y ~ 1")}:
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


def drawn(ax, label):
    return next(collection for collection in ax.collections if label in collection.get_label())


def test_the_bands_and_the_segments():
    case = CLASSICAL["line"]
    ax = case.fit.plot(level=0.8, residuals=True).axes[0]
    for label, ends in (("confidence", "conf"), ("prediction", "pred")):
        x, y = drawn(ax, label).get_paths()[0].vertices.T
        expected = case.predictions({"x": x}, 0.8)
        assert_allclose(y, np.where(y < expected["fit"], expected[f"{ends}_low"], expected[f"{ends}_high"]))
    assert_allclose(np.array(drawn(ax, "Residuals").get_segments())[:, :, 1].T, [case.x @ case.coef, case.y])


@pytest.mark.parametrize("kind", ["residuals", "scale", "influence", "qq", "partial"])
def test_the_points_are_where_they_belong(kind):
    case = Case("y ~ x + w", "Intercept x w")
    fitted, std = case.x @ case.coef, case.E / (case.sigma * np.sqrt(1 - case.leverage))
    others = case.x[:, [0, 2]]
    expected = {
        "residuals": [fitted, case.E],
        "scale": [fitted, np.sqrt(np.abs(std))],
        "influence": [case.leverage, std],
        "qq": [stats.norm.ppf((stats.rankdata(std) - 0.375) / 60.25), std],
        "partial": [v - others @ np.linalg.lstsq(others, v)[0] for v in (case.x[:, 1], case.y)],
    }[kind]
    offsets = [collection.get_offsets() for collection in case.fit.plot(kind).axes[0].collections]
    found = np.asarray(next(own for own in offsets if len(own) == 60))
    assert_allclose(found[np.argsort(found[:, 1])].T, np.array(expected)[:, np.argsort(expected[1])], atol=1e-9)


def test_the_intervals_of_the_coefficients():
    case = CLASSICAL["several"]
    segments = case.fit.plot("coefficients", level=0.8).axes[0].collections[0].get_segments()
    assert_allclose(
        np.array(segments)[:, :, 0].T, [case.coefficients(0.8)[end][1:] for end in ("conf_low", "conf_high")]
    )


def test_the_contours_of_the_influence_plot_are_cooks_distances():
    lines = CLASSICAL["several"].fit.plot("influence").axes[0].lines[-4:]
    for line, distance in zip(lines, [0.5, 0.5, 1, 1], strict=True):
        leverage, residual = line.get_data()
        assert_allclose(residual**2 / 5 * leverage / (1 - leverage), distance)


@pytest.mark.filterwarnings("ignore:.*outside the fitted")
def test_an_effect_plot_draws_the_prediction_for_each_level():
    fit = suora.fit("log(y) ~ x * g + z", DATA)
    for level, line in zip("abc", fit.plot("effect", of="x", by="g").axes[0].lines, strict=True):
        x, y = line.get_data()
        assert_allclose(y, fit.predict({"x": x, "g": [level] * len(x), "z": [DATA["z"].mean()] * len(x)})["fit"])


def test_the_scale_of_the_model_is_straight():
    fit = suora.fit("log(y) ~ log(z)", DATA)
    x, y = fit.plot(scale="model").axes[0].lines[0].get_data()
    assert_allclose(y, fit.intercept + fit.slope * x)
    assert [fit.plot(**own).axes[0].get_xscale() for own in ({}, {"scale": "original"})] == ["log", "linear"]


def test_the_names_of_neighbouring_rows_do_not_collide():
    x = np.arange(100.0)
    figure = suora.fit(x, np.sin(x) + 9 * (abs(x - 50) < 2), label=[f"row number {k}" for k in x]).plot("residuals")
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert len(boxes) > 1 and all(box.count_overlaps(boxes) == 1 for box in boxes)
