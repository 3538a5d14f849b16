"""Predictions and their intervals against the textbook's."""

import dask.dataframe
import numpy as np
import pytest
from numpy.testing import assert_allclose
from textbook import CLASSICAL, ROBUST, SMALL, Case, assert_columns, each, sample

import suora

NEW = sample(3, 7) | {"x": np.array([3, 5.5, 6]), "twice": np.array([7, 12, 13]), "z": np.array([1, 2, 1.5])}


@each(CLASSICAL | ROBUST)
@pytest.mark.parametrize("options", [{}, {"level": 0.8}], ids=["default", "level"])
@pytest.mark.filterwarnings("ignore:.*HC:suora.SuoraWarning")
def test_on_the_scale_of_the_model(case, options):
    expected = case.predictions(NEW, **options) | {"x": NEW["x"], "extrapolated": [False] * 3}
    assert_columns(case.fit.predict(NEW, scale="model", **options), expected)


@pytest.mark.parametrize(
    ("weights", "values"), [(4, 4), ([1, 2, 5], [1, 2, 5]), ("z", NEW["z"]), ("1/x", 1 / NEW["x"])]
)
def test_new_rows_may_have_other_weights(weights, values):
    case = CLASSICAL["weighted"]
    assert_columns(case.fit.predict(NEW, weights=weights), case.predictions(NEW, weights=np.array(values)))


def test_without_weights_there_is_no_interval_for_a_new_observation():
    case = CLASSICAL["weighted"]
    with pytest.warns(suora.SuoraWarning, match="weights"):
        table = case.fit.predict({name: NEW[name] for name in "xzg"})
    assert_columns(table, case.predictions(NEW, weights=np.nan))


@pytest.mark.parametrize("log", ["log", "log2", "log10"])
def test_the_mean_after_a_log_is_smeared(log):
    line = np.polyfit(SMALL["x"], np.log(SMALL["y"]), 1)
    smearing = np.mean(SMALL["y"] / np.exp(np.polyval(line, SMALL["x"])))
    assert_allclose(
        suora.fit(f"{log}(y) ~ x", SMALL).predict([3, 8])["mean"], smearing * np.exp(np.polyval(line, [3, 8]))
    )


def test_rows_outside_a_range_or_off_the_cloud_are_flagged():
    data = SMALL | {"near": SMALL["x"] + SMALL["z"]}
    with pytest.warns(suora.SuoraWarning):
        table = suora.fit("y ~ x + near", data).predict({"x": [5, 0.9, 11.1, 2], "near": [6.5, 2.5, 12.6, 11]})
    assert table["extrapolated"].to_list() == [False, True, True, True]


def test_a_row_that_breaks_an_aliased_relation_predicts_nothing():
    case = CLASSICAL["aliased"]
    with pytest.warns(suora.SuoraWarning):
        table = case.fit.predict(NEW | {"twice": [7, 11, 13]})
    assert_allclose(table["fit"], case.predictions(NEW)["fit"] * [1, np.nan, 1])


@pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
def test_a_missing_value_and_a_clashing_name_keep_their_places():
    case = CLASSICAL["line"]
    table = case.fit.predict({"x": [3, None, 6], "fit": [7, 8, 9]})
    assert_columns(table, {"fit": case.predictions(NEW)["fit"] * [1, np.nan, 1], "fit_input": [7, 8, 9]})


def test_an_unseen_level_is_named():
    with pytest.raises(suora.DataError, match="other"):
        CLASSICAL["several"].fit.predict(NEW | {"g": ["a", "other", "b"]})


def test_an_interaction_without_an_intercept_keeps_its_baseline_apart():
    case = Case("y ~ x * g - 1", "x g[a] g[b] g[c] x:g[b] x:g[c]")
    assert_columns(case.fit.predict(case.data), case.predictions(case.data))


def test_new_rows_must_have_every_predictor():
    with pytest.raises(suora.DataError, match='lack "z"'):
        Case("y ~ x + z", "Intercept x z").fit.predict({"x": [2], "w": [1]})


def test_a_dask_frame_within_the_data_is_predicted_without_a_warning():
    case = Case("y ~ x", "Intercept x")
    new = dask.dataframe.from_dict({"x": case.data["x"]}, npartitions=2)
    assert_columns(case.fit.predict(new).compute(), case.predictions(case.data))
