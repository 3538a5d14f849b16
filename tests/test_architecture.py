"""Rules of the structure that import-linter cannot see."""

import ast
from collections import defaultdict

import pytest
from helpers import ROOT

SOURCE = ROOT / "src" / "suora"
TREES = {path.relative_to(SOURCE): ast.parse(path.read_text("utf-8")) for path in SOURCE.rglob("*.py")}
ENGINE = {"core", "formula", "model", "estimators"}
OF_THE_ENGINE = {"solution", "decomposition", "solved", "coding", "matrix", "plan", "spec"}


def attributes(tree):
    return {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}


def reads(names, may):
    """The files outside some packages that read any of these attributes."""
    found = {str(path): attributes(tree) & names for path, tree in TREES.items() if path.parts[0] not in may}
    return {path: own for path, own in found.items() if own}


def test_only_the_engine_reads_a_solution_or_a_spec():
    assert reads(OF_THE_ENGINE, may=ENGINE | {"data"}) == {}
    assert reads(OF_THE_ENGINE - {"matrix"}, may=ENGINE) == {}
    assert reads(OF_THE_ENGINE, may=set()), "the names above are out of date"


def test_only_results_reaches_into_a_fit():
    assert reads({"_model", "_estimate", "_diagnosis", "_request"}, may={"results"}) == {}


def test_format_1_stands_on_nothing():
    (tree,) = (tree for path, tree in TREES.items() if path.name == "format1.py")
    assert {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)} == {"typing"}


def defined(tree):
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                yield from (name.id for name in ast.walk(target) if isinstance(name, ast.Name))


@pytest.mark.parametrize("is_constant", [False, True], ids=["types", "constants"])
def test_a_name_has_one_meaning(is_constant):
    homes = defaultdict(list)
    for path, tree in TREES.items():
        for name in defined(tree):
            if name[0].isupper() and name.isupper() == is_constant and name != "ESTIMATOR":
                homes[name].append(str(path))
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
