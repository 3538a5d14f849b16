"""The commands that checks suggest."""

import json
import os
import shlex

import numpy as np
import polars as pl
import pytest
from helpers import run

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


@posix
def test_suggested_commands_run(tmp_path):
    x = np.append(np.arange(20.0), 70)
    y = np.append(np.arange(20.0) + np.random.default_rng(0).normal(size=20), 10)
    pl.DataFrame({"it's $x": x, "y (m)": y}).write_csv(tmp_path / "my data.csv", separator=";")
    checks = json.loads(run("check", tmp_path / "my data.csv", "--sep", ";", "--format", "json").stdout)
    commands = [shlex.split(check["advice"].partition("Try: ")[2]) for check in checks if check["verdict"] == "problem"]
    assert ["--method", "mm"] in [words[4:6] for words in commands]
    assert all(run(*words[1:]).returncode == 0 for words in commands)
