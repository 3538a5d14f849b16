"""How time and memory grow with the input, for work that has no peer."""

import json
import pickle
import shutil
import warnings
from functools import partial

import numpy as np
import polars as pl
from harness import FOLDER, command, duration, in_turns, peak, timed
from peers import framed, power, simulated

import suora
from suora.estimators.summarising import fast_pass


def tenfold():
    """Each call starts from the data, so that nothing is cached."""
    calls = {
        "check": lambda x, y: suora.fit(x, y).check(),
        "tests": lambda x, y: suora.fit(x, y).tests(),
        "boxcox": lambda x, y: suora.fit(x, y + 20).boxcox(),
        "compare": lambda x, y: suora.compare(fit := suora.fit(x, y), fit.refit("y ~ poly(center(x), 2)")),
        "invert, a reading per row": lambda x, y: suora.fit(x, y).invert(y),
        "control": lambda x, y: suora.fit(x, y).control(0, 6),
        "plot": lambda x, y: suora.fit(x, y).plot().savefig(FOLDER / "plot.png"),
        "explain": lambda x, y: str(suora.fit(x, y).explain()),
    }
    calls |= {
        "effects": lambda x, y: suora.fit("y ~ poly(x, 2)", {"x": x, "y": y}).effects(),
        "validate": lambda x, y: suora.fit(x, y).validate(),
        "HAC errors": lambda x, y: suora.fit(x, y, vcov="HAC"),
        "CR2, 10 clusters": lambda x, y: suora.fit("y ~ x", {"x": x, "y": y, "c": np.arange(len(y)) % 10}, cluster="c"),
    }
    for method in ("huber", "quantile", "mm", "theil-sen", "passing-bablok", "deming"):
        calls[f"`{method}`"] = lambda x, y, method=method: suora.fit(x, y, method=method)
    data = {n: (x[:, 0], y) for n in (30, 10**4, 10**5, 10**6) for x, y in [simulated(n, 1)]}
    for name, call in calls.items():
        with warnings.catch_warnings(action="ignore"):
            times = {n: min(timed(lambda own=own, call=call: call(*own)) for _ in range(2)) for n, own in data.items()}
        growth = f"{times[10**6] / times[10**5]:.1f}×"
        yield {
            "fit and": name,
            **{f"{power(n)} rows": duration(time) for n, time in times.items()},
            "last step": growth,
        }


def relative():
    x, y = simulated(10**6, 20)
    times = in_turns({"fit": lambda: suora.fit(x=x, y=y), "both": lambda: suora.fit(x=x, y=y).check()})
    yield {
        "cost": "`check()` at 10⁶ × 20",
        "measured": f"{times['both'] / times['fit'] - 1:.1f} fits",
        "at most": "10 fits",
    }
    u, v = x[:, 0].copy(), y
    reports = {n: lambda n=n: suora.fit(u[:n], v[:n]).report(FOLDER / f"{n}.html") for n in (100, 10**6)}
    times = in_turns(reports)
    yield {
        "cost": "a report on 10⁶ rows",
        "measured": f"{times[10**6] / times[100]:.1f} reports on 100",
        "at most": "3",
    }
    yield {
        "cost": "its size",
        "measured": f"{(FOLDER / '1000000.html').stat().st_size / 1e6:.2f} MB",
        "at most": "2 MB",
    }
    yield {
        "cost": "`theil-sen` on 10⁶ rows",
        "measured": f"{peak(lambda: suora.fit(u, v, method='theil-sen'))} MB",
        "at most": "linear",
    }


def streams():
    """One simulated file of two million rows is repeated to make each size."""
    part, path = framed(*simulated(2 * 10**6, 3)), FOLDER / "stream.csv"
    text = part.write_csv(include_header=False, float_precision=4).encode()
    for rows in (4 * 10**6, 4 * 10**7, 10**8):
        if shutil.disk_usage(FOLDER).free < 60 * rows:
            continue
        with path.open("wb") as file:
            file.writelines([b"x1,x2,x3,y\n", *[text] * (rows // part.height)])
        row = {"rows": power(rows), "CSV": f"{path.stat().st_size / 1e9:.1f} GB"}
        for name, flags in (("`suora fit --no-check`", ["--no-check"]), ("`suora fit`", [])):
            process = command("fit", path, "y ~ .", *flags, answer=str)
            row[name] = f"{duration(timed(process))}, {process.megabytes} MB"
        yield row
    path.unlink()


def group_counts():
    for count in (10**4, 10**5, 10**6):
        frame = framed(*simulated(20 * count, 1)).with_columns(
            g=np.random.default_rng(0).integers(count, size=20 * count)
        )

        def work(frame=frame, **options):
            with warnings.catch_warnings(action="ignore"):
                return suora.fit("y ~ x1", frame, by="g", **options).coefficients()

        clustered = partial(work, frame.with_columns(c=pl.int_range(pl.len()) % 5), cluster="c")

        yield {
            "groups of about 20 rows": power(count),
            "time": duration(in_turns({"": work})[""]),
            "extra memory": f"{peak(work)} MB",
            "with CR2 errors": duration(timed(clustered)) if count < 10**6 else "",
            "with HAC errors": duration(timed(partial(work, vcov="HAC"))) if count < 10**6 else "",
        }


def summaries():
    x, y = simulated(50_000, 200)
    frame = framed(x, y).with_columns(g=pl.Series(np.arange(50_000) % 500), key=np.arange(50_000) % 10**4)
    models = {
        "1 predictor": ("y ~ x1", None),
        "20 predictors": ("y ~ " + "+".join(frame.columns[:20]), None),
        "200 predictors": ("y ~ . - g - key", None),
        "1 predictor and 500 levels": ("y ~ x1 + C(g)", None),
        "1 predictor, by 10⁴ groups": ("y ~ x1", "key"),
    }
    for name, (formula, by) in models.items():
        design, source, _ = suora.fit(formula, frame, by=by)._request.prepare()
        yield {"model": name, "sent per partition": f"{len(pickle.dumps(fast_pass(design, source))) / 1000:,.1f} kB"}


def start_up():
    path = FOLDER / "tiny.csv"
    framed(*simulated(30, 1)).write_csv(path)
    arguments = {
        "--help": [],
        "fit": [path],
        "predict": [path, "--at", "60"],
        "describe": [path],
        "check": [path],
        "influence": [path],
        "explain": [path],
        "invert": [path, "--reading", "3"],
        "control": [path, "--low", "0"],
        "limits": [path],
        "effects": [path],
        "correlate": [path],
        "validate": [path],
        "compare": [path, "y ~ x1", "y ~ log(x1)"],
        "plot": [path, "-o", FOLDER / "plot.png"],
        "report": [path, "-o", FOLDER / "report.html"],
    }
    times = in_turns({name: command(name, *own, answer=json.dumps) for name, own in arguments.items()})
    yield from (
        {"command, on 30 rows": f"`suora {name}`", "whole process": duration(time)} for name, time in times.items()
    )
