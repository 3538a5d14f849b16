"""Independent truth, and ways to run the product, for all tests."""

import os
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"


def rational_fit(columns, y, weights=None):
    """Coefficients, standard errors and σ by Gauss-Jordan elimination in fractions. Columns include any constant."""
    x = [[Fraction(value) for value in column] for column in columns]
    y = [Fraction(value) for value in y]
    w = [Fraction(value) for value in ([1] * len(y) if weights is None else weights)]

    def dot(a, b):
        return sum(u * v * weight for u, v, weight in zip(a, b, w, strict=True))

    p = len(x)
    rows = [[*(dot(a, b) for b in x), *(Fraction(i == j) for j in range(p)), dot(a, y)] for i, a in enumerate(x)]
    for k in range(p):
        rows[k] = [cell / rows[k][k] for cell in rows[k]]
        rows = [
            row if i == k else [a - row[k] * b for a, b in zip(row, rows[k], strict=True)] for i, row in enumerate(rows)
        ]
    coef = [row[-1] for row in rows]
    variance = (dot(y, y) - sum(b * dot(column, y) for b, column in zip(coef, x, strict=True))) / (len(y) - p)
    se = [float(variance * rows[j][p + j]) ** 0.5 for j in range(p)]
    return np.array(coef, float), np.array(se), float(variance) ** 0.5


def assert_digits(fit, truth, digits):
    """A coefficient is judged against its own size or its error, whichever is larger."""
    coef, se, sigma = truth
    assert np.max(np.abs(fit.coef - coef) / np.maximum(np.abs(coef), se)) < 10.0**-digits
    np.testing.assert_allclose([*fit.se, fit.sigma], [*se, sigma], rtol=10.0**-digits)


def run(*arguments, env=None, **options):
    environment = {**os.environ, "PYTHONIOENCODING": "utf-8", **(env or {})}
    command = [sys.executable, "-m", "suora", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=environment, timeout=120, **options)


def mixed_table(n, seed=0):
    """Numbers, two categories, a weight and a gap or two."""
    random = np.random.default_rng(seed)
    x, z = random.normal(50, 4, n), random.uniform(1, 3, n)
    g, h = random.choice(["a", "b", "c"], n), random.choice(["u", "v"], n)
    y = 3 + 0.5 * x - z + (g == "b") * (1 + 0.1 * x) + random.normal(size=n) * z
    return {"x": x, "z": z, "g": g, "h": h, "w": 1 / z**2, "unit": random.integers(0, 25, n), "y": y}


def points(n, seed, decimals=None):
    random = np.random.default_rng(seed)
    x = random.uniform(1, 10, n)
    y = 1 + x + random.standard_t(3, n)
    return (x, y) if decimals is None else (x.round(decimals), y.round(decimals))


def all_slopes(x, y):
    i, j = np.triu_indices(len(x), 1)
    with np.errstate(all="ignore"):
        return (y[j] - y[i]) / (x[j] - x[i])


ROWS = [(1.5, 10.25), (2, 12.5), (3.25, 13), (4, 17.75), (5.5, 18), (7, 23.5)]
SLOPE = np.polyfit(*np.array(ROWS).T, 1)[0]


def body(template):
    return "".join(template.format(x=x, y=y, k=k) + "\n" for k, (x, y) in enumerate(ROWS, 1))
