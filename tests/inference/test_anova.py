"""Each kind of analysis of variance against fitting the smaller models."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm
from textbook import CLASSICAL, ROBUST, SMALL, Case, assert_columns, each

import suora

# No row has g = c with h = v, so one column of the interaction is aliased and the other is not.
HOLLOW = SMALL | {"h": np.where((SMALL["z"] > 1) & (SMALL["g"] != "c"), "v", "u")}
CASES = CLASSICAL | ROBUST
CASES["empty cell"] = Case("y ~ x + g * h", "Intercept x g[b] g[c] h[v] g[b]:h[v] !g[c]:h[v]", data=HOLLOW)


def source(term):
    return re.sub(r"\[.*?\]", "", term)


def in_turn(name, sources):
    return sources[: sources.index(name)]


def marginal(name, sources):
    return [other for other in sources if not set(name.split(":")) <= set(other.split(":"))]


def table(sources, rows):
    df, sum_sq, f, p = np.array(rows).T
    mean_sq = sum_sq / np.where(df, df, np.nan)
    return {"source": sources, "df": df, "sum_sq": sum_sq, "mean_sq": mean_sq, "statistic": f, "p_value": p}


@each(CASES)
def test_overall(case):
    found, first = case.statistics, case.intercept
    rows = [
        (case.p - first, found["ssm"], found["f"], found["f_p"]),
        (case.df_resid, case.sse, np.nan, np.nan),
        (case.n - first, found["sst"], np.nan, np.nan),
    ]
    assert_columns(case.fit.anova(), table(["Model", "Residual", "Total"], rows))


@each(CASES)
@pytest.mark.parametrize(("kind", "before"), [("sequential", in_turn), ("marginal", marginal)])
def test_term_by_term(case, kind, before):
    def terms(names):
        return [term for term in case.terms if source(term) in names]

    sources = list(dict.fromkeys(map(source, case.terms)))

    def adding(name):
        earlier = before(name, sources)
        related = [other for other in sources if other not in (name, *earlier) and kind == "marginal"]
        return case.adding(terms([name]), terms(earlier), terms(related))

    rows = list(map(adding, sources[case.intercept :]))
    rows.append((case.df_resid, case.sse, np.nan, np.nan))
    assert_columns(case.fit.anova(kind), table([*sources[case.intercept :], "Residual"], rows))


@pytest.mark.parametrize(("kind", "number"), [("sequential", 1), ("marginal", 2)])
def test_two_crossed_categories_agree_with_statsmodels(kind, number):
    theirs = anova_lm(smf.ols("y ~ g * C(z)", pd.DataFrame(SMALL)).fit(), typ=number)
    expected = {"df": theirs["df"], "sum_sq": theirs["sum_sq"], "statistic": theirs["F"], "p_value": theirs["PR(>F)"]}
    assert_columns(suora.fit("y ~ g * C(z)", SMALL).anova(kind), expected)
