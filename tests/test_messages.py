"""Messages keep their kind and their options, and each interface spells those its own way."""

import pickle

import pytest
from helpers import run

import suora
from suora.messages import Message, Option
from suora.results.spelling import with_flags


@pytest.mark.parametrize(
    ("option", "keyword", "flag"),
    [
        (Option("header_row"), "header_row=", "--header-row"),
        (Option("vcov", "HAC"), 'vcov="HAC"', "--vcov HAC"),
        (Option("lags", 0), "lags=0", "--lags 0"),
        (Option("dayfirst", True), "dayfirst=True", "--dayfirst"),
        (Option("dayfirst", False), "dayfirst=False", "--no-dayfirst"),
        (Option("weights", of_new_rows=True), "weights=", "--new-weights"),
    ],
)
def test_an_option_is_spelt_for_its_interface(option, keyword, flag):
    message = Message("Pass ", Message(option), ", not low=5.")
    assert message == f"Pass {keyword}, not low=5."
    assert with_flags(message) == f"Pass {flag}, not low=5."
    assert message.options == [option]


def test_an_error_crosses_processes_with_its_options():
    with pytest.raises(suora.SuoraError) as caught:
        suora.fit([1, 2, 3], [2, 4, 5], lags=2)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (str(copy), copy.message.kind) == (str(caught.value), "error")
    assert copy.message.options == [Option("lags"), Option("vcov", "HAC")]


def test_just_the_notes_that_are_warnings_are_warned_of():
    with pytest.warns(suora.SuoraWarning) as caught:
        fit = suora.fit("y ~ x + I(2*x)", {"x": [1, 2, 3, 4, None], "y": [2, 4, 5, 9, 1]})
    assert [note.kind for note in fit.notes] == ["note", "warning"]
    assert [str(warning.message) for warning in caught] == [fit.notes[1]]


def test_a_cell_that_looks_like_an_option_is_quoted_as_it_is(tmp_path):
    (path := tmp_path / "table.csv").write_text("x,y\n1,2\n2,4\n3,5\n4,9\nlow=5,1\n")
    done = run("fit", path, "y ~ x")
    assert '"low=5"' in done.stderr and "--na low=5" in done.stderr and "--low" not in done.stderr
