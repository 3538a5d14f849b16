"""Generated tables in which every row is an observation, of kinds that invite a reader to see something else."""

import numpy as np
import polars as pl

SUMMARY_NAMES = ["Total", "Sum", "All", "Mean", "Average", "Max", "Min", "SD", "N", "Overall", "Total Wine", "Median"]


def names(random, n, *odd):
    return random.permutation([*odd, *(f"site {k}" for k in range(n))][:n]).tolist()


def measured(random, n):
    x = random.uniform(1, 10, n) * 10.0 ** random.integers(-2, 4)
    return {"x": x.round(random.integers(1, 4) + 2 * (x.max() < 1)), "y": (x * random.normal(2, 0.3, n)).round(3)}


def scores(random, n):
    return {"x": random.integers(0, random.choice([3, 6, 11]), n), "y": random.integers(0, 6, n)}


def signed(random, n):
    return dict(zip("xy", random.normal(0, 3, (2, n)).round(random.integers(0, 3)), strict=True))


def long_tailed(random, n):
    size = random.lognormal(4, 1.5, n)
    if random.random() < 0.5:
        size = np.sort(size)[:: random.choice([1, -1])]
    return {"x": size.round(), "y": (size * random.lognormal(0, 0.3, n)).round()}


def geometric(random, n):
    steps = float(random.choice([1.5, 2, 2, 2, 3, 10])) ** np.arange(min(n, 16))
    x = np.repeat((steps if random.random() < 0.5 else 100 / steps).round(6), random.choice([1, 1, 2]))
    return {"x": x, "y": (x * 1.37 * random.normal(1, random.choice([0.001, 0.02]), len(x))).round(6)}


def designed(random, n):
    """Replicated levels that add up, and a centre point last."""
    x = np.append(np.resize(np.array([1, 2, 3]) * random.choice([0.125, 5, 250]), 3 * (n // 3 + 1)), np.nan)
    x[-1] = x[1]
    return {"x": x, "y": (x * random.normal(3, 0.01, len(x))).round(3), "volume": 4 * x, "heat": 100 + x}


def cumulative(random, n):
    return {"x": random.poisson(3, n).cumsum(), "y": random.exponential(2, n).round(1).cumsum().round(1)}


def sparse(random, n):
    return scores(random, n) | {
        f"s{j}": random.poisson(random.lognormal(-2, 1.5), n) for j in range(random.integers(3, 60))
    }


def ticked(random, n):
    boxes = {
        f"box {j}": [("yes", "1", "x")[j % 3] if tick else None for tick in random.random(n) < 0.15] for j in range(12)
    }
    return measured(random, n) | boxes


def gappy(random, n):
    columns = measured(random, n) | {f"u{j}": random.integers(0, 30, n).astype(float) for j in range(4)}
    for name, values in columns.items():
        values[random.random(n) < (0.1 if name in "xy" else 0.6)] = np.nan
    return columns


def wordy(random, n):
    words = [
        "n.d.",
        "see note",
        "ref",
        "#4",
        "// x",
        "Source: lab",
        "a, b; c",
        'a 5" nail',
        "two\nlines",
        "--",
        "Total",
    ]
    odd = [str(random.choice(words)) if random.random() < 0.25 else str(k) for k in range(n)]
    return measured(random, n) | {"dose note": odd, "remark": random.choice(words, n).tolist()}


KINDS = [measured, scores, signed, long_tailed, geometric, designed, cumulative, sparse, ticked, gappy, wordy]
LABELS = {
    "none": None,
    "plain": names,
    "one like a summary": lambda random, n: names(
        random, n, *random.choice(SUMMARY_NAMES, random.integers(1, 3), False)
    ),
    "ratings": lambda random, n: random.choice(["Poor", "Average", "Good", "Max"], n).tolist(),
    "marked": lambda random, n: names(random, n, "#1", "//a", "Step 2:", "---x"),
    "some blank": lambda random, n: [None if random.random() < 0.3 else name for name in names(random, n)],
}


def clean_table(random, kind, labelling):
    """Of 5 to 100 rows, with columns x and y."""
    columns = kind(random, int(5 * 20 ** random.random()))
    label = {"name": LABELS[labelling](random, len(columns["x"]))} if LABELS[labelling] else {}
    return pl.DataFrame(label | columns).fill_nan(None)
