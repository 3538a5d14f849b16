"""Shelf life, standard addition and the comparison of methods, each checked by its defining property."""

import json

import numpy as np
import polars as pl
import pytest
from helpers import run
from numpy.testing import assert_allclose

import suora

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the fitted")
MONTH, LOT = np.tile([0.0, 3, 6, 9, 12, 18], 3), np.repeat([0, 1, 2], 6)
NOISE = np.tile([0.2, -0.3, 0.1, 0.3, -0.2, -0.1], 3)
LEVEL = np.geomspace(1, 100, 30)
OLD, NEW = LEVEL * [[1], [1.1]] * (1 + 0.04 * np.random.default_rng(0).normal(size=(2, 30)))


@pytest.mark.parametrize(
    ("effect", "model", "formula", "lot"),
    [
        (0, "pooled", "assay ~ month", None),
        (0.8 * LOT, "common slope", "assay ~ month + C(lot)", 0),
        (-0.08 * LOT * MONTH, "separate", "assay ~ month * C(lot)", 2),
    ],
)
def test_at_the_shelf_life_the_first_bound_meets_the_limit(effect, model, formula, lot):
    table = {"month": MONTH, "lot": LOT, "assay": 100 - 0.2 * MONTH + effect + NOISE}
    life, kind, batch = suora.shelf_life("assay ~ month", table, batch="lot", low=95).row(0)
    assert (kind, batch and int(batch)) == (model, lot)
    bounds = suora.fit(formula, table).predict({"month": [life] * 3, "lot": [0, 1, 2]}, level=0.9)
    assert bounds["conf_low"].min() == pytest.approx(95)


@pytest.mark.parametrize(("low", "said"), [(101, "no shelf life"), (80, "twice")])
def test_a_shelf_life_that_the_data_do_not_support(low, said):
    with pytest.warns(suora.SuoraWarning, match=said):
        suora.shelf_life("y ~ x", {"x": MONTH, "y": 100 - 0.2 * MONTH + NOISE}, low=low)


def test_standard_addition_ends_where_the_band_meets_zero():
    fit = suora.fit(MONTH[:6], 0.3 * (7 + MONTH[:6]) + NOISE[:6])
    amount, _, low, high = fit.standard_addition().row(0)
    at = fit.predict([-low, -amount, -high])
    assert_allclose([at["conf_low"][0], at["fit"][1], at["conf_high"][2]], 0, atol=1e-12)


def test_weighted_deming_treats_both_methods_alike():
    forth, back = suora.fit(OLD, NEW, method="weighted-deming"), suora.fit(NEW, OLD, method="weighted-deming")
    assert forth.slope * back.slope == pytest.approx(1) and forth.slope == pytest.approx(1.1, abs=0.03)
    left_out = [forth.refit(exclude=[k]).slope for k in range(30)]
    assert forth.se[1] == pytest.approx(np.std(left_out) * 29**0.5)


def test_bias_is_the_line_less_the_identity():
    fit = suora.fit(OLD, NEW, method="deming")
    found, expected = fit.bias([5, 50]), suora.fit(OLD, NEW, method="deming").hypothesis("Intercept + 50*x = 0")
    assert found["conf_low"][1] == pytest.approx(expected["conf_low"].item() - 50)
    assert "Identity" in [line.get_label() for line in fit.plot().axes[0].lines]
    heights = [line.get_ydata()[0] for line in fit.plot("bland-altman").axes[0].lines]
    assert max(heights) == pytest.approx(np.mean(NEW - OLD) + 1.959964 * np.std(NEW - OLD, ddof=1))


@pytest.mark.parametrize(
    ("words", "ask"),
    [
        (["shelf-life", "--low", "95"], lambda path: suora.shelf_life("y ~ x", path, low=95)),
        (["standard-addition"], lambda path: suora.fit("y ~ x", path).standard_addition()),
        (["bias", "--at", "5"], lambda path: suora.fit("y ~ x", path).bias(5)),
        (["limits", "--by", "lot"], lambda path: suora.fit("y ~ x", path, by="lot").detection_limits()),
    ],
)
@pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
def test_commands(words, ask, tmp_path):
    pl.DataFrame({"x": MONTH, "lot": LOT, "y": 100 - 0.2 * MONTH + NOISE}).write_csv(path := tmp_path / "data.csv")
    found = json.loads(run(words[0], path, "y ~ x", *words[1:], "--format", "json").stdout)
    assert found == [pytest.approx(row) for row in ask(path).to_dicts()]
