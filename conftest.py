"""What the examples in docstrings may take for granted."""

import warnings
from pathlib import Path

import pytest

import suora

ROOT = Path(__file__).parent


@pytest.fixture(autouse=True)
def _docstring_names(request, doctest_namespace):
    if not isinstance(request.node, pytest.DoctestItem):
        yield
        return
    request.getfixturevalue("monkeypatch").chdir(ROOT)
    doctest_namespace.update(
        suora=suora,
        folder=request.getfixturevalue("tmp_path"),
        health=suora.fit("bmi ~ steps", "examples/health.csv"),
        standards=suora.fit("signal ~ conc", "examples/standards.csv"),
        districts=suora.fit("price ~ area", "examples/houses.csv", by="district"),
    )
    with warnings.catch_warnings():
        yield
