"""What lies deep in a large file counts as it would at the top."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import suora


@pytest.fixture(params=[0, 1 << 30], ids=["streamed", "kept"])
def large(request, write, monkeypatch):
    """A file that is read in many chunks, with one line of the middle replaced."""
    monkeypatch.setattr("suora.data.stream.KEEP_BELOW", request.param)
    monkeypatch.setattr("suora.data.files.table.KEEP_BELOW", request.param)
    monkeypatch.setattr("suora.data.files.chunks.CHUNK_BYTES", 1 << 17)

    def large(line, sep=","):
        lines = [sep.join("xyz"), *(f"{k % 97}{sep}{k % 89}{sep}7" for k in range(60_000))]
        lines[40_000 - 1] = line
        return write("\n".join(lines) + "\n")

    return large


@pytest.mark.parametrize(
    ("line", "sep", "x"),
    [
        ("0.5,3,7", ",", 0.5),
        ("0,5;3;7", ";", 0.5),
        ("1.234,5;3;7", ";", 1234.5),
        ('"1,234",3,7', ",", 1234),
        (" 5  3 7", " ", 5),
    ],
)
def test_evidence_late_in_a_large_file_counts(large, line, sep, x):
    xs, ys = np.arange(60_000.0) % 97, np.arange(60_000.0) % 89
    xs[39_998], ys[39_998] = x, 3
    assert_allclose(suora.fit("y ~ x", large(line, sep)).coef, np.polyfit(xs, ys, 1)[::-1])


@pytest.mark.parametrize("line", ["1,5,3,7", "1,5,3,7\n1,2", "<1,3,7", "inf,3,7", "\n\n1,5,3,7"])
def test_a_bad_line_in_a_large_file_is_named(large, line):
    with pytest.raises(suora.DataError, match=f"line {40_000 + line.startswith(chr(10)) * 2} of"):
        suora.fit("y ~ x", large(line))


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
@pytest.mark.parametrize(("label", "at"), [("Whole country", 0), (None, 9000), ("Subtotal", 4000)])
def test_a_total_in_a_large_file_is_no_observation(tmp_path, extension, label, at):
    frame = pl.DataFrame(np.random.default_rng(0).uniform(1, 9, (9000, 2)).round(2), ["x", "y"]).select(
        id=pl.lit("s"), x="x", y="y"
    )
    total = frame[: at or 9000].select(pl.lit(label, pl.String).alias("id"), pl.col("x", "y").sum().round(2))
    both = pl.concat([frame[:at], total, frame[at:]])
    (both.write_csv if extension == "csv" else both.write_excel)(tmp_path / f"data.{extension}")
    assert suora.fit("y ~ x", tmp_path / f"data.{extension}").n == 9000


def test_rows_keep_their_lines(large):
    assert "Line 40002 " in suora.fit("y ~ x", large("\n# odd\n5,9876,7")).check()["outliers"].message


@pytest.mark.parametrize("n", [500, 20_000])
@pytest.mark.parametrize("label", ["All Saints", "Total", "SD", "Max", "#ai"])
def test_a_name_that_sounds_like_a_summary_loses_no_row(tmp_path, label, n):
    random = np.random.default_rng(0)
    names = np.where((random.random(n) < 0.05) & (np.arange(n) > n // 4) | (np.arange(n) == n - 1), label, "firm")
    pl.DataFrame({"g": names, "x": random.integers(1, 6, n), "y": random.integers(-3, 6, n)}).write_csv(
        tmp_path / "t.csv"
    )
    assert suora.fit("y ~ x", tmp_path / "t.csv").n == n
