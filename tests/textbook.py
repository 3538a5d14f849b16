"""Least squares as the textbooks write it, in plain NumPy, and the models on which suora is held against it."""

import warnings
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, stats

import suora


def sample(n, seed=0):
    """Unbalanced, with repeated settings, and with effects so weak that no p-value is 0."""
    random = np.random.default_rng(seed)
    x, z = random.choice([1.0, 2, 4, 7, 11], n), random.choice([0.5, 1.5, 3], n)
    g, w = random.choice(["a", "b", "c"], n), random.uniform(0.5, 3, n)
    y = 12 + 0.2 * x - 0.4 * z + 0.6 * (g == "b") + random.normal(size=n) * (0.6 + 0.1 * x)
    rows = np.arange(n)
    awkward = {"twice": 2 * x + 1, "gappy": np.where(rows % 13 == 5, np.nan, z), "some": w * (rows % 11 != 3)}
    return {"x": x, "z": z, "g": g, "w": w, "unit": rows % 200, "y": y} | awkward


SMALL, LARGE = sample(60), sample(600, 1)


def column(term, data):
    parts = [data[part[0]] == part[2:-1] if "[" in part else data.get(part, 1) for part in term.split(":")]
    return np.prod([np.ones(len(data["x"])) * part for part in parts], axis=0)


@dataclass
class Case:
    """Capitals are scaled by the roots of the weights. An aliased term is marked with a leading !."""

    formula: str
    listed: str
    options: dict = field(default_factory=dict)
    data: dict = field(default_factory=lambda: SMALL)

    def __post_init__(self):
        self.terms = self.listed.replace("!", "").split()
        self.live = [term for term in self.listed.split() if term[0] != "!"]
        self.intercept, self.is_logged = "Intercept" in self.live, self.formula.startswith("log(y)")
        self.errors = "cluster" if "cluster" in self.options else self.options.get("vcov", "classical")
        x, w = self.design(self.data), self.weights(self.data)
        self.missing = np.isnan(x).any(axis=1)
        self.used = ~self.missing & (w > 0)
        self.x, self.w = x[self.used], w[self.used]
        self.y = (np.log(self.data["y"]) if self.is_logged else self.data["y"])[self.used]
        self.X, self.Y = self.x * np.sqrt(self.w)[:, None], self.y * np.sqrt(self.w)
        self.n, self.p = self.x.shape
        self.solver = np.linalg.pinv(self.X)
        self.coef = self.solver @ self.Y
        self.E, self.leverage = self.Y - self.X @ self.coef, np.diag(self.X @ self.solver)
        self.sse, self.df_resid = self.E @ self.E, self.n - self.p
        self.sigma = np.sqrt(self.sse / self.df_resid)
        self.df = 199 if self.errors == "cluster" else self.df_resid
        self.vcov = self.covariance(self.solver)
        self.se = np.sqrt(np.diag(self.vcov))

    @cached_property
    def fit(self):
        with warnings.catch_warnings():
            if self.live != self.terms:
                warnings.simplefilter("ignore", suora.SuoraWarning)
            return suora.fit(self.formula, self.data, **self.options)

    def design(self, data, terms=None):
        return np.column_stack([column(term, data) for term in terms or self.live])

    def weights(self, data):
        return column(self.options.get("weights", "Intercept"), data)

    def covariance(self, rows):
        """Of the estimates rows @ Y."""
        n, scores = self.n, rows * self.E
        match self.errors:
            case "classical":
                return self.sigma**2 * rows @ rows.T
            case "HAC":
                apart = np.abs(np.subtract.outer(np.arange(n), np.arange(n)))
                meat = np.maximum(1 - apart / (self.options["lags"] + 1), 0) * n / self.df_resid
            case "cluster":
                unit = self.data["unit"][self.used]
                meat = np.equal.outer(unit, unit) * 200 / 199 * (n - 1) / self.df_resid
            case "HC1":
                meat = np.eye(n) * n / self.df_resid
            case kind:
                meat = np.diag((1 - self.leverage) ** -{"HC0": 0, "HC2": 1, "HC3": 2}[kind])
        return scores @ meat @ scores.T

    def wald(self, rows, null=0):
        """F and p for rows @ Y = null."""
        gap = rows @ self.Y - null
        f = gap @ np.linalg.solve(self.covariance(rows), gap) / len(rows)
        return f, stats.f.sf(f, len(rows), self.df)

    def adding(self, terms, before, apart=()):
        """The df, sum of squares, F and p of what some terms add to others, uncorrelated with what is `apart`."""
        new = self.design(self.data, terms)[self.used] * np.sqrt(self.w)[:, None]
        if before:
            old = self.design(self.data, before)[self.used] * np.sqrt(self.w)[:, None]
            new = new - old @ np.linalg.lstsq(old, new, 1e-10)[0]
        if np.abs(new).max() < 1e-8:
            return 0, np.nan, np.nan, np.nan
        rows = linalg.orth(new, 1e-8).T
        if apart:
            known = self.design(self.data, [*before, *terms])[self.used] * np.sqrt(self.w)[:, None]
            later = self.design(self.data, apart)[self.used] * np.sqrt(self.w)[:, None]
            later = linalg.orth(later - known @ np.linalg.lstsq(known, later, 1e-10)[0], 1e-8).T
            joint, k = self.covariance(np.vstack([rows, later])), len(rows)
            tested = rows - joint[:k, k:] @ np.linalg.solve(joint[k:, k:], later)
            return k, np.sum((rows @ self.Y) ** 2), *self.wald(tested)
        return len(rows), np.sum((rows @ self.Y) ** 2), *self.wald(rows)

    def without(self, row):
        """The coefficients and σ with one of the used rows left out."""
        coef, (sse,), *_ = np.linalg.lstsq(np.delete(self.X, row, 0), np.delete(self.Y, row))
        return coef, np.sqrt(sse / (self.df_resid - 1))

    def by_term(self, values):
        known = dict(zip(self.live, values, strict=True))
        return np.array([known.get(term, np.nan) for term in self.terms])

    def by_row(self, values):
        placed = np.full(len(self.used), np.nan)
        placed[self.used] = values
        return placed

    @cached_property
    def statistics(self):
        n, p, first = self.n, self.p, int(self.intercept)
        sst = self.w @ (self.y - first * np.average(self.y, weights=self.w)) ** 2
        spread = np.sqrt(self.sse / n / self.w)
        loglik = stats.norm.logpdf(self.y, self.x @ self.coef, spread).sum() - self.is_logged * self.y.sum()
        f, f_p = self.wald(self.solver[first:])
        return {
            "n": n,
            "n_dropped": self.missing.sum(),
            "df_resid": self.df_resid,
            "sigma": self.sigma,
            "r2": 1 - self.sse / sst,
            "adj_r2": 1 - self.sigma**2 / (sst / (n - first)),
            "sst": sst,
            "ssm": sst - self.sse,
            "sse": self.sse,
            "f": f,
            "f_p": f_p,
            "loglik": loglik,
            "aic": -2 * loglik + 2 * (p + 1),
            "bic": -2 * loglik + np.log(n) * (p + 1),
        }

    def coefficients(self, level=0.95, alternative="two-sided", null=None):
        t = (self.coef - [(null or {}).get(term, 0) for term in self.live]) / self.se
        tails = {"less": stats.t.cdf(t, self.df), "greater": stats.t.sf(t, self.df)}
        low, high = stats.t.interval(level, self.df, self.coef, self.se)
        sd = np.sqrt(np.diag(np.cov(self.y, self.x.T, aweights=self.w)))
        found = {
            "estimate": self.coef,
            "std_error": self.se,
            "statistic": t,
            "p_value": tails.get(alternative, 2 * stats.t.sf(np.abs(t), self.df)),
            "conf_low": low,
            "conf_high": high,
            "std_estimate": np.where(self.intercept & (np.arange(self.p) > 0), self.coef * sd[1:] / sd[0], np.nan),
        }
        return {"term": self.terms} | {name: self.by_term(values) for name, values in found.items()}

    def predictions(self, new, level=0.95, weights=None):
        """On the model's scale."""
        x = self.design(new)
        fit, se = x @ self.coef, np.sqrt(np.diag(x @ self.vcov @ x.T))
        scatter = self.sigma**2 / (self.weights(new) if weights is None else weights)
        se_pred = np.sqrt(se**2 + (np.nan if self.errors.startswith("HC") else scatter))
        t = stats.t.isf((1 - level) / 2, self.df)
        ends = {"conf_low": -se, "conf_high": se, "pred_low": -se_pred, "pred_high": se_pred}
        return {"fit": fit, "se_fit": se, "se_pred": se_pred} | {name: fit + t * end for name, end in ends.items()}


SEVERAL, CROSSED = "Intercept x z g[b] g[c]", "Intercept x g[b] g[c] z x:g[b] x:g[c]"
ALIASED = "Intercept x !twice z g[b] g[c] z:g[b] z:g[c]"
ERRORS = {kind: {"vcov": kind} for kind in ("HC0", "HC1", "HC2", "HC3")}
ERRORS |= {"HAC": {"vcov": "HAC", "lags": 3}, "cluster": {"cluster": "unit"}}

CLASSICAL = {
    "line": Case("y ~ x", "Intercept x"),
    "several": Case("y ~ x + z + g", SEVERAL),
    "weighted": Case("y ~ x * g + z", CROSSED, {"weights": "w"}),
    "origin": Case("y ~ x + z - 1", "x z"),
    "weighted origin": Case("y ~ 0 + x + z", "x z", {"weights": "w"}),
    "logged": Case("log(y) ~ x + z + g", SEVERAL, {"weights": "w"}),
    "aliased": Case("y ~ x + twice + z * g", ALIASED, {"weights": "w"}),
    "gaps and zero weights": Case("y ~ x + gappy", "Intercept x gappy", {"weights": "some"}),
}
ROBUST = {name: Case("y ~ x * g + z", CROSSED, {"weights": "w"} | own, LARGE) for name, own in ERRORS.items()}
ROBUST |= {
    f"{name} aliased": Case("y ~ x + twice + z * g", ALIASED, ERRORS[name], LARGE) for name in ("HC1", "cluster")
}
ROBUST |= {f"{name} origin": Case("y ~ x + z - 1", "x z", ERRORS[name], LARGE) for name in ("HC3", "HAC")}


def each(cases):
    return pytest.mark.parametrize("case", cases.values(), ids=cases)


def assert_columns(table, expected, rtol=1e-7):
    """The table, or a list of JSON records, has these columns with these values."""
    for name, values in expected.items():
        found = [row[name] for row in table] if isinstance(table, list) else list(table[name])
        if np.asarray(values).dtype.kind in "Ub":
            assert found == list(values), name
        else:
            assert_allclose(np.array(found, float), values, rtol, err_msg=name)


def standards(sign=1):
    x = np.repeat([1.0, 2, 4, 6, 8, 10], 3)
    return {
        "x": x,
        "square": x**2,
        "inverse": 1 / x,
        "y": 30 + sign * 2 * x + np.random.default_rng(2).normal(0, 0.2, 18),
    }


LINES = {
    "rising": Case("y ~ x", "Intercept x", data=standards()),
    "falling": Case("y ~ x", "Intercept x", data=standards(-1)),
}


def band(case, x, level=0.95, weights=1):
    """The textbook's predictions at one x of a calibration."""
    new = {"x": np.array([x]), "square": np.array([x * x])}
    return {name: values[0] for name, values in case.predictions(new, level, weights).items()}
