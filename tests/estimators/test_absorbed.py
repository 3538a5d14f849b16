"""Absorbed effects against the same model with dummies."""

import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import suora
from suora.core import dummies

pytestmark = pytest.mark.filterwarnings("ignore::suora.SuoraWarning")


def panel(units=14, periods=9, seed=0, kept=0.9):
    random = np.random.default_rng(seed)
    unit, year = np.divmod(np.arange(units * periods), periods)
    x, e, z = random.normal(size=(3, len(unit)))
    own = random.normal(size=units)[unit] + random.normal(size=periods)[year]
    columns = {"unit": unit, "year": year, "x": x + own, "z": z, "g": random.choice(["a", "b", "c"], len(x))}
    columns |= {"w": random.uniform(0.5, 2, len(x)), "y": x + own + e, "treated": 1 * (unit < units / 2)}
    return pl.DataFrame(columns).filter(random.random(len(x)) < kept)


PANEL = panel()


def both(terms, factors, table=PANEL, **options):
    written = " + ".join(f"C({name})" for name in factors)
    absorbed = suora.fit(f"y ~ {terms} | {' + '.join(factors)}", table, **options)
    return absorbed, suora.fit(f"y ~ {written} + {terms}", table, **options)


@pytest.mark.parametrize("factors", [["unit"], ["year", "unit"], ["unit", "year", "g"]], ids=str)
@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        *({"vcov": f"HC{k}"} for k in range(4)),
        {"vcov": "CR2", "cluster": "unit"},
        {"cluster": "year"},
        {"vcov": "HAC", "lags": 2, "time": "year"},
    ],
    ids=str,
)
def test_every_kind_of_errors_equals_the_dummies(factors, weights, options):
    absorbed, written = both("x * z", factors, weights=weights, **options)
    columns = ["estimate", "std_error", "p_value", "conf_low"]
    assert_allclose(absorbed.coefficients()[columns], written.coefficients()[columns][-3:], rtol=1e-7)
    names = ["df_resid", "sigma", "r2", "adj_r2", "aic"]
    assert_allclose(absorbed.statistics()[names], written.statistics()[names], rtol=1e-9)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(3, 30), st.integers(2, 20))
def test_any_graph_of_workers_and_firms(seed, workers, firms):
    random = np.random.default_rng(seed)
    worker = random.integers(0, workers, 70)
    firm = (worker * firms // workers + random.integers(0, 2, 70) * (random.random(70) < 0.4)).astype(str)
    table = pl.DataFrame({"worker": worker, "firm": firm, "x": random.normal(size=70), "y": random.normal(size=70)})
    absorbed, written = both("x", ["worker", "firm"], table)
    assert absorbed.df_resid == written.df_resid
    assert_allclose([absorbed.coef[0], absorbed.se[0]], [written.coef[-1], written.se[-1]], rtol=1e-8)
    used = ~np.isnan(absorbed.fitted)
    assert_allclose(absorbed.fitted[used], written.fitted[used], atol=1e-8)
    assert_allclose(written.residuals[~used], 0, atol=1e-9)


@pytest.mark.parametrize("options", [{}, {"vcov": "CR1"}, {"vcov": "bootstrap", "draws": 100}], ids=str)
def test_one_treated_unit_has_no_clustered_error(options):
    table = PANEL.with_columns(d=1.0 * ((pl.col("unit") == 3) & (pl.col("year") > 4)))
    with pytest.warns(suora.SuoraWarning, match="rests on one cluster"):
        fit = suora.fit("y ~ x + d | unit + year", table, cluster="unit", **options)
    assert np.isnan(fit.se).tolist() == [False, True]


@pytest.mark.parametrize("options", [{"vcov": "bootstrap"}, {"vcov": "HAC"}], ids=str)
def test_other_errors_allow_for_the_rows_that_the_effects_use_up(options):
    table = panel(3000, 2, kept=1).sample(fraction=1, shuffle=True, seed=0)
    fit = suora.fit("y ~ x | unit", table)
    assert fit.refit(**options).se == pytest.approx(fit.se, rel=0.17)


@pytest.mark.parametrize("route", ["memory", "saved", "pickled", "csv"])
def test_predictions_and_influence_with_one_factor(route, tmp_path):
    PANEL.write_csv(tmp_path / "p.csv")
    absorbed, written = both("x + g", ["unit"], tmp_path / "p.csv" if route == "csv" else PANEL, weights="w")
    columns = ["leverage", "cooks_d", "residual"]
    assert_allclose(absorbed.influence()[columns], written.influence()[columns])
    absorbed.save(tmp_path / "model.json")
    copies = {"saved": suora.load(tmp_path / "model.json"), "pickled": pickle.loads(pickle.dumps(absorbed))}
    new, columns = PANEL.head(20).with_columns(x=0.5), ["fit", "conf_low", "pred_high"]
    assert_allclose(copies.get(route, absorbed).predict(new)[columns], written.predict(new)[columns], rtol=1e-9)


def test_levels_that_are_unknown_or_unlinked_have_no_prediction():
    table = PANEL.with_columns(year=pl.col("year") + 100 * pl.col("treated"))
    fit, new = suora.fit("y ~ x | unit + year", table), {"x": [0] * 3, "unit": [0, 0, 99], "year": [101, 1, 1]}
    assert fit.predict(new, unseen="nan")["fit"].is_nan().to_list() == [False, True, True]
    with pytest.raises(suora.DataError, match="no fitted effect"):
        fit.predict(new)


def test_effects_contrasts_and_term_tests():
    absorbed, written = both("x * g + z^2", ["unit", "year"], vcov="HC1")
    for ask in (lambda fit: fit.effects(["x", "z", "g"]), lambda fit: fit.contrasts("g")):
        assert_allclose(ask(absorbed)["estimate", "std_error"], ask(written)["estimate", "std_error"], rtol=1e-6)
    assert_allclose(absorbed.anova("marginal")["p_value"], written.anova("marginal")["p_value"][2:], rtol=1e-7)


def test_the_test_of_the_effects_themselves():
    (absorbed, written), pooled = both("x", ["unit"]), suora.fit("y ~ x", PANEL)
    found, expected = (suora.compare(pooled, own).row(1, named=True) for own in (absorbed, written))
    assert found | {"model": ""} == pytest.approx(expected | {"model": ""})


def test_columns_that_only_together_are_determined():
    table = PANEL.with_columns(age=pl.col("x") / 3 + pl.col("unit").sqrt() + pl.col("year") / 7)
    with pytest.warns(suora.SuoraWarning, match='"age" is determined by the absorbed effects and "x"'):
        fit = suora.fit("y ~ x + age + z | unit + year", table)
    assert fit.coefficients()["identified"].to_list() == [False, False, True]
    assert_allclose(fit.predict(table)["fit"], fit.fitted)


def test_a_column_far_from_zero_is_not_taken_for_determined():
    moved = PANEL.with_columns(x=(pl.col("x") * 64).round() + 1e12)
    assert_allclose(
        *(suora.fit("y ~ x | unit + year", own).coef for own in (moved, moved.with_columns(pl.col("x") - 1e12)))
    )


@pytest.mark.parametrize("rest", ["| unit + year", "+ C(unit) + C(year)"])
def test_an_event_study_drops_its_baseline(rest):
    fit = suora.fit(f"y ~ treated:C(year, ref=4) {rest}", panel(kept=1))
    found = fit.coefficients().filter(pl.col("term").str.starts_with("treated"))
    gaps = panel(kept=1).pivot("treated", index="year", values="y", aggregate_function="mean")
    gaps = (gaps["1"] - gaps["0"]).to_numpy()
    assert_allclose(found["estimate"], np.delete(gaps - gaps[4], 4))
    ax = fit.plot("coefficients", terms="treated").axes[0]
    assert ax.collections[-1].get_offsets().tolist() == [[4, 0]]


def test_a_solve_that_has_not_converged_is_an_error(monkeypatch):
    monkeypatch.setattr(dummies, "TOLERANCE_OF_EFFECTS", -1)
    monkeypatch.setattr(dummies, "MOST_GRADIENT_STEPS", 3)
    with np.errstate(all="ignore"), pytest.raises(suora.ModelError, match="converge"):
        suora.fit("y ~ x | unit + year", PANEL)


def test_changed_data_are_noticed():
    table = {name: column.to_numpy().copy() for name, column in panel(3000).to_dict().items()}
    fit = suora.fit("y ~ x | unit", table)
    table["y"][5000:] *= 2
    with pytest.raises(suora.DataError, match="changed"):
        fit.residuals  # noqa: B018


def test_verdicts_seldom_fire_on_sound_panels_and_find_each_fault():
    shapes = [(8, 10), (50, 2), (40, 6), (200, 4)]
    sound = [suora.fit("y ~ x + z | unit + year", panel(*shapes[k % 4], seed=k)).check() for k in range(60)]
    assert sum(bool(checks.problems) for checks in sound) <= 2
    table, x = panel(150, 12), pl.col("x")
    drift = {name: pl.col(name).cum_sum().over("unit") for name in "zy"}
    faults = {
        "linearity": table.with_columns(y=pl.col("y") + x**2 / 4),
        "independence": table.with_columns(x=drift["z"], y=drift["y"] - pl.col("x").cum_sum().over("unit")),
        "constant_variance": table.with_columns(x=pl.col("z"), y=(pl.col("y") - x) * pl.col("z")),
    }
    for fault, own in faults.items():
        assert suora.fit("y ~ x | unit + year", own).check()[fault].verdict == "problem", fault


def test_a_table_for_a_paper_and_the_hint_to_absorb():
    absorbed, written = both("x", ["unit"], panel(40), cluster="unit")
    assert "absorb them: y ~ x | unit" in " ".join(str(written.summary(check=False)).split())
    rows = [" ".join(line.split()) for line in str(suora.table(absorbed, suora.fit("y ~ x", PANEL))).splitlines()]
    assert {"unit effects yes no", "Clusters 40", f"Within R² {absorbed.r2_within:.3f}"} <= set(rows)


def test_a_lagged_response_in_a_short_panel_is_warned_of():
    with pytest.warns(suora.SuoraWarning, match="too small a coefficient"):
        suora.fit("y ~ lag(y) | unit", PANEL, time="year", panel="unit")


def test_a_treatment_that_is_true_or_false_is_measured_from_its_baseline():
    flags = PANEL.with_columns(treated=pl.col("treated") == 1)
    for formula in ("y ~ treated:C(year, ref=4) | unit + year", "y ~ treated:I(year > 4) | unit + year"):
        assert_allclose(suora.fit(formula, flags).coef, suora.fit(formula, PANEL).coef)


def test_a_variable_that_the_effects_have_taken_has_no_effect_of_its_own():
    fit = suora.fit("y ~ treated:I(year > 4) + x:g | unit + year", PANEL)
    assert fit.effects(["treated", "x"])["estimate"].is_nan().to_list() == [True, False]
    assert not suora.fit("y ~ treated * x | unit", PANEL).check().problems


def test_hac_errors_of_a_short_persistent_panel_stay_usable():
    table = panel(40, 20, kept=1).with_columns(pl.col("z", "y").cum_sum().over("unit"))
    fit = suora.fit("y ~ z | unit + year", table, cluster="unit")
    assert fit.refit(cluster=None, vcov="HAC", time="year").se < 4 * fit.se
