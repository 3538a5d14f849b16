"""Solving in another order."""

import numpy as np
import pytest
from helpers import mixed_table
from numpy.testing import assert_allclose

import suora


@pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
@pytest.mark.parametrize(
    "terms", ["poly(x, 4) + C(k)", "size + x + C(sector) + C(k)", "C(k) + size + poly(x, 3)", "x * C(k) + size"]
)
def test_solving_the_largest_category_first_changes_nothing(monkeypatch, terms):
    k = np.arange(400) % 45
    data = mixed_table(400) | {"k": k, "sector": k % 4, "size": np.sqrt(k)}
    quick = suora.fit(f"y ~ {terms}", data, weights="w")
    monkeypatch.setattr("suora.core.reordering.MANY", 1000)
    plain = suora.fit(f"y ~ {terms}", data, weights="w")
    assert quick._estimate.is_exact and quick.notes == plain.notes
    assert_allclose([quick.coef, quick.se], [plain.coef, plain.se], rtol=1e-12)
    for table in (lambda fit: fit.anova("sequential")["sum_sq"], lambda fit: fit.predict(data)["se_fit"]):
        assert_allclose(table(quick), table(plain), rtol=1e-8)


def test_the_later_term_is_the_aliased_one_whichever_is_solved_first():
    k = np.arange(400) % 45
    with pytest.warns(suora.SuoraWarning, match="no estimate"):
        fit = suora.fit("y ~ size + C(k) + x", mixed_table(400) | {"k": k, "size": np.sqrt(k)})
    assert np.flatnonzero(np.isnan(fit.coef)).tolist() == [len(fit.terms) - 2]
