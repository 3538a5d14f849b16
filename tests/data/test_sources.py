"""Every kind of source gives the numbers of statsmodels and pandas."""

import dask.dataframe
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import statsmodels.formula.api as smf
from helpers import mixed_table
from numpy.testing import assert_allclose
from statsmodels.stats.anova import anova_lm

import suora

FRAME = pd.DataFrame(mixed_table(400))
FRAME.loc[[3, 399], "x"] = np.nan
COMPLETE = FRAME.dropna()
NEW = COMPLETE.head(5)


@pytest.fixture(
    params=["dict", "pandas", "polars", "lazy", "arrow", "reader", "csv", "csv stream", "parquet stream", "dask"]
)
def data(request, tmp_path, monkeypatch):
    frame = pl.from_pandas(FRAME)
    monkeypatch.setattr("suora.data.frames.BATCH_ROWS", 64)
    if "stream" in request.param:
        monkeypatch.setattr("suora.data.stream.KEEP_BELOW", 0)
    kind = request.param.split()[0]
    if kind in ("csv", "parquet"):
        for k, part in enumerate(frame.iter_slices(35)):
            getattr(part, f"write_{kind}")(tmp_path / f"part{k}.{kind}")
        return tmp_path / f"*.{kind}"
    return {
        "dict": lambda: frame.to_dict(as_series=False),
        "pandas": lambda: FRAME,
        "polars": lambda: frame,
        "lazy": frame.lazy,
        "arrow": frame.to_arrow,
        "reader": lambda: pa.RecordBatchReader.from_batches(frame.to_arrow().schema, frame.to_arrow().to_batches(50)),
        "dask": lambda: dask.dataframe.from_pandas(FRAME, npartitions=11),
    }[kind]()


def peer(formula="y ~ g + x + g:x + z", **options):
    return smf.wls(formula, COMPLETE, weights=COMPLETE["w"]).fit(use_t=True, **options)


def in_our_order(values, fit):
    return values.rename(lambda name: name.replace("[T.", "["))[list(fit.terms)]


def test_everything_agrees_with_statsmodels(data):
    fit, theirs = suora.fit("y ~ g * x + z", data, weights="1/z^2"), peer()
    assert (fit.n, fit.n_dropped) == (398, 2)
    for ours, other in ((fit.coef, theirs.params), (fit.se, theirs.bse), (fit.p, theirs.pvalues)):
        assert_allclose(ours, in_our_order(other, fit), rtol=1e-8)
    assert_allclose(
        [fit.r2, fit.adj_r2, fit.f, fit.loglik], [theirs.rsquared, theirs.rsquared_adj, theirs.fvalue, theirs.llf]
    )
    assert_allclose(fit.residuals[COMPLETE.index], theirs.resid, atol=1e-9)
    bands = theirs.get_prediction(NEW, weights=NEW["w"]).summary_frame()
    assert_allclose(fit.predict(NEW)[["fit", "se_fit", "conf_low", "conf_high", "pred_low", "pred_high"]], bands)
    marginal = anova_lm(theirs, typ=2)["F"][["g", "x", "z", "g:x"]]
    assert_allclose(np.array(fit.anova("marginal")["statistic"])[:-1], marginal)
    assert fit.hypothesis("g[b] = g[c]", "2*x + z = 0.5")["statistic"][0] == pytest.approx(
        theirs.f_test("g[T.b] = g[T.c], 2*x + z = 0.5").fvalue
    )
    assert [check.verdict for check in fit.check()].count("problem") == 0


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"vcov": "HC1"}, {"cov_type": "HC1"}),
        ({"vcov": "HC3"}, {"cov_type": "HC3"}),
        ({"vcov": "HAC", "lags": 4}, {"cov_type": "HAC", "cov_kwds": {"maxlags": 4, "use_correction": True}}),
        ({"cluster": "unit", "vcov": "CR1"}, {"cov_type": "cluster", "cov_kwds": {"groups": COMPLETE["unit"]}}),
    ],
    ids=["HC1", "HC3", "HAC", "cluster"],
)
def test_robust_errors_agree_with_statsmodels(data, ours, theirs):
    fit, other = suora.fit("y ~ g * x + z", data, weights="w", **ours), peer(**theirs)
    assert_allclose([fit.se, fit.p], [in_our_order(other.bse, fit), in_our_order(other.pvalues, fit)], rtol=1e-7)
    assert_allclose([fit.f, fit.f_p], [other.fvalue, other.f_pvalue], rtol=1e-7)


def test_groups_agree_with_fits_of_their_own(data):
    fits = suora.fit("y ~ x + z", data, by=["g", "h"], weights="w", vcov="HC2")
    alone = [suora.fit("y ~ x + z", part, weights="w", vcov="HC2") for _, part in FRAME.groupby(["g", "h"])]
    assert_allclose(fits.coefficients()["std_error"], np.concatenate([one.se for one in alone]))
    for name in ("n_dropped", "f", "aic"):
        assert_allclose(fits.statistics()[name], [getattr(one, name) for one in alone])
    assert_allclose(fits["b", "v"].coef, alone[3].coef)


def test_describe_agrees_with_pandas(data):
    ours = pd.DataFrame(
        {name: list(column) for name, column in dict(pl.DataFrame(suora.describe(data)).to_dict()).items()}
    )
    row = ours.set_index("variable").loc["x", ["n", "mean", "sd", "min", "q1", "median", "q3", "max"]]
    assert_allclose(row.astype(float), FRAME["x"].describe())
