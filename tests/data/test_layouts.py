"""Tables whose rows or header look like something else."""

import numpy as np
import pytest
import xlsxwriter

import suora

ROWS = ["1.5,2.1", "2.7,3.9", "3.1,6.2", "4.8,8.4", "5.2,9.7", "6.9,12.3"]
LABELLED = ["g,x,y", *(f"a,{row}" for row in ROWS)]


@pytest.fixture
def saved(tmp_path):
    def save(lines):
        (tmp_path / "table.csv").write_text("\n".join(lines) + "\n")
        return tmp_path / "table.csv"

    return save


@pytest.mark.parametrize(
    ("lines", "n"),
    [
        (["x,y", *["3,0", "1,0", "2,0"] * 7, "3,0", "1,1", "2,1", "3,2"], 25),
        (["g,x,y", "Rent,87.84,21.08", "All Saints,87.84,21.08", "Rent,175.43,42.1", "Food,41.43,9.94"], 4),
        (["x,y", "1,123.6", "2,246.6", "3,369.9", "4,493.8", "10,1233.9"], 5),
        ([*LABELLED, "Mean,4.0,7.1"], 6),
        ([*LABELLED, ",,", "Mean,4.0,7.1", "SD,2.0,3.8"], 6),
        ([*LABELLED, "SD,7.7,13.9"], 7),
        (["x,y", "(1),(2)", *ROWS], 6),
        (['"x" "y"', '"1946" 1.5 2.1', '"1947" 2.7 3.9', '"1948" 3.1 6.2'], 3),
    ],
)
def test_observations_stay_and_other_lines_go(saved, lines, n):
    assert suora.fit("y ~ x", saved(lines)).n == n


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([*LABELLED, "Min,1.5,2.1", "Max,6.9,12.3"], "summary of other rows on lines 8 and 9"),
        ([*LABELLED, "Total,24.2,42.6", "% of target,80.7,85.2"], "summary of other rows on line 9"),
        (["x,y", "-5,2", "20,4", "30,6", "-999,8", "100,9", "250,12"], "-999 on line 5"),
        (["x,y", *ROWS, "", "y,x", *ROWS], "a file of its own"),
    ],
)
def test_what_cannot_be_known_is_asked(saved, lines, cause):
    with pytest.raises(suora.DataError, match=cause):
        suora.fit("y ~ x", saved(lines))


@pytest.mark.parametrize(
    "lines",
    [
        ["sample,y", "A,<LOD", "B,3", "C,4", "D,5"],
        ["id,2019,2020", "1,1.5,2.1", "2,2.7,3.9", "3,3.1,6.2"],
        ["name", "Ann Lee", "Bob Ray", "Cid Orr"],
        ["body mass", "1.5", "2.5", "3.5"],
        ["y", "1,5", "2,5", "3,7"],
    ],
)
@pytest.mark.filterwarnings("ignore:.*left as text")
def test_the_first_line_is_the_header(saved, lines):
    table = suora.read(saved(lines))
    assert (table.columns, table.height) == (lines[0].split(","), len(lines) - 1)


@pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
@pytest.mark.parametrize("lines", [["id,x", "Blank,", "1,2", "3,3"], ["x", "2", "---", "3"]])
def test_each_new_row_is_answered(saved, lines):
    assert suora.fit([1, 2, 3, 4], [1, 3, 2, 5]).predict(saved(lines)).height == 3


def test_quantities_that_become_labels_are_noted(saved):
    fit = suora.fit("y ~ x", saved(["x,y", "1k,1", "2k,2", "500,3", "1k,4", "2k,6", "500,7"]))
    assert 'labels such as "1k"' in fit.notes[0]


@pytest.mark.parametrize("top", [0, 1])
def test_a_workbook_with_hours_past_midnight_and_a_footer_of_formulas(tmp_path, top):
    days, y = [0.5, 0.9, 1.25, 2.5], [2.1, 3.9, 6.2, 8.4]
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        if top:
            sheet.merge_range("A1:A2", "x")
        else:
            sheet.write("A1", "x")
        sheet.write_column(top, 1, ["y", *y])
        sheet.write_column(top + 1, 0, days, hours := book.add_format({"num_format": "h:mm"}))
        sheet.write_formula(top + 5, 0, f"=MAX(A{top + 2}:A{top + 5})", hours, 2.5)
        sheet.write_formula(top + 5, 1, f"=MEDIAN(B{top + 2}:B{top + 5})", None, 5.05)
    np.testing.assert_allclose(suora.fit("y ~ x", tmp_path / "book.xlsx").coef, suora.fit(days, y).coef)
