"""LaTeX output compiles without any package, and stays on the page."""

import shutil
import subprocess

import numpy as np
import pytest

import suora

NAMES = ["Δλ₂ (µm²)", "US$·h", 'a_b & "c" 5% #1', "Größe ≥ 3°", "体重 żółć ąę", "a very long name " * 4]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_it_compiles(tmp_path):
    random = np.random.default_rng(0)
    table = {name: random.normal(size=200) for name in ["y", *NAMES]} | {"g": [f"g{k % 50}" for k in range(200)]}
    wide, small = suora.fit("y ~ .", table), suora.fit(f"y ~ `{NAMES[0]}`", table)
    documents = [wide.summary(), suora.table(*[wide] * 7), small.explain(at=0.5, table=True), small.check()]
    body = "\n\n".join(document.to_latex() for document in documents)
    (tmp_path / "a.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "a.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert r"Overfull \vbox" not in done.stdout
    too_wide = [float(line.split("(")[1].split("pt")[0]) for line in done.stdout.split("\n") if "Overfull" in line]
    assert max(too_wide, default=0) < 70, "past the margin"
