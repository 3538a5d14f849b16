"""Frames mean what their own library means by them."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import suora

K = np.arange(12)
FRAME = pd.DataFrame({"x": K * 1.0, "y": np.sin(K), "single": np.float32(K / 10), "long": 10**18 + K})
FRAME["grade"] = pd.Categorical(["low", "mid", "high"] * 4, ["low", "mid", "high"], ordered=True)


@pytest.mark.parametrize("where", ["single <= 0.3", "long > 1000000000000000004", "grade >= 'mid'", "'mid' > grade"])
def test_a_condition_chooses_the_rows_that_pandas_does(where):
    chosen = eval(where, {name: FRAME[name] for name in FRAME})
    assert np.isfinite(suora.fit("y ~ x", FRAME, where=where).fitted).tolist() == chosen.tolist()


@pytest.mark.parametrize("exclude", [FRAME.x > 8, FRAME.index[:2], np.ones(5, bool)], ids=["mask", "labels", "short"])
def test_rows_are_not_excluded_by_a_position_that_pandas_would_not_use(exclude):
    with pytest.raises(suora.DataError):
        suora.fit("y ~ x", FRAME[::-1], exclude=exclude)


def test_a_query_without_an_order_is_told_to_keep_one():
    fit = suora.fit("y ~ x", pl.from_pandas(FRAME).lazy().select(pl.struct("x", "y").shuffle()).unnest("x"))
    with pytest.raises(suora.DataError, match="maintain_order"):
        fit.check()


FORKED = """
import os, signal, numpy as np, suora
x = np.arange(9000.0)
suora.fit("bmi ~ steps", "examples/health.csv")
if not os.fork():
    signal.alarm(20)
    fit = suora.fit(x, np.sin(x), method="huber")
    for call in (fit.check, fit.coefficients, lambda: fit.predict(x), lambda: suora.read("examples/health.csv")):
        try:
            call()
        except suora.SuoraError as error:
            assert "spawn" in str(error)
    os._exit(0)
raise SystemExit(os.wait()[1])
"""

LIMITED = """
from concurrent.futures import ThreadPoolExecutor
import numpy as np, suora, threadpoolctl
def limited():
    with threadpoolctl.threadpool_limits(1):
        return {pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"}
x = np.random.default_rng(0).normal(size=(200_000, 3))
suora.fit(x[:, 1:], x[:, 0])
assert ThreadPoolExecutor(1).submit(limited).result() == {1}
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.parametrize("script", [FORKED, LIMITED], ids=["forked child", "thread limits"])
def test_the_process_stays_the_users_own(script, pytestconfig):
    subprocess.run([sys.executable, "-c", script], cwd=pytestconfig.rootpath, check=True, timeout=60)
