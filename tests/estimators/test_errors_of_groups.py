"""Many groups at once give what each gives alone."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import suora

pytestmark = pytest.mark.filterwarnings("ignore::suora.SuoraWarning")


def table(seed):
    """Groups of 1 to 400 rows, some with one cluster, a lone level, a missing level or repeated times."""
    rng = np.random.default_rng(seed)
    sizes = np.r_[1, 3, 4, 400, 400, rng.integers(5, 60, 35)]
    g = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    x, spread = rng.normal(size=len(g)), np.r_[2, 2, 2, 150, 9, rng.integers(1, 12, 35)]
    return pl.DataFrame({
        "g": g, "x": x, "y": x + rng.normal(size=len(g)), "w": rng.uniform(1, 3, len(g)),
        "d": 1.0 * (rng.random(len(g)) < np.where(g % 4, 0.5, 0.04)), "c": rng.integers(spread[g]),
        "t": np.where(g % 2, rng.permutation(len(g)), rng.integers(30, size=len(g))),
    })  # fmt: skip


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + d", "y ~ 0 + x"])
@pytest.mark.parametrize(
    "options",
    [
        {"cluster": "c"},
        {"cluster": "c", "vcov": "CR1"},
        {"cluster": "c", "vcov": "CR2", "weights": "w"},
        {"vcov": "HAC"},
        {"vcov": "HAC", "time": "t", "weights": "w"},
        {"vcov": "HAC", "lags": 2},
        {"vcov": "HAC", "lags": 1, "time": "t"},
    ],
    ids=str,
)
def test_together_equals_in_turn(monkeypatch, formula, options):
    data = table(len(formula)).filter(pl.col("g") >= options.get("lags", 0))
    together = suora.fit(formula, data, by="g", **options)
    monkeypatch.setattr("suora.estimators.covariances.of_groups.MANY_GROUPS", 1000)
    in_turn = suora.fit(formula, data, by="g", **options)
    assert type(together._model.estimate.covariance) is not type(in_turn._model.estimate.covariance)
    assert together.notes == in_turn.notes
    for ask in (lambda fits: fits.coefficients(), lambda fits: fits.statistics(), lambda fits: fits.predict(data)):
        assert_frame_equal(ask(together), ask(in_turn), rel_tol=1e-6)
    assert together.test_slopes().row(0) == pytest.approx(in_turn.test_slopes().row(0))


def test_tidy_groups_with_nothing_to_note():
    data = table(0).with_columns(g=pl.int_range(pl.len()) % 25, c=pl.int_range(pl.len()) // 25 % 6)
    fits = suora.fit("y ~ x", data, by="g", cluster="c")
    assert not fits.notes
    assert_frame_equal(fits.coefficients().filter(g=7).drop("g", "note"), fits[7].coefficients())


@pytest.mark.parametrize(
    "options", [{"cluster": "c"}, {"cluster": "c", "vcov": "CR1"}, {"vcov": "HAC", "lags": 1, "time": "t"}], ids=str
)
def test_odd_groups(monkeypatch, options):
    """The first has fewer rows than terms, the second one time, and the third no predictor that varies."""
    k, rng = np.arange(10, 300), np.random.default_rng(0)
    g = k // 12
    data = {"g": g, "c": k % 4, "t": k * (g != 1), "y": rng.normal(size=len(k))}
    data |= {name: rng.normal(size=len(k)) * (g != 2) for name in "xz"}
    together = suora.fit("y ~ x + z", data, by="g", **options)
    monkeypatch.setattr("suora.estimators.covariances.of_groups.MANY_GROUPS", 1000)
    in_turn = suora.fit("y ~ x + z", data, by="g", **options)
    assert together.notes == in_turn.notes
    assert together.statistics()["note"].equals(in_turn.statistics()["note"])
    assert_frame_equal(together.predict(data), in_turn.predict(data), rel_tol=1e-6)


def test_slopes_are_compared_among_the_groups_that_have_errors():
    data = table(0).filter(pl.col("g") > 2).with_columns(pl.col("y") * (pl.col("g") != 3))
    with pytest.warns(suora.SuoraWarning, match="leaves out 1 group"):
        test = suora.fit("y ~ x", data, by="g", vcov="HC3").test_slopes()
    assert_frame_equal(test, suora.fit("y ~ x", data.filter(pl.col("g") != 3), by="g", vcov="HC3").test_slopes())
