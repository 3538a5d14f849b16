"""Files as people save them give the clean table, or an error that names the cause."""

import contextlib
import csv
import gzip
import io
import random as chance
import sys
import warnings
import zipfile
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import suora

ROWS = [(1.5, 10.25), (2, 12.5), (3.25, 13), (4, 17.75), (5.5, 18), (7, 23.5)]
SLOPE = np.polyfit(*np.array(ROWS).T, 1)[0]


def body(template):
    return "".join(template.format(x=x, y=y, k=k) + "\n" for k, (x, y) in enumerate(ROWS, 1))


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


LAYOUTS = {
    "metadata": "Operator,Anna\nTemperature,25\n\nx,y\n" + body("{x},{y}"),
    "metadata that fits": "Run,4\nGain,25\n\nid,x,y\n" + body("s{k},{x},{y}"),
    "units": "x,y\n(s),[m/s]\n" + body("{x},{y}"),
    "comments": "# made in 2020\n# x y\n" + body("  {x:6} {y:8}") + "# end\n",
    "comment inside": "x,y\n" + body("{x},{y}").replace("4,", "# 9,99\n4,"),
    "row names": '"x" "y"\n' + body('"r{k}" {x} {y}'),
    "row numbers": ",x,y\n" + body("{k},{x},{y}"),
    "markdown": "| x | y |\n|---|--:|\n" + body("| {x} | {y} |"),
    "names with spaces": "run id   x     y\n" + body("r{k}       {x}   {y}"),
    "footnotes": "x;y\n" + body("{x};{y}") + "\nSource: a survey, 2020\nLatest update:;20240101\n",
    "total": "id,x,y\n" + body("s{k},{x},{y}") + "Total,23.25,95\n",
    "total first": "id,x,y\nAll,23.25,95\n" + body("s{k},{x},{y}"),
    "unlabelled total": "x,y\n" + body("{x},{y}") + "23.25,95\n",
    "mean and sd": "id,x,y\n" + body("s{k},{x},{y}") + "\nMean,3.875,15.83\nSD,2.1,4.8\n",
    "subtotals": "id,x,y\n"
    + body("s{k},{x},{y}").replace("s4", "New York Total,6.75,35.75\ns4")
    + "Ohio Total,16.5,59.25\n",
    "total and count": "id,x,y\n" + body("s{k},{x},{y}") + "Ukupno,23.25,95.1\nCount,6,6\n",
    "a last row named Max": "id,x,y\n" + body("s{k},{x},{y}").replace("s6", "Max"),
    "a last label with a colon": "id,x,y\n" + body("s{k},{x},{y}").replace("s6", "Mission: Impossible"),
    "labels with hashes": "id,x,y\n" + body("#{k},{x},{y}"),
    "an error in an unused cell": "id,x,y\n" + body("s{k},{x},{y}").replace("s3", "#¡DIV/0!"),
    "several header rows": "logger,v1,a\nx,y,z\nseconds,volts,amperes\nSmp,Avg,Avg\n" + body("{x},{y},1"),
    "footer with numbers": "x;y\n" + body("{x};{y}") + "\nLatest update:\n20240315 08:00\n",
    "repeated header": "x,y\n" + body("{x},{y}").replace("4,", "x,y\n4,"),
    "carriage returns": ("x,y\n" + body("{x},{y}")).replace("\n", "\r"),
    "lines in a cell": "x,y,note\n" + body('{x},{y},"one, two\nthree"'),
    "inches": "x,y,size\n" + body('{x},{y},{k}" pipe'),
    "junk unused": "x,y,z,z\n" + body("{x},{y},<{k},1.{k}00"),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout(write, name):
    fit = suora.fit("y ~ x", write(LAYOUTS[name]))
    assert (fit.n, fit.slope) == (6, pytest.approx(SLOPE))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1 234,5", "−0,25", "12"], [1234.5, -0.25, 12]),
        (["1.234.567", "1.000", "950"], [1234567, 1000, 950]),
        (["$1,200.50", "($3.00)", "-$4"], [1200.5, -3, -4]),
        (["1'234.5", "1.5D+02", "5-"], [1234.5, 150, -5]),
        (["12,5 %", "7%", "n/a"], [12.5, 7, None]),
        (
            ["3 Feb 2021", "March 4th, 2021", "05-Apr-21"],
            [datetime(2021, 2, 3), datetime(2021, 3, 4), datetime(2021, 4, 5)],
        ),
        (
            ["1/2/2021 1:30 PM", "1/13/2021 12:05 AM", "-"],
            [datetime(2021, 1, 2, 13, 30), datetime(2021, 1, 13, 0, 5), None],
        ),
        (
            ["2021-03-04T10:00:00+02:00", "2021-03-04", "2021M05"],
            [datetime(2021, 3, 4, 8), datetime(2021, 3, 4), datetime(2021, 5, 1)],
        ),
        (["2020Q4", "2021Q1", "2021Q2"], [datetime(2020, 10, 1), datetime(2021, 1, 1), datetime(2021, 4, 1)]),
        (["TRUE", "FALSE", "NA"], [True, False, None]),
        (["+", "-", "NA"], ["+", "-", "NA"]),
    ],
)
def test_values(write, cells, values):
    assert (
        suora.read(write("k\tv\n" + "".join(f"{k}\t{cell}\n" for k, cell in enumerate(cells))))["v"].to_list() == values
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        (bytes(range(256)) * 4, "neither text"),
        (gzip.compress(("x,y\n" + body("{x},{y}") * 99).encode())[:-20], "Cannot read"),
        (b"PAR1 and no more", "Cannot read"),
        (b"PK\x03\x04 and no more", "Cannot read"),
        ("x,y\n" + body("{x},{y}") + "8", "cut off"),
        ("x,y\n" + body("{x},{y}") + "8,5,24\n", "line 8"),
        ("x,y\n" + body("{k},5,{y}"), "3 fields on line 2"),
        ("x y z\n" + body("{x} {y} 1") + "8 1\n9 2 3\n", "line 8"),
        ('x,y,z\n1,2,"a\n' + body("{x},{y},b"), "quote is left open on line 2"),
        ("x,y\n1,ND\n" + body("{x},{y}"), '"ND" on line 2'),
        ("x,y\n" + body("{x},${y}") + "8,€5\n", "mixes units"),
        ("x;y\n" + body("{k};{k}.200"), "--decimal"),
        ("x,y\n" + "1" * (3 << 20), "line of over"),
    ],
    ids=range(14),
)
def test_refusal(write, content, words):
    with pytest.raises(suora.DataError, match=words):
        suora.fit("y ~ x", write(content))


def random_file(seed, n):
    random = chance.Random(seed)
    sep = random.choice(",;\t|")
    mark = random.choice(".,")
    between = random.choice(["", " ", "." if mark == "," else ","])
    spelling = random.choice(["%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y"])
    table = {
        "päivä": [datetime(2020, 1, 13) + timedelta(3 * k) for k in range(n)],
        "amount (€)": [None if k % 7 == 3 else round(random.uniform(-5e4, 5e4), 2) for k in range(n)],
        "kind": [random.choice(["a b", "c;d", 'e"f', "ö,"]) for _ in range(n)],
    }
    gap = random.choice(["", "NA", "..", "#N/A"])
    text = io.StringIO()
    writer = csv.writer(
        text, delimiter=sep, lineterminator=random.choice(["\n", "\r\n"]), quoting=random.choice([0, 1])
    )
    writer.writerows([["A title, of sorts"], []] * random.randint(0, 1) + [list(table)])
    for day, amount, kind in zip(*table.values(), strict=True):
        number = gap if amount is None else f"{amount:,.2f}".translate({ord(","): between, ord("."): mark})
        writer.writerow([day.strftime(spelling), number, kind])
    writer.writerows([[], ["Source: nowhere"]] * random.randint(0, 1))
    content = text.getvalue().encode(random.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return gzip.compress(content) if random.random() < 0.2 else content, table


@pytest.mark.parametrize(("seeds", "n"), [(range(120), 12), (range(120, 132), 9000)])
def test_random_dialects_read_back_equal(write, seeds, n):
    for seed in seeds:
        content, table = random_file(seed, n)
        assert suora.read(write(content)).to_dict(as_series=False) == table, seed


@settings(
    max_examples=600, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(
    st.sampled_from(list(LAYOUTS.values())),
    st.lists(st.tuples(st.integers(0, 150), st.integers(0, 30), st.text(',;\t "\n\r#-.1aä\0', max_size=4)), max_size=4),
)
def test_damaged_files_give_a_table_or_one_of_our_errors(write, text, edits):
    for start, length, insert in edits:
        text = text[:start] + insert + text[start + length :]
    with warnings.catch_warnings(), contextlib.suppress(suora.SuoraError):
        warnings.simplefilter("ignore", suora.SuoraWarning)
        assert suora.read(write(text)).height > 0
        assert suora.fit("y ~ x", write(text)).n > 1


@pytest.fixture(params=[0, 1 << 30], ids=["streamed", "kept"])
def large(request, write, monkeypatch):
    """A file that is read in many chunks, with one line of the middle replaced."""
    monkeypatch.setattr("suora.data.stream.KEEP_BELOW", request.param)
    monkeypatch.setattr("suora.data.files.chunks.MIDDLE", 1 << 17)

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


def test_labelled_values_are_categories(tmp_path):
    frame = pd.DataFrame(ROWS, columns=["x", "y"]).assign(g=[2, 1] * 3)
    pyreadstat.write_sav(frame, str(tmp_path / "data.sav"), variable_value_labels={"g": {1: "yes", 2: "no"}})
    assert suora.fit("y ~ g", tmp_path / "data.sav").terms == ("Intercept", "g[no]")


def test_rows_keep_their_lines(large):
    assert "Line 40002 " in suora.fit("y ~ x", large("\n# odd\n5,9999,7")).check()["outliers"].message


def test_a_workbook_keeps_all_digits_and_its_row_numbers(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "About this file")
        sheet, dated = book.add_worksheet("Data"), book.add_format({"num_format": "d.m.yyyy"})
        sheet.write_row(2, 1, ["x", "y", "day", "bad"])
        for k, (x, y) in enumerate(ROWS):
            sheet.write_row(
                3 + k, 1, [x * 1.234567e-12, str(y).replace(".", ",") if k % 2 else y, None, "ND" if k == 2 else k]
            )
            sheet.write_datetime(3 + k, 3, date(2024, 1, 1 + k), dated)
    assert suora.fit("y ~ x", tmp_path / "book.xlsx").slope == pytest.approx(SLOPE / 1.234567e-12, rel=1e-12)
    assert "per day" in str(suora.fit("y ~ day", tmp_path / "book.xlsx", sheet=2))
    with pytest.raises(suora.DataError, match="row 6 of book"):
        suora.fit("y ~ bad", tmp_path / "book.xlsx")


def test_a_vast_workbook_is_refused_unopened(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "sparse.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(suora.DataError, match="spans over"):
        suora.read(tmp_path / "sparse.xlsx")
    monkeypatch.setattr("suora.data.files.workbook.WORKBOOK_BYTES", 1 << 20)
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(2 << 20))
    with pytest.raises(suora.DataError, match="unpacks"):
        suora.read(tmp_path / "packed.xlsx")


FRAME = pd.DataFrame(ROWS, columns=["x", "y"])
WRITERS = {
    "parquet": FRAME.to_parquet,
    "feather": FRAME.to_feather,
    "json": FRAME.to_json,
    "records.json": lambda path: FRAME.to_json(path, orient="records", indent=1),
    "jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "dta": lambda path: FRAME.to_stata(path, write_index=False),
    "sav": lambda path: pyreadstat.write_sav(FRAME, str(path)),
    "xpt": lambda path: pyreadstat.write_xport(FRAME, str(path)),
}


@pytest.mark.parametrize("extension", WRITERS)
def test_format(tmp_path, extension):
    WRITERS[extension](tmp_path / f"data.{extension}")
    assert suora.fit("y ~ x", tmp_path / f"data.{extension}").slope == pytest.approx(SLOPE)


def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch):
    WRITERS["dta"](tmp_path / "data.dta")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(suora.DataError, match="pip install"):
        suora.read(tmp_path / "data.dta")


def test_text_in_a_frame_is_cleaned_like_a_file():
    frame = pl.DataFrame(
        {"x": [str(x).replace(".", ",") for x, _ in ROWS] + ["-"], "y": [f"{y} €" for _, y in ROWS] + ["1 €"]}
    )
    assert suora.fit("y ~ x", frame).slope == pytest.approx(SLOPE)


def test_labels_that_look_like_numbers_stay_apart(write):
    path = write("g,y\n" + "".join(f"{g},{k}\n" for k, g in enumerate(["7", "007", "7.0"] * 3)))
    assert len(suora.fit("y ~ C(g)", path).terms) == 3


@pytest.mark.parametrize("n", [500, 20_000])
@pytest.mark.parametrize("label", ["All Saints", "Total", "SD", "Max", "#ai"])
def test_a_name_that_sounds_like_a_summary_loses_no_row(tmp_path, label, n):
    random = np.random.default_rng(0)
    names = np.where((random.random(n) < 0.05) & (np.arange(n) > n // 4) | (np.arange(n) == n - 1), label, "firm")
    pl.DataFrame({"g": names, "x": random.integers(1, 6, n), "y": random.integers(-3, 6, n)}).write_csv(
        tmp_path / "t.csv"
    )
    assert suora.fit("y ~ x", tmp_path / "t.csv").n == n


def test_rows_after_a_gap_are_no_footer(write):
    fit = suora.fit("y ~ x", write("g,x,y\n" + body("s{k},{x},{y}") + "\ns1,,\ns2,8,25\ns3,,\n"))
    assert (fit.n, fit.n_dropped) == (7, 2)


def test_files_of_two_dialects_are_not_read_as_one(write):
    with pytest.raises(suora.DataError, match="decimal"):
        suora.read([write("x,y\n1.5,2.5\n", "a.csv"), write("x;y\n1,500;2,500\n", "b.csv")])
