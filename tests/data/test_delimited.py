"""Text files as people save them give the clean table, or an error that names the cause."""

import contextlib
import csv
import gzip
import io
import random as chance
import warnings
from datetime import datetime, timedelta

import pytest
from helpers import SLOPE, body
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import suora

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
    "a separator after each row": "x,y\n" + body("{x},{y},"),
    "a line of text": "x,y\n" + body("{x},{y}").replace("4,", "pump changed\n4,"),
    "space before a quote": "id,x,y\n" + body('s{k}, "{x}" , {y}'),
    "a name over two lines": 'x,y,"long\nname"\n' + body("{x},{y},1"),
    "a quote in a comment": "x,y\n" + body("{x},{y}").replace("4,", '# a, "b\n4,'),
    "mean and sd": "id,x,y\n" + body("s{k},{x},{y}") + "\nMean,3.875,15.83\nSD,2.1,4.8\n",
    "subtotals": "id,x,y\n"
    + body("s{k},{x},{y}").replace("s4", "New York Total,6.75,35.75\ns4")
    + "Ohio Total,16.5,59.25\n",
    "total and count": "id,x,y\n" + body("s{k},{x},{y}") + "Total,23.25,95\nCount,6,6\n",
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
        ("x;y\n" + body("{k};{k}.200"), "decimal="),
        ("x,y\n" + "1" * (3 << 20), "line of over"),
        ("x,y\n" + body("{x},{y}") + "23.25,95\n", "summary of other rows on line 8"),
        ("x,y\n" + body("{x},{y}") + "\nBy year\nx,y\n1,2\n", r"exclude_lines=range\(9, 12\).*header_row=10"),
        ("x y\n" + body("200{k} {y} ok"), "3 fields on line 2"),
    ],
    ids=range(17),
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


def test_rows_after_a_gap_are_no_footer(write):
    fit = suora.fit("y ~ x", write("g,x,y\n" + body("s{k},{x},{y}") + "\ns1,,\ns2,8,25\ns3,,\n"))
    assert (fit.n, fit.n_dropped) == (7, 2)


def test_files_of_two_dialects_are_not_read_as_one(write):
    with pytest.raises(suora.DataError, match="decimal"):
        suora.read([write("x,y\n1.5,2.5\n", "a.csv"), write("x;y\n1,500;2,500\n", "b.csv")])
