"""The tables of a fit, with their headings."""

from collections import Counter
from collections.abc import Mapping
from itertools import groupby
from operator import itemgetter

from suora.data.tables import from_rows
from suora.inference.anova import sums_of_squares
from suora.inference.coefficients import coefficient_table
from suora.model.estimate import Estimate
from suora.render.elements import Element, Grid
from suora.render.grids import grid_of
from suora.wording import listing, percent

PRINTED_TERMS = 40
FOLDED = 20
"""A term of categories with more columns than this is printed as one line."""


def coefficient_grid(
    estimate: Estimate, level: float = 0.95, alternative: str = "two-sided", null: Mapping[str, float] | None = None
) -> Grid:
    headings = coefficient_headings(level)
    if estimate.method and estimate.method.ranks:
        headings["statistic"] = "Statistic"
    if estimate.is_arbitrary.any():
        del headings["statistic"]
        headings["identified"] = "Identified"
    grid, schema = grid_of(coefficient_table(estimate, level, alternative, null), headings), estimate.design.schema
    folded, blanks = _folded(estimate), [""] * (len(headings) - 1)
    rows = []
    for k, own in groupby(zip(schema.term.tolist(), grid.rows, strict=True), itemgetter(0)):
        if k in folded:
            rows.append((schema.term_names[k], f"{folded[k]:,} rows", *blanks[1:]))
        else:
            rows += [(row[0], row[1] or "aliased", *row[2:]) for _, row in own]
    if len(rows) > PRINTED_TERMS:
        rows[PRINTED_TERMS - 1 :] = [(f"… {len(rows) - PRINTED_TERMS + 1} more", *blanks)]
    return grid._replace(rows=rows)


def _folded(estimate: Estimate) -> dict[int, int]:
    """The number of columns of each term that has too many."""
    schema = estimate.design.schema
    counts = Counter(k for k, levels in zip(schema.term.tolist(), schema.levels, strict=True) if levels)
    return {k: count for k, count in counts.items() if count > FOLDED}


def table_notes(estimate: Estimate) -> list[str]:
    names = [estimate.design.schema.term_names[k] for k in _folded(estimate)]
    folded = f"The rows of {listing(names)} are folded; coefficients() and CSV output have all.{_absorbing(estimate)}"
    arbitrary = "An estimate that is not identified depends on which aliased term was dropped, and means nothing alone."
    return [folded] * bool(names) + [arbitrary] * bool(estimate.is_arbitrary.any())


def term_tests(estimate: Estimate) -> list[Element]:
    """Where they say more than the tests of the coefficients and of the whole model."""
    schema = estimate.design.schema
    if not 1 < len(schema.terms) <= PRINTED_TERMS or len(schema.terms) >= len(estimate.terms) - estimate.intercept:
        return []
    tests = from_rows([estimate.test_of_term(k)._asdict() for k in range(len(schema.terms))])
    headings = {"term": "Term, after the others", "df": "df", "statistic": "F", "p_value": "p"}
    return [grid_of({"term": schema.term_names, **tests}, headings)]


def coefficient_headings(level: float) -> dict[str, str]:
    headings = {"term": "Term", "estimate": "Estimate", "std_error": "Std. error", "statistic": "t", "p_value": "p"}
    return headings | {"conf_low": f"{percent(level)} low", "conf_high": f"{percent(level)} high"}


def anova_grid(estimate: Estimate, kind: str = "overall") -> Grid:
    headings = {
        "source": "Source",
        "df": "df",
        "sum_sq": "Sum of squares",
        "mean_sq": "Mean square",
        "statistic": "F",
        "p_value": "p",
    }
    return grid_of(sums_of_squares(estimate, kind), headings)


def _absorbing(estimate: Estimate) -> str:
    """The same model with its crowding categories absorbed."""
    formula, terms = estimate.design.formula, estimate.design.schema.terms
    crowding = [terms[k] for k in _folded(estimate) if len(terms[k]) == 1]
    if not crowding or len(crowding) == len(terms) or estimate.method:
        return ""
    bare = tuple((node.args[0] if node.calls("C") else node,) for (node,) in crowding)
    shorter = formula._replace(absorbed=formula.absorbed + bare).with_only(own for own in terms if own not in crowding)
    return f" If they are only to be allowed for, absorb them: {shorter}"
