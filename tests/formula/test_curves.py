"""spline() and hinge(), against SciPy and by hand."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline

import suora

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(0, 10, 200)
TABLE = pl.DataFrame({"x": X, "y": np.sin(X) + 0.1 * RANDOM.normal(size=200)})


@pytest.mark.parametrize("columns", [2, 4, 9])
def test_a_spline_is_natural_with_knots_at_quantiles(columns):
    basis = CubicSpline(np.quantile(X, np.linspace(0, 1, columns + 1)), np.eye(columns + 1), bc_type="natural")(X)
    expected = basis @ np.linalg.lstsq(basis, TABLE["y"].to_numpy())[0]
    fit = suora.fit(f"y ~ spline(x, {columns})", TABLE)
    assert_allclose(fit.predict(TABLE)["fit"], expected, atol=1e-12)
    assert fit.anova()["df"][0] == columns


@pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
def test_a_spline_is_straight_beyond_the_data():
    beyond = suora.fit("y ~ spline(x, 5)", TABLE).predict([11, 12, 13])["fit"].to_numpy()
    assert_allclose(np.diff(beyond, 2), 0, atol=1e-12)


def test_a_hinge_is_the_change_of_slope():
    fit = suora.fit("y ~ x + hinge(x, 4)", {"x": X, "y": np.where(X < 4, X, 4 + 3 * (X - 4)) + 1e-6 * TABLE["y"]})
    assert_allclose(fit.coef, [0, 1, 2], atol=1e-5)


@pytest.mark.parametrize("formula", ["y ~ spline(x, 4)", "y ~ x + hinge(x, 4)"])
def test_streams_and_saved_models_agree(formula, tmp_path):
    expected = suora.fit(formula, TABLE).predict([2, 7]).to_numpy()
    for k, part in enumerate(TABLE.iter_slices(30)):
        part.write_parquet(tmp_path / f"part{k}.parquet")
    streamed = suora.fit(formula, tmp_path / "part*.parquet")
    streamed.save(tmp_path / "model.json")
    for fit in (streamed, suora.load(tmp_path / "model.json")):
        assert_allclose(fit.predict([2, 7]).to_numpy().astype(float), expected.astype(float), rtol=1e-10)
