"""The formats that commands write."""

import csv
import io
import json
import os

import polars as pl
import pytest
from helpers import EXAMPLES, run

import suora

HEALTH = EXAMPLES / "health.csv"


def test_json_keeps_full_precision():
    result = json.loads(run("fit", HEALTH, "--format", "json").stdout)
    assert result["coefficients"][1]["estimate"] == suora.fit("bmi ~ steps", HEALTH).slope
    assert result["coefficients"][0]["std_estimate"] is None
    assert list(result)[-5:] == ["formula", "coefficients", "anova", "checks", "notes"]


@pytest.mark.parametrize("command", [["fit"], ["predict", "--at", "9"], ["describe"]])
def test_every_format(command):
    outputs = {
        form: run(command[0], HEALTH, *command[1:], "--format", form).stdout
        for form in ("text", "json", "csv", "markdown", "latex")
    }
    assert max(map(len, outputs["text"].splitlines())) <= 80 and "\x1b" not in outputs["text"]
    assert json.loads(outputs["json"]) and list(csv.DictReader(io.StringIO(outputs["csv"])))
    assert "| --: |" in outputs["markdown"] and r"\end{tabular}" in outputs["latex"]


def test_users_text_stays_text(tmp_path):
    name = "=cmd|\x1b[31m<b>$a_\\b&"
    pl.DataFrame({name: [1, 2, 3, 5], "y": [1, 3, 2, 6]}).write_csv(tmp_path / "data.csv")
    outputs = {
        form: run("fit", tmp_path / "data.csv", "--format", form).stdout
        for form in ("text", "csv", "markdown", "latex")
    }
    assert "\x1b" not in outputs["text"] + outputs["markdown"] + outputs["latex"]
    assert "\n'=cmd" in outputs["csv"] and "<b>" not in outputs["markdown"] and r"=cmd\|" in outputs["markdown"]
    assert r"\$a\_\textbackslash{}b\&" in outputs["latex"]


@pytest.mark.parametrize(("command", "name"), [("fit", "out.xlsx"), ("report", "out.pdf")])
def test_an_extension_never_lies(tmp_path, command, name):
    assert run(command, HEALTH, "-o", tmp_path / name).returncode == 1
    assert os.listdir(tmp_path) == []
