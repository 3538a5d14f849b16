"""The examples in the README and the manual run, and show what they say they show."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from helpers import EXAMPLES, ROOT, run

PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
    if re.search("```(python|console)", page.read_text("utf-8"))
]


@pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in re.findall(r"```(python|console)\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        if language == "python":
            exec(code, names)
        for command, shown in re.findall(r"^\$ suora (.*)\n((?:(?!\$ ).*\n)*)", code, re.MULTILINE):
            done = run(*shlex.split(command))
            assert done.returncode == 0, done.stderr
            assert all(piece in done.stdout for piece in shown.split("...\n"))


def test_the_example_data_are_what_their_script_makes(tmp_path):
    subprocess.run([sys.executable, EXAMPLES / "simulate.py", tmp_path], check=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        path.name: path.read_text() for path in EXAMPLES.glob("*.csv")
    }
