"""Streams, groups and clusters."""

import os
import time

import dask.dataframe
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from distributed import Client, LocalCluster
from helpers import mixed_table, run
from numpy.testing import assert_allclose
from statsmodels.stats.anova import anova_lm

import suora

FRAME = pl.DataFrame(mixed_table(30_000))


@pytest.fixture
def streamed(tmp_path, monkeypatch):
    monkeypatch.setattr("suora.data.stream.KEEP_BELOW", 0)
    FRAME.write_csv(tmp_path / "data.csv")
    return tmp_path / "data.csv"


def test_a_plain_fit_reads_its_stream_once(streamed, monkeypatch):
    from suora.data.stream import StreamSource

    passes, read = [], StreamSource.read
    monkeypatch.setattr(StreamSource, "read", lambda source: passes.append(1) or read(source))
    suora.fit("y ~ x * g + log(z)", streamed, weights="w").coefficients()
    assert len(passes) == 1


def test_a_stream_gets_the_verdicts_and_the_exact_tier_of_memory(streamed):
    ours, whole = (suora.fit("y ~ poly(x, 4) + g", data) for data in (streamed, FRAME))
    assert ours._model.solution.exact
    assert_allclose(ours.coef, whole.coef, rtol=1e-11)
    assert [(c.verdict, c.rows) for c in ours.check()] == [(c.verdict, c.rows) for c in whole.check()]


def test_a_file_that_changes_is_an_error(streamed):
    fit = suora.fit("y ~ x", streamed)
    FRAME.reverse().head(-1).write_csv(streamed)
    with pytest.raises(suora.DataError, match="changed"):
        fit.check()


def test_an_estimator_that_needs_all_rows_says_so(streamed, monkeypatch):
    monkeypatch.setattr("suora.model.rows.VALUES_IN_MEMORY", 1000)
    with pytest.raises(suora.ModelError, match="in memory"):
        suora.fit("y ~ x", streamed, method="mm")


def test_only_the_groups_that_need_it_are_solved_exactly():
    x = np.arange(20.0)
    e = np.random.default_rng(0).normal(size=20)
    parts = {
        "plain": (x, x + e),
        "far": (x + 1e9, x + e),
        "tight": (x, x + 1e-3 * e),
        "perfect": (x, x + 1e-10 * e),
        "flat": (x, 0 * x + 0.1),
    }
    data = pl.concat(pl.DataFrame({"g": g, "x": u, "y": v}) for g, (u, v) in parts.items())
    fits = suora.fit("y ~ x", data, by="g")
    assert dict(zip(fits, fits._model.solution.exact, strict=True)) == {g: g in ("perfect", "flat") for g in parts}
    assert_allclose(
        fits.coefficients()["std_error"], np.concatenate([suora.fit(*parts[g]).se for g in fits]), rtol=1e-9
    )


def test_groups_that_cannot_be_fitted_say_why():
    data = {
        "g": ["a", None, None, None, "b", "b", "b", "c"],
        "x": [1, 1, 2, 4, 5, 5, 5, None],
        "y": [1, 2, 3, 9, 4, 5, 6, 7],
    }
    table = suora.fit("y ~ x", data, by="g").statistics()
    assert table["g"].to_list() == ["a", "b", "c", None]
    assert table["note"].to_list() == ["fewer rows than terms", "no predictor varies", "fewer rows than terms", None]
    assert table["r2"].is_nan().to_list() == [True, True, True, False]


def test_keys_from_a_file_are_numbers_unless_that_would_merge_them(tmp_path):
    (tmp_path / "data.csv").write_text(
        "k,id,x,y\n" + "".join(f"{k},{i},{x},{x * x}\n" for k, i in ((10, "07"), (9, "7")) for x in range(4))
    )
    assert list(suora.fit("y ~ x", tmp_path / "data.csv", by="k")) == [9, 10]
    assert list(suora.fit("y ~ x", tmp_path / "data.csv", by="id")) == ["07", "7"]
    fits = suora.fit("y ~ x", tmp_path / "data.csv", by=["k", "id"])
    assert fits[9, "7"].n == 4 and fits.predict({"k": [10], "id": ["07"], "x": [1]})["fit"][0] == pytest.approx(2)


def test_groups_predict_invert_and_test_their_slopes():
    frame = FRAME.head(600).to_pandas()
    fits = suora.fit("y ~ x + h", frame, by="g")
    new = frame[frame["g"] == "b"].head(4)
    pd.testing.assert_frame_equal(fits.predict(new), fits["b"].predict(new))
    expected = anova_lm(*(smf.ols(formula, frame).fit() for formula in ("y ~ g + x + h", "y ~ g * (x + h)")))
    assert fits.test_slopes()["statistic"][0] == pytest.approx(expected["F"][1])
    lines = suora.fit("y ~ x", frame, by="g")
    assert lines.invert({"g": ["c"], "y": [26]})["estimate"][0] == pytest.approx(lines["c"].invert(26)["estimate"][0])


def test_dask_predictions_are_lazy():
    lazy = dask.dataframe.from_pandas(FRAME.to_pandas(), npartitions=3)
    predicted = suora.fit("y ~ x + g", lazy).predict(lazy)
    assert isinstance(predicted, dask.dataframe.DataFrame)
    assert_allclose(predicted["pred_low"].compute(), suora.fit("y ~ x + g", FRAME).predict(FRAME)["pred_low"])


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        yield cluster


def test_a_worker_may_die_in_mid_fit(cluster, tmp_path):
    marker, frame = str(tmp_path / "died"), FRAME.to_pandas()

    def partition(k):
        time.sleep(0.02)
        if k == 5 and not os.path.exists(marker):
            open(marker, "w").close()
            os._exit(1)
        return frame[2500 * k : 2500 * (k + 1)]

    with Client(cluster):
        fit = suora.fit("y ~ x + g", dask.dataframe.from_map(partition, range(12), meta=frame.head(0)), vcov="HC3")
        verdicts = [check.verdict for check in fit.check()]
    whole = suora.fit("y ~ x + g", FRAME, vcov="HC3")
    assert os.path.exists(marker)
    assert_allclose([fit.coef, fit.se], [whole.coef, whole.se], rtol=1e-10)
    assert verdicts == [check.verdict for check in whole.check()]


def test_a_command_can_run_on_a_cluster(cluster, tmp_path):
    for k, part in enumerate(FRAME.iter_slices(10_000)):
        part.write_csv(tmp_path / f"{k}.csv", separator=";", decimal_comma=True)
    arguments = ("fit", tmp_path / "*.csv", "y ~ x + g", "--cluster", "unit", "--no-check")
    there = run(*arguments, "--scheduler", cluster.scheduler_address)
    assert (there.returncode, there.stdout) == (0, run(*arguments).stdout)


@pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
def test_an_unfitted_group_predicts_nothing_and_stops_no_other():
    fits = suora.fit("y ~ x", {"g": list("aaabbbb"), "x": [1, 1, 1, 1, 2, 3, 4], "y": [4, 5, 6, 1, 2, 3, 5]}, by="g")
    assert np.isnan(fits.predict({"g": ["a"], "x": [1]})["fit"][0])
    assert_allclose(fits.invert({"g": ["a", "b"], "y": [3, 3]})["estimate"], [np.nan, 35 / 13])


def test_rows_that_changed_places_are_noticed(streamed):
    fit = suora.fit("y ~ x", pl.scan_csv(streamed))
    FRAME.reverse().write_csv(streamed)
    with pytest.raises(suora.DataError, match="changed"):
        fit.influence()
