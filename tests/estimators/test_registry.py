"""What docs/contributing.md says: an estimator with a setting of its own takes one file and one line."""

import json
import re
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from helpers import EXAMPLES, ROOT, run

import suora


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """The environment of a copy of suora with the manual's example added."""
    folder = tmp_path_factory.mktemp("extended")
    estimators = shutil.copytree(ROOT / "src" / "suora", folder / "suora") / "estimators"
    manual = (ROOT / "docs" / "contributing.md").read_text("utf-8")
    (estimators / "shrunk.py").write_text(re.search(r"```py\n(.*?)```", manual, re.DOTALL)[1], "utf-8")
    registry = (estimators / "registry.py").read_text("utf-8")
    added, count = re.subn(r"(?m)^(from suora.estimators import \(?)", r"\1shrunk, ", registry)
    assert count == 1
    (estimators / "registry.py").write_text(added, "utf-8")
    return {"PYTHONPATH": str(folder)}


def test_it_gets_its_flag_its_validation_and_its_verdicts(extended):
    arguments = "fit", EXAMPLES / "health.csv", "bmi ~ steps", "--method", "shrunk"
    result = json.loads(run(*arguments, "--share", 0.25, "--format", "json", env=extended).stdout)
    table = pl.read_csv(EXAMPLES / "health.csv")
    assert result["coefficients"][1]["estimate"] == pytest.approx(0.25 * np.polyfit(table["steps"], table["bmi"], 1)[0])
    assert len(result["checks"]) == 7
    refused = run(*arguments, "--share", 2, env=extended)
    assert refused.returncode == 1 and "--share" in refused.stderr
    assert "--share" in run("fit", "--help", env=extended).stdout


def test_it_is_saved_and_fitted_by_group(extended, tmp_path):
    code = f"""
import suora
arguments = "price ~ area", {str(EXAMPLES / "houses.csv")!r}
suora.fit(*arguments, method="shrunk").save("model.json")
assert abs(suora.load("model.json").slope / suora.fit(*arguments).slope - 0.5) < 1e-12
assert suora.fit(*arguments, method="shrunk", share=0.1, by="district").coefficients().height == 6
"""
    subprocess.run([sys.executable, "-c", code], env=extended, cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"q": 0.5}, "quantile"),
        ({"method": "huber", "ratio": 2}, "deming"),
        ({"method": "huber", "lags": 2}, "lags"),
        ({"method": "quantile", "q": 1}, "below 1"),
        ({"method": "deming", "ratio": 0}, "above 0"),
        ({"method": "york", "x_error": 1}, "y_error"),
    ],
)
def test_a_setting_is_held_to_its_record(options, named):
    with pytest.raises(suora.SuoraError, match=named):
        suora.fit([1, 2, 3, 4], [2, 4, 5, 9], **options)
