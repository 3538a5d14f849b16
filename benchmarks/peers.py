"""Simulated data, and each peer called in the way that suits it best. All return the first slope and its error."""

import numpy as np
import polars as pl
import polars_ds as pds
import statsmodels.api as sm
from scipy import stats

import suora


def simulated(n, k, noise=1.0, seed=0):
    """Predictors far from zero, as real ones are."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(n, k))
    y = 3 + x @ random.uniform(0.5, 1.5, k) + noise * random.normal(size=n)
    x += random.uniform(20, 100, k)
    return x, y


def framed(x, y):
    return pl.DataFrame({f"x{j}": np.ascontiguousarray(column) for j, column in enumerate(x.T, 1)} | {"y": y})


def in_hand(fit):
    coef, se, _, _ = fit.coef, fit.se, fit.p, fit.r2
    return coef[1], se[1]


def interfaces(x, y, **options):
    frame = framed(x, y)
    pandas, by_column = frame.to_pandas(), np.asfortranarray(x)
    arrays = {"NumPy": by_column, "row-major": x} if x.shape[1] > 1 else {"NumPy": x[:, 0]}
    ours = {name: lambda own=own: in_hand(suora.fit(x=own, y=y, **options)) for name, own in arrays.items()}
    tables = {"Polars": frame, "pandas": pandas}
    return ours | {name: lambda own=own: in_hand(suora.fit("y ~ .", own, **options)) for name, own in tables.items()}


def polars_ds(frame, predictors=None, before=lambda frame: frame, **options):
    report = pds.lin_reg_report(*(predictors or frame.columns[:-1]), target="y", add_bias=True, **options)

    def work():
        table = before(frame).select(report).to_series().struct
        return table[1][0], table[2][0]

    return work


def statsmodels(x, y, weights=None, **options):
    design = sm.add_constant(x)

    def work():
        fit = (sm.OLS(y, design) if weights is None else sm.WLS(y, design, weights)).fit(**options)
        params, bse, _, _ = fit.params, fit.bse, fit.pvalues, fit.rsquared
        return params[1], bse[1]

    return work


def linregress(x, y):
    def work():
        fit = stats.linregress(x, y)
        return fit.slope, fit.stderr

    return work


def least_squares(x, y):
    peers = {"polars-ds": polars_ds(framed(x, y))}
    if x.size <= 10**6:
        peers["statsmodels"] = statsmodels(x, y)
    return peers | ({"linregress": linregress(x[:, 0], y)} if x.shape[1] == 1 else {})


def power(n):
    """10000 as 10⁴."""
    lead, exponent = f"{n:.0e}".split("e+")
    raised = str(int(exponent)).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return str(n) if n < 10**4 else f"{'' if lead == '1' else lead + '·'}10{raised}"
