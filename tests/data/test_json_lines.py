"""JSON's own numbers are read as such, and whatever else turns up among them as in any file."""

import json
from datetime import date, timedelta

import numpy as np
import pytest
from numpy.testing import assert_allclose

import suora

pytestmark = pytest.mark.filterwarnings("ignore::suora.SuoraWarning")


def written(path, n, odd):
    x = np.arange(n) % 97
    rows = [{"x": own, "y": 2 * own + k % 5 / 8} for k, own in enumerate(x.tolist())]
    rows[-2]["x"] = odd
    path.write_text("\n".join(map(json.dumps, rows)))
    return [row["x"] for row in rows], [row["y"] for row in rows]


@pytest.mark.parametrize("n", [30, 300_000])
@pytest.mark.parametrize(("odd", "meant"), [(1.5, 1.5), ("7.25", 7.25), ("NA", None), (None, None)])
@pytest.mark.parametrize("kept_below", [0, 1 << 30])
def test_a_late_value_of_another_type(tmp_path, monkeypatch, n, odd, meant, kept_below):
    monkeypatch.setattr("suora.data.stream.KEEP_BELOW", kept_below)
    x, y = written(path := tmp_path / "a.jsonl", n, odd)
    x[-2] = meant
    fit, expected = suora.fit("y ~ x", path), suora.fit(x, y)
    assert fit.n == expected.n
    assert_allclose([fit.coef, fit.se], [expected.coef, expected.se], rtol=1e-9)


@pytest.mark.parametrize("odd", ["<5", True])
def test_a_late_word_is_named(tmp_path, odd):
    written(path := tmp_path / "a.jsonl", 300_000, odd)
    with pytest.raises(suora.DataError, match=r"row 299,?999"):
        suora.fit("y ~ x", path)


def test_whole_numbers_may_be_dates(tmp_path):
    days = [date(2023, 6, 1) + timedelta(k) for k in range(400)]
    rows = ({"day": int(f"{day:%Y%m%d}"), "y": 2 * k} for k, day in enumerate(days))
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert suora.fit("y ~ day", path).slope == pytest.approx(2)
