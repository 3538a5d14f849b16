"""Files too large to keep."""

import polars as pl
import pytest
from helpers import mixed_table
from numpy.testing import assert_allclose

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
    assert ours._estimate.is_exact
    assert_allclose(ours.coef, whole.coef, rtol=1e-11)
    assert [(c.verdict, c.rows) for c in ours.check()] == [(c.verdict, c.rows) for c in whole.check()]


def test_a_file_that_changes_is_an_error(streamed):
    fit = suora.fit("y ~ x", streamed)
    FRAME.reverse().head(-1).write_csv(streamed)
    with pytest.raises(suora.DataError, match="changed"):
        fit.check()


def test_an_estimator_that_needs_all_rows_says_so(streamed, monkeypatch):
    monkeypatch.setattr("suora.model.passes.VALUES_IN_MEMORY", 1000)
    with pytest.raises(suora.ModelError, match="in memory"):
        suora.fit("y ~ x", streamed, method="mm")


def test_rows_that_changed_places_are_noticed(streamed):
    fit = suora.fit("y ~ x", pl.scan_csv(streamed))
    FRAME.reverse().write_csv(streamed)
    with pytest.raises(suora.DataError, match="changed"):
        fit.influence()
