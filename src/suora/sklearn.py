"""suora as a scikit-learn estimator."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from suora.api import fit
from suora.arguments import require_choice
from suora.core.types import Matrix, Vector
from suora.errors import DataError, SuoraWarning


class Regression(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Linear regression for pipelines. After `fit`, `fit_` is the whole `suora.Fit`.

    Sample weights are precision weights. An aliased column, such as the last of a one-hot
    encoding, has 0 in `coef_` and NaN in `fit_.coef`.

    Examples:
        >>> from suora.sklearn import Regression
        >>> model = Regression().fit([[1], [2], [3], [4]], [2, 4, 5, 8])
        >>> model.predict_interval([[2.5]]).shape
        (1, 2)
    """

    def __init__(
        self, *, fit_intercept: bool = True, method: str = "ols", vcov: str = "classical", q: float | None = None
    ) -> None:
        self.fit_intercept, self.method, self.vcov, self.q = fit_intercept, method, vcov, q

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model; the terms take the names of a DataFrame's columns."""
        x, y = validate_data(self, X, y, y_numeric=True, ensure_min_samples=2, dtype=(np.float64, np.float32))
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        if weights is not None and (weights.shape != y.shape or not weights.any()):
            raise DataError("sample_weight needs one weight for each row, and they cannot all be zero.")
        options: Any = {"method": self.method, "vcov": self.vcov, "q": self.q, "weights": weights}
        columns, intercept = self._columns(x), bool(self.fit_intercept)
        # scikit-learn expects an answer even from fewer rows than columns, so the columns past those get none.
        room = int(len(y) if weights is None else np.count_nonzero(weights)) - intercept
        if 0 < room < len(columns):
            warnings.warn(f"There are only rows enough for the first {room} columns.", SuoraWarning, stacklevel=2)
            columns = dict(list(columns.items())[:room])
        self.fit_ = fit(x=columns, y=y, intercept=intercept, **options)
        coef = np.nan_to_num(self.fit_.coef)
        self.intercept_ = float(coef[0]) if intercept else 0.0
        self.coef_ = np.pad(coef[intercept:], (0, x.shape[1] - len(columns)))
        return self

    def predict(self, X: Any) -> Vector:
        """The fitted values."""
        return np.asarray(self._checked(X) @ self.coef_ + self.intercept_)

    def predict_interval(
        self, X: Any, level: float = 0.95, of: str = "observation", sample_weight: Any = None
    ) -> Matrix:
        """The low and the high end, for a new observation or `of="mean"`."""
        require_choice("of", of, ("observation", "mean"))
        columns = self._columns(self._checked(X))
        table = self.fit_.predict(columns, level, weights=1.0 if of == "mean" else sample_weight)
        ends = "conf" if of == "mean" else "pred"
        return np.column_stack([table[f"{ends}_low"], table[f"{ends}_high"]])

    def _checked(self, X: Any) -> Matrix:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, reset=False, dtype=np.float64))

    def _columns(self, x: Matrix) -> dict[str, Vector]:
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(1, x.shape[1] + 1)])
        return dict(zip(names, x.T, strict=True))
