"""scikit-learn, notebooks, type checkers and docstrings."""

import inspect
import subprocess
import sys

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
from helpers import EXAMPLES, mixed_table
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, QuantileRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import check_estimator
from textbook import SMALL, Case

import suora
from suora.sklearn import Regression


@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_accepts_the_estimator():
    results = check_estimator(Regression(), on_fail=None)
    assert [(result["check_name"], result["exception"]) for result in results if result["status"] == "failed"] == []


@pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
def test_a_pipeline_agrees_with_scikit_learn():
    frame = pd.DataFrame(mixed_table(100))

    def fitted(model):
        encoder = make_column_transformer((OneHotEncoder(), ["g"]), ("passthrough", ["x"]))
        return make_pipeline(encoder, model).fit(
            frame, frame["y"], **{f"{type(model).__name__.lower()}__sample_weight": frame["w"]}
        )

    ours, theirs = fitted(Regression()), fitted(LinearRegression())
    assert_allclose(ours.predict(frame), theirs.predict(frame))
    expected = suora.fit("y ~ g + x", frame, weights="w").predict(frame)[["pred_low", "pred_high"]]
    assert_allclose(ours[-1].predict_interval(ours[:-1].transform(frame), sample_weight=np.array(frame["w"])), expected)


def test_the_notebook_runs_and_shows_html_and_pictures():
    notebook = nbformat.read(EXAMPLES / "tour.ipynb", 4)
    nbclient.NotebookClient(notebook, timeout=120, resources={"metadata": {"path": EXAMPLES}}).execute()
    shown = {kind for cell in notebook.cells for output in cell.get("outputs", []) for kind in output.get("data", {})}
    assert {"text/html", "image/png"} <= shown


def test_a_users_types_check(tmp_path):
    pytest.importorskip("mypy")
    lines = [
        "import suora",
        "fit = suora.fit('y ~ x', 'a.csv', vcov='HC3')",
        "slope: float = fit.slope",
        "n: int = suora.fit('y ~ x', 'a.csv', by='g')['a'].n",
        "fit.slop",
    ]
    (tmp_path / "use.py").write_text("\n".join(lines))
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "use.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert [line.split(":")[1] for line in done.stdout.splitlines() if ": error" in line] == ["5"]


def test_every_public_name_has_an_example():
    methods = [
        member
        for kind in (suora.Fit, suora.Fits)
        for name, member in vars(kind).items()
        if inspect.isfunction(member) and name[0] != "_"
    ]
    public = [getattr(suora, name) for name in suora.__all__] + methods
    assert [thing.__name__ for thing in public if ">>>" not in (thing.__doc__ or "")] == []


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("of", "ends", "vcov"), [("observation", "pred", "classical"), ("mean", "conf", "HC3")])
@pytest.mark.filterwarnings("ignore:.*HC3:suora.SuoraWarning")
def test_the_estimators_parameters(intercept, of, ends, vcov):
    case = Case("y ~ x + z", "Intercept " * intercept + "x z", {"weights": "w", "vcov": vcov})
    x = pd.DataFrame(SMALL)[["x", "z"]]
    model = Regression(fit_intercept=intercept, vcov=vcov).fit(x, SMALL["y"], SMALL["w"])
    assert model.fit_.terms == tuple(case.terms)
    assert_allclose([model.intercept_, *model.coef_], case.coef if intercept else [0, *case.coef])
    expected = case.predictions(SMALL, 0.8)
    assert_allclose(model.predict(x), expected["fit"])
    assert_allclose(
        model.predict_interval(x, 0.8, of, SMALL["w"]).T, [expected[f"{ends}_low"], expected[f"{ends}_high"]]
    )


def test_the_estimator_fits_a_quantile_as_scikit_learn_does():
    x, y = np.column_stack([SMALL["x"], SMALL["w"]]), SMALL["y"]
    ours, theirs = Regression(method="quantile", q=0.3).fit(x, y), QuantileRegressor(quantile=0.3, alpha=0).fit(x, y)
    assert_allclose([ours.intercept_, *ours.coef_], [theirs.intercept_, *theirs.coef_])
