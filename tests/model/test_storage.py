"""Saved and pickled models. The files in saved/ were written by the release of each format, from simulated data."""

import json
import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import mixed_table
from polars.testing import assert_frame_equal

import suora

pytestmark = pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
SAVED = Path(__file__).parent / "saved"
RELEASED = json.loads((SAVED / "format1-answers.json").read_text())
NEW = {"x": [45.0, 70.0], "z": [1.5, 2.0], "g": ["a", "c"]}


def assert_cells(table, expected):
    """A stored null is NaN."""
    for name, values in expected.items():
        if name == "term":
            assert table[name].to_list() == values
        else:
            np.testing.assert_allclose(table[name].cast(float), np.array(values, float), rtol=1e-9, err_msg=name)


@pytest.mark.parametrize("name", RELEASED["answers"])
def test_format_1_gives_the_answers_that_it_gave(name, tmp_path):
    first, expected = suora.load(SAVED / "format1" / f"{name}.json"), RELEASED["answers"][name]
    first.save(tmp_path / "again.json")
    for fit in first, suora.load(tmp_path / "again.json"):
        assert (fit.formula, list(fit.notes)) == (expected["formula"], expected["notes"])
        assert_cells(fit.coefficients(0.9), expected["coefficients"])
        assert_cells(fit.statistics(), expected["statistics"])
        assert_cells(fit.predict(RELEASED["new"]), expected["predict"])
        if "invert" in expected:
            assert_cells(fit.invert([12.0]), expected["invert"])


def test_every_file_has_its_answers():
    assert {path.stem for path in (SAVED / "format1").iterdir()} == set(RELEASED["answers"])


KINDS = [
    ("log(y) ~ scale(x) * C(g, ref='b')", {}),
    ("y ~ x + z", {"weights": "1/z^2"}),
    ("y ~ x + z", {"weights": np.arange(1.0, 81)}),
    ("y ~ x + I(2*x)", {}),
    ("y ~ x + g", {"vcov": "HC2"}),
    ("y ~ x + g", {"vcov": "HAC"}),
    ("y ~ x + g", {"cluster": "unit"}),
    ("y ~ x", {"method": "york", "x_error": 1, "y_error": "z"}),
    *(("y ~ x", {"method": name}) for name in ("quantile", "huber", "mm", "theil-sen", "deming", "passing-bablok")),
]


@pytest.mark.parametrize("lazy", [False, True], ids=["memory", "stream"])
@pytest.mark.parametrize(("formula", "options"), KINDS, ids=str)
def test_a_saved_or_pickled_model_answers_alike(formula, options, lazy, tmp_path):
    frame = pl.DataFrame(mixed_table(80))
    fit = suora.fit(formula, frame.lazy() if lazy else frame, **options)
    fit.save(tmp_path / "model.json")
    for copy in suora.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fit)):
        assert_frame_equal(copy.predict(NEW), fit.predict(NEW), rel_tol=1e-12)
        assert_frame_equal(copy.coefficients(0.99), fit.coefficients(0.99), rel_tol=1e-12)
        assert_frame_equal(copy.statistics(), fit.statistics(), rel_tol=1e-12)
        assert str(copy.summary(check=False)).split("\n\n")[:3] == str(fit.summary(check=False)).split("\n\n")[:3]


def test_notes_keep_their_kind_and_a_file_holds_no_rows(tmp_path):
    table = mixed_table(500)
    suora.fit("y ~ x + I(2*x)", table).save(path := tmp_path / "model.json")
    assert [note.kind for note in suora.load(path).notes] == ["warning"]
    assert path.stat().st_size < 3000
    with pytest.raises(suora.ModelError, match="rows"):
        suora.load(path).check()


@pytest.mark.parametrize(
    ("change", "word"),
    [
        (lambda text: text.replace('"n": 40', '"n": 41'), "changed"),
        (lambda text: text[:200], "damaged"),
        (lambda text: text.replace('"version": 1', '"version": 99'), "newer"),
        (lambda text: text.replace('"version": 1', '"version": 0'), "damaged"),
        (lambda _: "[]", "not a model"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(change, word, tmp_path):
    (path := tmp_path / "model.json").write_text(change((SAVED / "format1" / "line.json").read_text()))
    with pytest.raises(suora.ModelError, match=word):
        suora.load(path)
