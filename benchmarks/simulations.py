"""How often the verdicts and the intervals are right, and how many digits the fits have."""

import sys
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import statsmodels.api as sm
from scipy.signal import lfilter

import suora

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from helpers import rational_fit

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


def line(n, noise, in_x=False):
    def draw(random):
        level = np.exp(random.uniform(0, 4, n)) if noise is proportional else random.uniform(1, 10, n)
        return {"x": level + in_x * noise(level, random), "y": level + noise(level, random)}

    return draw


def normal(x, random):
    return random.normal(0, 0.5, len(x))


def proportional(x, random):
    return random.normal(0, 0.05 * x)


def heavy(x, random):
    return 0.5 * random.standard_t(2, len(x))


def clusters(count, treated):
    def draw(random):
        g = np.repeat(np.arange(count), 6)
        return {"x": (x := 1.0 * (g < treated)), "g": g, "y": x + random.normal(size=count)[g] + normal(g, random)}

    return draw


def trend(n, rho):
    def draw(random):
        x = np.linspace(1, 10, n)
        return {"x": x, "y": x + lfilter([1], [1, -rho], random.normal(size=n + 50))[50:]}

    return draw


EASY, COMPARED = line(100, normal), line(100, normal, True)
WIDE, WIDE_COMPARED = ("30 rows, constant CV", line(30, proportional)), line(40, proportional, True)
TAILS = "15 rows, t₂ errors", line(15, heavy)
INTERVALS = [
    ({}, EASY, *TAILS),
    ({"vcov": "HC3"}, EASY, *WIDE),
    ({"cluster": "g"}, clusters(100, 50), "3 of 50 clusters treated", clusters(50, 3)),
    ({"vcov": "HAC"}, trend(100, 0), "trend, AR(1) of 0.8", trend(100, 0.8)),
    ({"vcov": "bootstrap"}, EASY, *WIDE),
    ({"method": "quantile"}, EASY, *WIDE),
    ({"method": "huber"}, EASY, *TAILS),
    ({"method": "mm"}, EASY, *TAILS),
    ({"method": "theil-sen"}, EASY, *TAILS),
    ({"method": "deming"}, COMPARED, "40 rows, constant CV", WIDE_COMPARED),
    ({"method": "weighted-deming"}, line(100, proportional, True), "12 rows", line(12, proportional, True)),
    ({"method": "passing-bablok"}, COMPARED, "500 rows, constant CV", line(500, proportional, True)),
    ({"method": "york", "x_error": 0.5, "y_error": 0.5}, COMPARED, "8 rows", line(8, normal, True)),
]


def covers(data, options):
    """The slope, the intercept and the mean at the upper quartile of x. The true line is y = x."""
    fit, at = suora.fit("y ~ x", data, **options), np.quantile(data["x"], 0.75)
    table, mean = fit.coefficients(), fit.predict([at])
    low, high = (np.append(table[end].to_numpy()[::-1], mean[end].item()) for end in ("conf_low", "conf_high"))
    return (low < [1, 0, at]) & (high > [1, 0, at])


def coverage():
    random = np.random.default_rng(13)
    for options, easy, described, hard in INTERVALS:
        with warnings.catch_warnings(action="ignore"):
            found = [shares([covers(draw(random), options) for _ in range(400)]) for draw in (easy, hard)]
        name = "`{}={}`".format(*next(iter(options.items()))) if options else "least squares"
        yield {"slope / intercept / mean": name, "easy": found[0], "hard": found[1], "the hard design": described}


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
