"""One large file, shared among Dask's workers, gives what it gives when read from its start."""

from contextlib import nullcontext

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import suora
from suora.data.partitions import RemoteFiles

RNG = np.random.default_rng(0)
TABLE = pl.DataFrame(
    {"id": [f"r{k}" for k in range(9000)], "x": RNG.integers(99, size=9000), "g": RNG.choice(["a", "b"], 9000)}
)
TABLE = TABLE.with_columns(y=(pl.col("x") + RNG.normal(size=9000)).round(2))
LINES = TABLE.write_csv().splitlines()
TOTALS = f"{TABLE['x'].sum()},,{TABLE['y'].sum():.2f}"


def compared(path, monkeypatch, **options):
    monkeypatch.setattr("suora.data.partitions.STRETCH_BYTES", 20_000)
    shared = suora.fit("y ~ x + g", RemoteFiles(path, {}), vcov="HC3", **options)
    whole = suora.fit("y ~ x + g", path, vcov="HC3", **options)
    assert (shared.n, shared.notes) == (whole.n, whole.notes)
    assert_allclose([shared.coef, shared.se], [whole.coef, whole.se], rtol=1e-10)
    return len(shared._model.passes().source._partitions)


@pytest.mark.parametrize(
    ("lines", "is_shared"),
    [
        (LINES, True),
        (["A title", "", *LINES], True),
        ([line.replace(",", ";").replace(".", ",") + "\r" for line in LINES], True),
        ([line.replace(",7,", ",NA,") for line in LINES], True),
        ([*LINES, f"Total,{TOTALS}"], False),
        ([*LINES, f",{TOTALS}"], False),
        ([*LINES, "", "Source: simulated"], False),
        ([LINES[0], *('"a\n\n\nlong\nname"' + line[line.index(",") :] for line in LINES[1:])], False),
    ],
    ids=[
        "plain",
        "title",
        "decimal comma",
        "missing",
        "total",
        "total with no label",
        "footer",
        "line breaks in cells",
    ],
)
def test_text(tmp_path, monkeypatch, lines, is_shared):
    (path := tmp_path / "a.csv").write_bytes("\n".join(lines).encode())
    assert (compared(path, monkeypatch) > 1) == is_shared


def test_lines_keep_their_numbers(tmp_path, monkeypatch):
    TABLE.with_columns(pl.col("y") + 1e3 * (pl.col("id") == "r7000")).write_csv(path := tmp_path / "a.csv")
    assert compared(path, monkeypatch, exclude_lines=[7002]) > 1
    assert "Line 7002" in str(suora.fit("y ~ x", RemoteFiles(path, {})))


@pytest.mark.parametrize(
    ("early", "late", "error"),
    [('"1,5"', '"1,234"', None), ("6.1 kg", "6140 g", "mixes units"), ("$5", "€5", "mixes units")],
)
def test_stretches_cannot_read_a_column_in_different_ways(tmp_path, monkeypatch, early, late, error):
    cells = dict.fromkeys(range(3000, 3100), early) | dict.fromkeys(range(8500, 9000), late)
    lines = (f"{cells.get(k, k % 9)},{'ab'[k % 2]},{k % 11}" for k in range(20_000))
    (path := tmp_path / "a.csv").write_text("\n".join(["x,g,y", *lines]), "utf-8")
    with pytest.raises(suora.DataError, match=error) if error else nullcontext():
        assert compared(path, monkeypatch) == 1


def test_files_in_other_units_are_not_joined(tmp_path):
    for unit in ("kg", "g"):
        (tmp_path / f"{unit}.csv").write_text("x,y\n" + "".join(f"{k}.5 {unit},{k % 3}\n" for k in range(9)))
    with pytest.raises(suora.DataError, match='column "x" in different ways'):
        suora.fit("y ~ x", RemoteFiles(tmp_path / "*.csv", {}))


def test_parquet(tmp_path, monkeypatch):
    TABLE.write_parquet(path := tmp_path / "a.parquet", row_group_size=1000, compression="uncompressed")
    assert compared(path, monkeypatch) > 1
