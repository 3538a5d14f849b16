"""How often the verdicts and the intervals are right, and how many digits the fits have."""

import sys
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import statsmodels.api as sm

import suora

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from helpers import rational_fit

RUNS = 1000
DESIGNS = {
    "x uniform": ("y ~ x", lambda n, random: random.uniform(1, 10, n)),
    "x lognormal": ("y ~ x", lambda n, random: random.lognormal(1, 1, n)),
    "dilution series": ("y ~ x", lambda n, _: 2.0 ** (np.arange(n) % 6)),
    "three predictors": ("y ~ x + a + b", lambda n, random: random.uniform(1, 10, n)),
    "x and a category": ("y ~ x + g", lambda n, random: random.uniform(1, 10, n)),
    "weighted": ("y ~ x", lambda n, random: random.uniform(1, 10, n)),
}


def autoregressive(e):
    for i in range(1, len(e)):
        e[i] += 0.6 * e[i - 1]
    return e


FAULTS = {
    "linearity": lambda x, e: 5 * np.log(x) - x + 0.5 * e,
    "constant_variance": lambda x, e: 0.3 * x * e,
    "normality": lambda x, e: np.exp(0.6 * e) - np.exp(0.18),
    "independence": lambda x, e: autoregressive(e),
    "outliers": lambda x, e: e + 8 * (np.arange(len(x)) == len(x) // 3),
}


def checked(design, n, error, random):
    formula, draw = DESIGNS[design]
    x, (a, b, e) = np.sort(draw(n, random)), random.normal(size=(3, n))
    g, s = random.permutation(np.arange(n) % 3), random.uniform(0.6, 1.4, n) ** (design == "weighted")
    y = 2 + x + (a - b) * ("a" in formula) + g * ("g" in formula) + error(x, e) * s
    data = {"x": x, "a": a, "b": b, "g": np.array(["p", "q", "r"])[g], "s": s, "y": y}
    return suora.fit(formula, data, weights="1/s^2" if design == "weighted" else None).check()


def shares(outcomes):
    return " / ".join(f"{share:.0%}" for share in np.mean(outcomes, axis=0))


def false_alarms():
    random = np.random.default_rng(11)
    for design in DESIGNS:
        row = {"problem / either": design}
        for n, runs in {12: 500, 30: 500, 200: 500, 20_000: 50}.items():
            found = [checked(design, n, lambda _, e: e, random) for _ in range(runs)]
            row[f"n = {n:,}"] = shares([(bool(own.problems), bool(own.problems or own.doubts)) for own in found])
        yield row


def detection():
    random = np.random.default_rng(12)
    for design in DESIGNS:
        row = {"seen / named first": design}
        for name, error in FAULTS.items():
            found = [checked(design, 60, error, random) for _ in range(100)]
            row[f"`{name}`"] = shares([(own[name].verdict != "ok", own.problems[:1] == [own[name]]) for own in found])
        yield row


def coverage():
    random = np.random.default_rng(13)
    for method in ("ols", "quantile", "huber", "mm", "theil-sen", "deming", "passing-bablok", "york"):
        row = {"slope / intercept": f"`{method}`"}
        for n in (15, 50, 300):
            covered = []
            for _ in range(RUNS // 2 if method == "mm" else RUNS):
                x = random.uniform(1, 10, n)
                seen = x + random.normal(0, 0.5, n) * (method in ("deming", "passing-bablok", "york"))
                options = {"x_error": 0.5, "y_error": 0.5} if method == "york" else {}
                table = suora.fit(seen, 2 + x + random.normal(0, 0.5, n), method=method, **options).coefficients()
                covered.append((table["conf_low"].to_numpy() < [2, 1]) & (table["conf_high"].to_numpy() > [2, 1]))
            row[f"n = {n}"] = " / ".join(f"{rate:.0%}" for rate in np.mean(covered, axis=0)[::-1])
        yield row


def digits():
    random = np.random.default_rng(14)
    u, e = random.uniform(size=80), random.normal(size=80)
    cases = {
        "ordinary line": (10 * u, 1, u + e),
        "x in epoch seconds": (1.7e9 + 60 * u, 1, u + e),
        "line with noise of 10⁻⁹": (10 * u, 1, 3 + 20 * u + 1e-9 * e),
        "cubic in the calendar year": (np.round(1980 + 45 * u), 3, u + e),
        "degree 10 on 3 to 9": (3 + 6 * u, 10, np.sin(6 * u) + 0.01 * e),
    }
    for name, (x, degree, y) in cases.items():
        truth = np.concatenate(rational_fit([[Fraction(value) ** k for value in x] for k in range(degree + 1)], y)[:2])
        ours = suora.fit(f"y ~ poly(x, {degree})", {"x": x, "y": y})
        with warnings.catch_warnings(action="ignore"):
            theirs = sm.OLS(y, np.vander(x, degree + 1, increasing=True)).fit()
        answers = {"suora": [*ours.coef, *ours.se], "statsmodels": [*theirs.params, *theirs.bse]}
        errors = {tool: np.clip(np.abs(answer / truth - 1).max(), 1e-16, 1) for tool, answer in answers.items()}
        yield {"design": name, **{tool: f"{abs(np.log10(error)):.1f}" for tool, error in errors.items()}}
