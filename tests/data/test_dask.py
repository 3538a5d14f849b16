"""Dask frames and clusters."""

import os
import time

import dask.dataframe
import polars as pl
import pytest
from distributed import Client, LocalCluster
from helpers import mixed_table, run
from numpy.testing import assert_allclose

import suora

FRAME = pl.DataFrame(mixed_table(30_000))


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
