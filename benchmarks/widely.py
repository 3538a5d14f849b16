"""Other inputs, interfaces and calls, each beside the fastest peer that was found for it."""

from datetime import date

import numpy as np
import polars as pl
import statsmodels.api as sm
import statsmodels.formula.api as smf
from harness import FOLDER, Race, has_r, in_r, send_to_r
from peers import framed, in_hand, least_squares, polars_ds, power, simulated, statsmodels
from statsmodels.stats.outliers_influence import OLSInfluence

import suora

SIZES = (30, 10**4, 10**7)


def ours(formula, data, **options):
    return {"": lambda: in_hand(suora.fit(formula, data, **options))}


def storage():
    for n in SIZES:
        x, y = simulated(n, 3)
        x = np.round(x * 100)
        forms = {"float32": x.astype(np.float32), "integers": x.astype(np.int64)}
        calls = {name: lambda own=own, y=y: in_hand(suora.fit(x=own, y=y)) for name, own in forms.items()}
        calls["Arrow"] = ours("y ~ .", framed(x, y).to_arrow())[""]
        yield Race("other types", f"{power(n)} × 3", calls, least_squares(x, y))


def designs():
    for n in SIZES:
        random = np.random.default_rng(n)
        x, y = simulated(n, 3)
        frame = framed(x, y).with_columns(
            w=random.uniform(1, 2, n),
            gaps=pl.Series(x[:, 2]).scatter(np.flatnonzero(random.random(n) < 0.1), None),
            g=pl.Series(["a", "b"]).gather(random.integers(2, size=n)),
            day=pl.Series([date(2020, 1, 1)]).gather(np.zeros(n, int))
            + pl.Series(random.integers(999, size=n) * 86_400_000).cast(pl.Duration("ms")),
        )
        x1, is_b = pl.col("x1"), (pl.col("g") == "b").cast(pl.Float64)
        cases = {
            "missing values": ("x1 + gaps", ["x1", "gaps"], {"null_policy": "skip"}),
            "2 levels": ("x1 + g", ["x1", is_b], {}),
            "interaction": ("x1 * g", ["x1", is_b, (x1 * is_b).alias("both")], {}),
            "transforms": ("log(x1) + sqrt(x2)", [x1.log(), pl.col("x2").sqrt()], {}),
            "dates": ("x1 + day", ["x1", pl.col("day").to_physical().cast(pl.Float64)], {}),
        }
        for name, (terms, columns, options) in cases.items():
            peers = {"polars-ds": polars_ds(frame, columns, **options)}
            yield Race(name, f"{power(n)} × {len(columns)}", ours(f"y ~ {terms}", frame), peers)
        peers = {"statsmodels": statsmodels(x, y, frame["w"].to_numpy())}
        yield Race("weights", f"{power(n)} × 3", ours("y ~ x1 + x2 + x3", frame, weights="w"), peers)
        cubic = [x1, (x1**2).alias("square"), (x1**3).alias("cube")]
        peers = {"polars-ds": polars_ds(frame, cubic)}
        yield Race("cubic, exact tier", f"{power(n)} × 3", ours("y ~ poly(x1, 3)", frame), peers, rtol=1e-9)
        x, y = simulated(n, 3, noise=1e-3)
        yield Race("R² near 1", f"{power(n)} × 3", ours("y ~ .", framed(x, y)), least_squares(x, y))


def many_levels():
    for n in SIZES[1:]:
        frame = framed(*simulated(n, 2)).with_columns(
            g=pl.Series([f"k{k}" for k in range(500)]).gather(np.arange(n) * 7919 % 500)
        )
        if has_r():
            send_to_r(frame)
            for work, options, vcov in (("500 levels", {}, "'iid'"), ("500 levels, HC1", {"vcov": "HC1"}, "'hetero'")):
                peer = in_r(f"fixest::feols(y ~ x1 + x2 | g, d, vcov = {vcov})$coeftable[1, 1:2]")
                yield Race(work, f"{power(n)} × 501", ours("y ~ x1 + x2 + g", frame, **options), {"R's fixest": peer})


def files():
    formats = {
        "CSV": ("csv", pl.DataFrame.write_csv, pl.read_csv),
        "CSV, decimal comma": (
            "csv",
            lambda frame, path: frame.write_csv(path, separator=";", decimal_comma=True),
            lambda path: pl.read_csv(path, separator=";", decimal_comma=True),
        ),
        "Parquet": ("parquet", pl.DataFrame.write_parquet, pl.read_parquet),
        "Arrow file": ("arrow", pl.DataFrame.write_ipc, pl.read_ipc),
        "JSON Lines": ("jsonl", pl.DataFrame.write_ndjson, pl.read_ndjson),
        "xlsx": ("xlsx", pl.DataFrame.write_excel, pl.read_excel),
    }
    for n in SIZES:
        frame = framed(*simulated(n, 3)).select(pl.all().round(4))
        for name, (extension, write, read) in formats.items():
            rows = min(n, {"xlsx": 10**5, "jsonl": 10**6}.get(extension, n))
            write(frame.head(rows), path := FOLDER / f"data.{extension}")
            peer = polars_ds(frame, before=lambda _, read=read, path=path: read(path))
            yield Race(f"from {name}", f"{power(rows)} × 3", ours("y ~ .", path), {"Polars and polars-ds": peer})
            path.unlink()


def calls():
    for n in (30, 10**4, 10**6):
        frame = framed(*simulated(n, 3)).with_columns(unit=np.arange(n) % max(n // 20, 6))
        for work, (our_call, their_call) in _paired_calls(frame).items():
            yield Race(
                work, f"{power(n)} × 3", {"": our_call}, {"Polars" if work == "describe" else "statsmodels": their_call}
            )


def _paired_calls(frame):
    formula, pandas = "y ~ x1 + x2 + x3", frame.to_pandas()
    design, y = sm.add_constant(frame[:, :3].to_numpy()), frame["y"].to_numpy()

    def fit(**options):
        return suora.fit(formula, frame, **options)

    def theirs(**options):
        return sm.OLS(y, design).fit(**options)

    return {
        "clustered errors": (
            lambda: fit(cluster="unit").se,
            lambda: theirs(cov_type="cluster", cov_kwds={"groups": pandas["unit"].to_numpy()}).bse,
        ),
        "Newey-West errors": (
            lambda: fit(vcov="HAC", lags=5).se,
            lambda: theirs(cov_type="HAC", cov_kwds={"maxlags": 5, "use_correction": True}).bse,
        ),
        "fit and predict": (
            lambda: fit().predict(frame)["se_fit"][0],
            lambda: theirs().get_prediction(design).se_mean[0],
        ),
        "fit and influence": (
            lambda: fit().influence()["cooks_d"][0],
            lambda: OLSInfluence(theirs()).cooks_distance[0][0],
        ),
        "fit and ANOVA": (
            lambda: fit().anova("marginal")["statistic"][0],
            lambda: sm.stats.anova_lm(smf.ols(formula, pandas).fit(), typ=2)["F"].iloc[0],
        ),
        "describe": (lambda: suora.describe(frame)["sd"][0], lambda: frame.describe()["x1"][3]),
    }


RACES = (storage, designs, many_levels, files, calls)
