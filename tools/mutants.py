"""Plant a random sample of faults in a copy of the source, one at a time, and list those that no test notices.

python tools/mutants.py core diagnostics/influence.py --count 50
"""

import argparse
import ast
import difflib
import gc
import json
import multiprocessing
import os
import random
import re
import shutil
import signal
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from cosmic_ray import plugins
from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code
from coverage import CoverageData

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = Path("src/suora")
# Imported once and forked, since they take longer to import than most mutants take to kill.
PRELOADED = [
    "cosmic_ray.mutating",
    "coverage",
    "hypothesis",
    "matplotlib.figure",
    "polars",
    "pytest",
    "statsmodels.api",
]
# These nearly always raise a TypeError or change nothing, which says little about the tests.
POINTLESS = re.compile(r"Shift|Variable|Operator_(?!Bit)\w+_Bit|Operator_Bit\w+_(?!Bit)|Operator_(?!Is)\w+_Is")


class Stopwatch:
    """A pytest plugin that saves the time of each test that passes."""

    def __init__(self):
        self.seconds = {}

    def pytest_runtest_logreport(self, report):
        if report.when == "call" and report.passed:
            self.seconds[report.nodeid] = report.duration

    def pytest_sessionfinish(self):
        Path("seconds.json").write_text(json.dumps(self.seconds))


def record(tests):
    os.setsid()
    quiet = ["-q", "--disable-warnings"]
    sys.exit(pytest.main([*quiet, "--cov=src", "--cov-context=test", "--cov-report=", *tests], [Stopwatch()]))


def attempt(tests):
    os.setsid()
    sys.dont_write_bytecode = True  # Python would take one mutant's bytecode for the next, if written in one second.
    os.environ.update(PYTHONDONTWRITEBYTECODE="1", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    gc.freeze()  # Spares the collector all that was preloaded.
    os._exit(pytest.main(["-x", "--tb=no", "-p", "no:cacheprovider", "--basetemp=scratch", *tests]))


def status(work, tests, limit=None):
    """The exit status of a child process, or None if it ran out of time."""
    child = multiprocessing.Process(target=work, args=(tests,))
    child.start()
    try:
        child.join(limit)
        return child.exitcode
    finally:
        if child.is_alive():
            os.killpg(child.pid, signal.SIGKILL)
            child.join()


def annotations(source):
    """The start and end of each type annotation. No operator touches a docstring."""
    for node in ast.walk(ast.parse(source)):
        note = getattr(node, "annotation", None) or getattr(node, "returns", None)
        if note:
            whole = node if getattr(note, "id", None) == "TypeAlias" else note
            yield (whole.lineno, whole.col_offset), (whole.end_lineno, whole.end_col_offset)


def sites(path):
    """For each place that can be mutated, its mutations as (path, line, operator, occurrence)."""
    source = path.read_text("utf-8")
    nodes, skipped, found = list(ast_nodes(get_ast(source))), list(annotations(source)), defaultdict(list)
    for name in sorted(name for name in plugins.operator_names() if not POINTLESS.search(name)):
        operator = plugins.get_operator(name)()
        starts = (start for node in nodes for start, _ in operator.mutation_positions(node))
        for occurrence, start in enumerate(starts):
            if not any(first <= start < last for first, last in skipped):
                found[start].append((path, start[0], operator, occurrence))
    return [found[start] for start in sorted(found)]


def covering(path, line, seconds):
    """The tests that run a line's statement, quickest first. One that runs on import gets all those of its file."""
    data = CoverageData()
    data.read()
    by_line = data.contexts_by_lineno(str(path.resolve()))
    statements = (node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.stmt))
    first = max(node.lineno for node in statements if node.lineno <= line)
    contexts = {*by_line.get(line, []), *by_line.get(first, [])}
    if len(contexts) == 1:  # An import is credited to the one test that caused it, or to none.
        contexts = [context for others in by_line.values() for context in others]
    tests = {context.rpartition("|")[0] for context in contexts} & seconds.keys()
    return sorted(tests, key=lambda test: (seconds[test], test))


def verdict(path, mutant, tests, seconds):
    original = shutil.copy2(path, "original")  # With its time, so that its bytecode stays valid.
    path.write_text(mutant, "utf-8")
    try:
        # Collecting many tests is slow, and the first few kill most mutants. Coverage does not see into the commands.
        for batch in filter(None, [tests[:8], tests[8:]] if tests else [["tests/cli"]]):
            code = status(attempt, batch, 10 + 3 * sum(seconds.get(test, 60) for test in batch))
            if code != 0:
                return "timed out" if code is None else "killed"
        return "survived"
    finally:
        shutil.copy2(original, path)


def run(options):
    if status(record, options.tests) != 0:
        sys.exit("The tests must pass before any fault is planted.")
    seconds = json.loads(Path("seconds.json").read_text())
    chosen = [PACKAGE / name for name in options.packages] or [PACKAGE]
    paths = sorted({path for part in chosen for path in ([part] if part.is_file() else part.rglob("*.py"))})
    places, draw, counts = [site for path in paths for site in sites(path)], random.Random(options.seed), Counter()
    for site in draw.sample(places, min(options.count, len(places))):
        path, line, operator, occurrence = draw.choice(site)
        source = path.read_text("utf-8")
        mutant = mutate_code(source, operator, occurrence)
        tests = [test for test in covering(path, line, seconds) if seconds[test] <= options.slowest]
        outcome = verdict(path, mutant, tests, seconds)
        counts[outcome] += 1
        print(f"{counts.total()}. {path}:{line} {outcome}", file=sys.stderr)
        if outcome == "survived":
            diff = difflib.unified_diff(source.splitlines(), mutant.splitlines(), str(path), "mutant", n=1, lineterm="")
            print(*diff, "", sep="\n", flush=True)
    print(f"{counts.total()} mutants:", ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("packages", nargs="*", help=f"folders or files in {PACKAGE}; all by default")
    parser.add_argument("--count", type=int, default=100, help="how many faults to plant")
    parser.add_argument("--seed", type=int, default=0, help="another seed draws another sample")
    parser.add_argument("--tests", nargs="+", default=[], help="folders or files of tests; all by default")
    parser.add_argument("--slowest", type=float, default=float("inf"), help="leave out tests of more seconds than this")
    options = parser.parse_args()
    for name in options.packages:
        if not (ROOT / PACKAGE / name).exists():
            parser.error(f"{PACKAGE} has no {name}")
    multiprocessing.set_start_method("forkserver")
    multiprocessing.set_forkserver_preload(PRELOADED)
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(ROOT, Path(folder, "suora"), ignore=shutil.ignore_patterns(".*", "__pycache__", "site"))
        os.chdir(copy)
        os.environ["PYTHONPATH"] = str(copy / "src")
        sys.path.insert(0, str(copy / "src"))
        run(options)


if __name__ == "__main__":
    main()
