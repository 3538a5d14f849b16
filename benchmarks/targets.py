"""The work for which suora has a ratio to reach."""

import warnings

import duckdb
import numpy as np
import polars as pl
import statsmodels.api as sm
import statsmodels.formula.api as smf
import within
from harness import FOLDER, Race, command, has_r, in_r, script, send_to_r
from peers import framed, in_hand, interfaces, least_squares, polars_ds, power, simulated, statsmodels
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict

import suora

NEEDS_R = "fit and influence table; Huber, quantile and MM; the bootstrap; effects; subsets; instruments; cells"


def fits():
    x, y = simulated(100, 1)
    yield Race("small fit, arrays", "100 × 1", {"": interfaces(x, y)["NumPy"]}, least_squares(x, y), 2)
    frame = framed(*simulated(100, 2)).to_pandas()

    def formula_api():
        fit = smf.ols("y ~ x1 + x2", frame).fit()
        params, bse, _, _ = fit.params, fit.bse, fit.pvalues, fit.rsquared
        return params.iloc[1], bse.iloc[1]

    ours = {"": lambda: in_hand(suora.fit("y ~ x1 + x2", frame))}
    yield Race("small fit, formula on pandas", "100 × 2", ours, {"statsmodels": formula_api}, 20)
    shapes = [("medium", 10**4, 3, 4), ("medium", 10**5, 3, 4), ("long", 10**7, 1, 7)]
    for name, n, k, target in [*shapes, ("multiple", 10**6, 20, 4), ("wide", 200_000, 200, 4)]:
        x, y = simulated(n, k)
        yield Race(f"{name} fit", f"{power(n)} × {k}", interfaces(x, y), least_squares(x, y), target, memory=n > 10**5)


def predictions():
    x, y = simulated(10**6, 3)
    ours, design = suora.fit(x=x, y=y), sm.add_constant(x)
    theirs, frame = sm.OLS(y, design).fit(), framed(x, y).drop("y")

    def get_prediction():
        found = theirs.get_prediction(design)
        return found.conf_int()[0, 0], found.conf_int(obs=True)[0, 0]

    news = {"row-major": x, "Polars": frame, "pandas": frame.to_pandas()}
    calls = {name: lambda new=new: first(ours.predict(new), "conf_low", "pred_low") for name, new in news.items()}
    yield Race("predictions with both intervals", "10⁶ × 3", calls, {"statsmodels": get_prediction}, 2, memory=True)


def first(table, *columns):
    return [table[column][0] for column in columns]


def processes():
    path = FOLDER / "small.csv"
    framed(*simulated(100, 1)).write_csv(path)
    peer = script(
        f"import pandas, statsmodels.formula.api as smf; fit = smf.ols('y ~ x1', pandas.read_csv({str(path)!r})).fit();"
        "fit.summary(); print([float(fit.params.iloc[1])])"
    )
    ours = {"": command("fit", path, "--format", "json")}
    yield Race("`suora fit`, whole process", "100 × 1", ours, {"pandas and statsmodels": peer}, 3, memory=True)
    path = FOLDER / "large.csv"
    framed(*simulated(10**7, 5)).write_csv(path, float_precision=5)
    peer = script(
        f"import polars as pl, polars_ds as pds; frame = pl.read_csv({str(path)!r});"
        "report = frame.select(pds.lin_reg_report(*frame.columns[:-1], target='y', add_bias=True));"
        "print([report.to_series().struct[1][0]])"
    )
    ours = {"": command("fit", path, "y ~ .", "--no-check", "--format", "json")}
    yield Race("CSV to result, whole process", "10⁷ × 6", ours, {"Polars and polars-ds": peer}, 2.5, memory=True)
    path.unlink()


def robust_errors():
    x, y = simulated(10**6, 20)
    for kind in ("HC1", "HC3"):
        peers = {"polars-ds": polars_ds(framed(x, y), std_err=kind.lower())}
        peers |= {"statsmodels": statsmodels(x, y, cov_type=kind)} if kind == "HC1" else {}
        yield Race(f"fit with {kind} errors", "10⁶ × 20", interfaces(x, y, vcov=kind), peers, 5, memory=True)


def bootstrap():
    if has_r():
        x, y = simulated(10**4, 3)
        send_to_r(framed(x, y))
        in_r("m <- model.matrix(y ~ ., d); y <- d$y; 0")()
        loop = "sd(replicate(2000, {i <- sample.int(1e4, replace = TRUE); .lm.fit(m[i, ], y[i])$coefficients[2]}))"
        ours = {"": lambda: suora.fit(x=x, y=y, vcov="bootstrap").se[1]}
        yield Race("bootstrap, 2,000 draws", "10⁴ × 3", ours, {"R's .lm.fit": in_r(loop)}, 10, rtol=0.1)


def influence():
    if has_r():
        x, y = simulated(10**6, 20)
        send_to_r(framed(x, y))
        ours = {"": lambda: first(suora.fit(x=x, y=y).influence(), "leverage")}
        peer = in_r("lm.influence(lm(y ~ ., d), do.coef = FALSE)$hat[1]")
        yield Race("fit and influence table", "10⁶ × 20", ours, {"R's lm.influence": peer}, 8, memory=True)


def estimators():
    x, y = simulated(10**5, 5)
    y += np.random.default_rng(1).standard_t(2, len(y))
    calls = {
        "huber": ("rlm", "MASS::rlm(m, d$y)", 5),
        "quantile": ("rq", "quantreg::rq.fit(m, d$y, method = 'fn')", 5),
        "mm": ("lmrob", "robustbase::lmrob(y ~ ., d)", 8),
    }
    if has_r():
        send_to_r(framed(x, y))
        in_r("m <- model.matrix(y ~ ., d); 0")()
        for method, (name, code, target) in calls.items():
            ours = {"": lambda method=method: suora.fit(x=x, y=y, method=method).coef[1]}
            yield Race(f"`{method}`", "10⁵ × 5", ours, {f"R's {name}": in_r(f"coef({code})[2]")}, target, rtol=1e-3)
    u, v = x[:10_000, 0].copy(), y[:10_000]
    ours = {"": lambda: suora.fit(u, v, method="theil-sen").coefficients().row(1)[5:7]}
    yield Race("`theil-sen`", "10⁴", ours, {"SciPy": lambda: stats.theilslopes(v, u)[2:]}, 40, 1e-12, memory=True)


def groups(key=lambda numbers: numbers, work="groups, with p-values", target=2):
    keys = key(pl.Series(np.random.default_rng(1).integers(10**5, size=2 * 10**6)))
    frame, lowest = framed(*simulated(2 * 10**6, 1)).with_columns(g=keys), keys.min()
    connection = duckdb.connect()
    connection.execute("create table t as select * from frame")
    sums = ", ".join(f"regr_{name}(y, x1) as {name}" for name in ("slope", "intercept", "r2", "count", "sxx", "syy"))

    def by_duckdb():
        return connection.sql(f"select g, {sums} from t group by g").pl().filter(g=lowest)["slope"][0]

    tables = {"Polars": frame, "pandas": frame.to_pandas()}
    ours = {
        name: lambda own=own: suora.fit("y ~ x1", own, by="g").coefficients()["estimate"][1]
        for name, own in tables.items()
    }
    yield Race(work, "10⁵ groups in 2·10⁶ rows", ours, {"DuckDB": by_duckdb}, target, memory=True)


def answers():
    x, y = simulated(10**6, 10)
    ours = {"": lambda: suora.fit(x=x, y=y).validate()["rmse"][0]}

    def by_sklearn():
        return np.sqrt(np.mean((y - cross_val_predict(LinearRegression(), x, y, cv=10)) ** 2))

    yield Race("fit and `validate`, 10 folds", "10⁶ × 10", ours, {"scikit-learn": by_sklearn}, 10, rtol=1e-4)
    if not has_r():
        return
    frame = framed(*simulated(10**5, 2)).with_columns(g=pl.format("g{}", pl.int_range(10**5) % 3))
    send_to_r(frame)
    ours = {"": lambda: suora.fit("y ~ x1 * g + x2", frame).effects().filter(variable="x1")["estimate"][0]}
    peer = in_r("with(marginaleffects::avg_slopes(lm(y ~ x1 * g + x2, d)), estimate[term == 'x1'])")
    yield Race("fit and `effects`", "10⁵, with an interaction", ours, {"marginaleffects": peer}, 100, rtol=1e-5)
    for n, k, target in ((10**6, 20, 5), (1000, 30, 0)):
        frame = framed(*simulated(n, k, noise=10))
        send_to_r(frame)
        ours = {"": lambda frame=frame: searched(suora.fit("y ~ .", frame))}
        peer = in_r(f"summary(leaps::regsubsets(y ~ ., d, nvmax = {k}))$rsq[5]")
        yield Race("fit and `subsets`", f"{power(n)} × {k}", ours, {"leaps": peer}, target)


def searched(fit):
    with warnings.catch_warnings(action="ignore"):
        return fit.subsets()["r2"][4]


def jobs(n, workers, firms, reach=None, seed=0):
    """Each row's firm is drawn from all, or from those within `reach` of the worker's own."""
    random = np.random.default_rng(seed)
    worker, year = random.integers(workers, size=n), random.integers(10, size=n)
    near = worker * firms // workers + random.integers(-(reach or 0), (reach or 0) + 1, n)
    firm = random.integers(firms, size=n) if reach is None else np.clip(near, 0, firms - 1)
    x, y = simulated(n, 3)
    own = random.normal(size=workers)[worker] + random.normal(size=firms)[firm] + year / 5
    return framed(x + own[:, None], y + 4 * own).with_columns(worker=worker, firm=firm, year=year)


def by_within(frame, factors):
    codes = np.asfortranarray(frame[factors].to_numpy(), np.uint32)
    columns, clusters = np.asfortranarray(frame["x1", "x2", "x3", "y"].to_numpy()), frame["worker"].to_numpy()

    def work():
        z = within.solve_batch(codes, columns).demeaned
        bread = np.linalg.inv(z[:, :3].T @ z[:, :3])
        coef = bread @ (z[:, :3].T @ z[:, 3])
        e = z[:, 3] - z[:, :3] @ coef
        sums = np.array([np.bincount(clusters, z[:, j] * e) for j in range(3)])
        return coef[0], np.linalg.norm(bread[0] @ sums)

    return work


def panels():
    every, large = ["worker", "firm", "year"], (10**7, 10**6, 40_000)
    usual = (10**6, 10**5, 4000)
    for count, shape, reach, target in (
        (1, usual, None, 2.5),
        (2, usual, None, 2),
        (3, usual, None, 1.5),
        (2, usual, 2, 6),
        (2, large, None, 0),
    ):
        frame, absorbed = jobs(*shape, reach), " + ".join(every[:count])

        def ours(frame=frame, absorbed=absorbed):
            fit = suora.fit(f"y ~ x1 + x2 + x3 | {absorbed}", frame, cluster="worker")
            return fit.coef[0], fit.se[0]

        peers = {"within": by_within(frame, every[:count])}
        if has_r() and shape == usual:
            send_to_r(frame)
            peers["fixest"] = in_r(
                f"fixest::feols(y ~ x1 + x2 + x3 | {absorbed}, d, ~worker, notes = F, nthreads = 2)$coeftable[1, 1:2]"
            )
        work = f"`| {absorbed}`, clustered".replace("|", "\\|") + ", moves to nearby firms" * bool(reach)
        yield Race(
            work, f"{power(shape[0])} × 3, {power(shape[1])} workers", {"": ours}, peers, target, 0.01, memory=True
        )


def instruments():
    if has_r():
        x, y = simulated(10**6, 5)
        frame = framed(x, y).with_columns(pl.col("x4") + pl.col("x5"))
        send_to_r(frame)
        formula = "y ~ x1 + x2 + x3 | x4 ~ x5"
        ours = {"": lambda: suora.fit(formula, frame, vcov="HC1").se[-1]}
        peer = in_r(f"fixest::feols({formula}, d, 'hetero', nthreads = 2)$se['fit_x4']")
        yield Race("two-stage least squares, HC1", "10⁶ × 4", ours, {"fixest": peer}, 8, memory=True)


def corners():
    random = np.random.default_rng(0)
    if has_r():
        levels = {name: pl.Series([f"{name}{k:02}" for k in random.integers(40, size=5000)]) for name in "gh"}
        send_to_r(frame := pl.DataFrame(levels).with_columns(y=random.normal(size=5000)))
        peer = in_r("s <- summary(lm(y ~ g * h, d)); text <- capture.output(print(s)); s$sigma")
        ours = {"": lambda: printed(frame, "y ~ g * h")}
        yield Race("every cell of two categories, printed", "5,000 rows, 40 × 40 levels", ours, {"R's lm": peer}, 4)
    x, y = simulated(5000, 500)
    x[:, 1] = x[:, 0] + 1e-7 * x[:, 1]
    ours = {"": interfaces(x, y)["NumPy"]}
    yield Race("exact tier", "5,000 × 500", ours, least_squares(x, y), round(1 / 6, 2), rtol=1e-9)
    yield from groups(lambda numbers: "k" + numbers.cast(str), "groups by text keys")


def printed(frame, formula):
    with warnings.catch_warnings(action="ignore"):
        str(fit := suora.fit(formula, frame))
    return fit.sigma


RACES = (
    fits,
    predictions,
    processes,
    influence,
    robust_errors,
    bootstrap,
    estimators,
    groups,
    answers,
    panels,
    instruments,
    corners,
)
