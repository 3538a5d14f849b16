"""Both sides of each rule for rows: clean tables lose none, and real summaries never pass for observations."""

import numpy as np
import polars as pl
import pytest
from tables import KINDS, LABELS, clean_table

import suora

pytestmark = pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
DIALECTS = [{}, {"separator": ";", "decimal_comma": True}, {"separator": "\t"}]


@pytest.mark.parametrize("kind", KINDS)
def test_a_clean_table_loses_no_row(kind, tmp_path):
    """A row that is called a total and is as large as all others together may be asked about."""
    random, path, asked = np.random.default_rng(0), tmp_path / "table.csv", 0
    for k, labelling in enumerate(list(LABELS) * 12):
        table = clean_table(random, kind, labelling)
        table.write_csv(path, **DIALECTS[k % 3])
        rows = table.drop_nulls(["x", "y"])
        try:
            fit = suora.fit("y ~ x", path, decimal="," if k % 3 == 1 else ".")
        except suora.ModelError:
            assert rows["x"].n_unique() < 2
        except suora.DataError:
            assert labelling == "one like a summary", path.read_text()
            asked += 1
        else:
            assert fit.n == rows.height, path.read_text()
            assert fit.slope == pytest.approx(np.polyfit(rows["x"], rows["y"], 1)[0], abs=1e-9)
    assert asked <= 1


def towns(n, seed=0):
    random = np.random.default_rng(seed)
    x = random.lognormal(8, 0.6, n).round()
    y = (x * random.lognormal(0, 0.3, n)).round(1)
    return pl.DataFrame({"name": [f"town {k}" for k in range(n)], "x": x, "y": y, "rate": (y / x).round(3)})


def summary(rows, label, statistic="sum"):
    found = rows.select(getattr(pl.col("x", "y"), statistic)().round(2), pl.col("rate").mean().round(3))
    return found.select(pl.lit(label, pl.String).alias("name"), pl.all())


def grouped(rows, label, size=10, heading=False):
    order = -1 if heading else 1
    return pl.concat(piece for part in rows.iter_slices(size) for piece in [part, summary(part, label)][::order])


ARRANGEMENTS = {
    "total last": lambda rows: [rows, summary(rows, "Total")],
    "total first": lambda rows: [summary(rows, "All towns"), rows],
    "unknown word": lambda rows: [rows, summary(rows, "Ukupno")],
    "no label": lambda rows: [rows, summary(rows, None)],
    "mean without a label": lambda rows: [rows, summary(rows, None, "mean")],
    "subtotals": lambda rows: [grouped(rows, "Subtotal"), summary(rows, "Total")],
    "subtotals of pairs": lambda rows: [grouped(rows, "Sum", 2)],
    "regions below their towns": lambda rows: [grouped(rows, "Region"), summary(rows, "Country")],
    "regions above their towns": lambda rows: [summary(rows, "Country"), grouped(rows, "Region", heading=True)],
    "statistics": lambda rows: [
        rows,
        *(summary(rows, name.title(), name) for name in ("min", "max", "mean", "median")),
    ],
    "mean and deviation of each group": lambda rows: [
        piece
        for part in rows.iter_slices(5)
        for piece in (part, summary(part, "Mean", "mean"), summary(part, "SD", "std"))
    ],
}


@pytest.mark.parametrize("form", ["small", "streamed", "xlsx"])
@pytest.mark.parametrize("name", ARRANGEMENTS)
def test_summaries_are_skipped_and_said(name, form, tmp_path, monkeypatch):
    rows, path = towns(600 if form == "streamed" else 40), tmp_path / f"table.{'xlsx' if form == 'xlsx' else 'csv'}"
    if form == "streamed":
        monkeypatch.setattr("suora.data.stream.KEEP_BELOW", 0)
        monkeypatch.setattr("suora.data.files.table.KEEP_BELOW", 0)
        monkeypatch.setattr("suora.data.files.chunks.CHUNK_BYTES", 3000)
    table = pl.concat(ARRANGEMENTS[name](rows))
    (table.write_excel if form == "xlsx" else table.write_csv)(path)
    fit = suora.fit("y ~ x", path)
    assert (fit.n, fit.slope) == (rows.height, pytest.approx(suora.fit("y ~ x", rows).slope))
    assert any("summary" in note for note in fit.notes)
    assert suora.fit("y ~ x", path, as_is=True).n == table.height


@pytest.mark.parametrize("label", ["Mainland", "Total"])
def test_a_near_total_is_a_question_with_both_answers(label, write):
    rows = towns(20)
    near = summary(rows, label).with_columns(pl.col("x", "y") + (40 if label == "Mainland" else 9000))
    path = write(pl.concat([rows, near]).write_csv())
    with pytest.raises(suora.DataError) as caught:
        suora.fit("y ~ x", path)
    answers = [suora.fit("y ~ x", path, **{one.name: one.value}).n for one in caught.value.message.options]
    assert answers == [20, 21]
    assert suora.fit("y ~ x", path, where=f"name != '{label}'").n == 20
    assert suora.read(path, exclude_lines=[22]).height == 20


def test_each_answer_to_a_second_table_works(write):
    first, second = towns(8).write_csv(), towns(5, 1).write_csv()
    path = write(f"{first}\nThe year before\n{second}")
    with pytest.raises(suora.DataError) as caught:
        suora.fit("y ~ x", path)
    assert [suora.fit("y ~ x", path, **{one.name: one.value}).n for one in caught.value.message.options] == [8, 5, 13]


@pytest.mark.parametrize(
    ("code", "low", "high", "is_suspected"),
    [
        (-999.99, 10, 90, True),
        (-99, 0, 5000, True),
        (99, 1, 5, True),
        (9999, -30, 30, True),
        (99, 18, 80, False),
        (999, 300, 900, False),
        (-99, -80, 40, False),
        (-1000, 10, 90, False),
    ],
)
def test_a_code_is_suspected_only_far_from_the_other_values(code, low, high, is_suspected, write):
    path = write(pl.DataFrame({"x": range(31), "y": [*np.linspace(low, high, 30).round(), float(code)]}).write_csv())
    if not is_suspected:
        assert suora.fit("y ~ x", path).n == 31
        return
    with pytest.raises(suora.DataError, match="line 32"):
        suora.fit("y ~ x", path)
    for answer, n in ({"na": code}, 30), ({"as_is": True}, 31), ({"where": f"y != {code}"}, 30):
        assert suora.fit("y ~ x", path, **answer).n == n


def test_new_rows_are_never_skipped(write):
    fit, rows = suora.fit("y ~ x", towns(20)), towns(9)
    text = pl.concat([rows, summary(rows, "Total")]).write_csv() + "#1,5,,\n,,,\nSource: a long sentence,,,\n"
    assert fit.predict(write(text))["fit"].is_nan().to_list() == [False] * 11 + [True] * 2
    assert fit.invert(write(text)).height == 13


def test_a_line_that_is_left_out_may_hold_anything(write):
    lines = towns(10).write_csv().splitlines()
    lines[4] = "odd,n.d.,1,2,3,4"
    assert suora.fit("y ~ x", write("\n".join(lines) + "\n"), exclude_lines=[5]).n == 9


def test_missing_values_are_counted_by_column():
    (note,) = suora.fit("y ~ x", {"x": [1, 2, 3, None, None, 6, 7], "y": [1, None, 2, None, 4, None, 9]}).notes
    assert "4 rows" in note and '3 in "y"' in note and '2 in "x"' in note


@pytest.mark.parametrize("row", [0, 2, 4])
def test_a_vast_value_in_an_unused_column_does_no_harm(tmp_path, row):
    z = [1e200 if k == row else float(k * k) for k in range(5)]
    pl.DataFrame({"x": range(5), "y": [2.0, 4.5, 5, 9, 10], "z": z}).write_csv(path := tmp_path / "a.csv")
    assert suora.fit("y ~ x", path).n == 5
