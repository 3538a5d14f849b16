"""Measures, and writes each table into its place in the docs.

python benchmarks/run.py                 every table
python benchmarks/run.py targets tenfold only these
python benchmarks/run.py targets.groups  one part of a table, printed and not written
"""

import compileall
import os
import platform
import re
import sys
from importlib.metadata import version
from pathlib import Path

# These pin OpenBLAS to other kernels than the processor's own, for every contender.
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)

DOCS = Path(__file__).parent.parent / "docs"


def raced(parts):
    for part in parts:
        for race in part():
            yield race.run()


def machine():
    from harness import has_r, in_r

    about = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", about.read_text()) if about.exists() else None
    packages = ("numpy", "scipy", "polars", "pandas", "polars-ds", "statsmodels", "duckdb")
    r = "R {:.0f}.{:.0f}".format(*in_r("unlist(getRversion())")()) if has_r() else "no R, so its rows are left out"
    vectors = "with" if about.exists() and "avx512f" in about.read_text() else "without"
    yield {
        "processor": f"{model[1] if model else platform.processor()}, {os.cpu_count()} cores, {vectors} AVX-512",
        "software": ", ".join(
            [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in packages), r]
        ),
    }


def main(names):
    # As installing a wheel does, whatever the environment says about bytecode.
    compileall.compile_dir(DOCS.parent / "src", quiet=1)
    import chart
    import growth
    import simulations
    import targets
    import widely
    from harness import has_r, markdown

    modules = {"targets": targets, "widely": widely}
    tables = {"machine": machine} | {
        name: lambda module=module: raced(module.RACES) for name, module in modules.items()
    }
    tables |= {
        name: getattr(growth, name)
        for name in ("relative", "tenfold", "start_up", "streams", "group_counts", "summaries")
    }
    tables |= {name: getattr(simulations, name) for name in ("false_alarms", "detection", "coverage", "digits")}
    if not has_r():
        print(f"Rscript is not on the PATH, so these are left out: {targets.NEEDS_R}; 500 levels.")
    for name in names or tables:
        module, _, part = name.partition(".")
        rows = []
        for row in raced([getattr(modules[module], part)]) if part else tables[name]():
            print(" | ".join(map(str, row.values())), flush=True)
            rows.append(row)
        if not part:
            write(name, markdown(rows))
        if name in modules:
            chart.draw((DOCS / "benchmarks.md").read_text("utf-8"), DOCS / "speed.png")


def write(name, table):
    place = re.compile(rf"(<!-- measured: {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    (page,) = (path for path in DOCS.glob("*.md") if place.search(path.read_text("utf-8")))
    page.write_text(place.sub(lambda match: f"{match[1]}\n{table}\n\n{match[2]}", page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
