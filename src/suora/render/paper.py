"""The regression table of a paper: a column for each model."""

import math
from collections.abc import Iterator, Mapping, Sequence

from suora.errors import SuoraError
from suora.inference import statistics
from suora.model.estimate import Estimate
from suora.render.elements import Element, Grid, Text
from suora.render.summary import method_notes
from suora.wording import figure, listing, quoted, suggestion

STARS = (0.05, 0.01, 0.001)


def paper_table(
    estimates: Sequence[Estimate],
    names: Sequence[str],
    labels: Mapping[str, str],
    hide: Sequence[str],
    stars: Sequence[float],
    digits: int,
) -> list[Element]:
    columns = [_entries(estimate, hide, stars) for estimate in estimates]
    _require_known(hide, estimates)
    responses = [estimate.design.response.node.label for estimate in estimates]
    rows = [["", *(labels.get(response, response) for response in responses)]]
    for term in dict.fromkeys(term for column in columns for term in column):
        found = [column.get(term, (math.nan, math.nan, "")) for column in columns]
        rows.append([labels.get(term, term), *(_number(value, digits) + marks for value, _, marks in found)])
        rows.append(["", *("" if math.isnan(se) else f"({_number(se, digits)})" for _, se, _ in found)])
    grid = Grid(["", *names], rows + _footer(estimates, labels, hide, digits), rules=(1, len(rows)))
    return [grid, Text(_legend(estimates, names, stars), "note")]


def _number(value: float, digits: int) -> str:
    """A small value keeps two digits rather than turning into zero."""
    if math.isnan(value):
        return ""
    return figure(value, 2) if 0 < abs(value) < 10.0 ** (1 - digits) else f"{value:,.{digits}f}"


def _footer(
    estimates: Sequence[Estimate], labels: Mapping[str, str], hide: Sequence[str], digits: int
) -> list[list[str]]:
    """Which models have each hidden term and absorbed factor, and then the figures of each."""
    rows = [
        [labels.get(name, name), *("yes" if name in _names(estimate) else "no" for estimate in estimates)]
        for name in hide
        if name != "Intercept"
    ]
    absorbed = [[own.name for own in estimate.absorbed_factors] for estimate in estimates]
    for name in dict.fromkeys(name for own in absorbed for name in own):
        rows.append([f"{labels.get(name, name)} effects", *("yes" if name in own else "no" for own in absorbed)])
    rows.append(["Observations", *(f"{estimate.n:,}" for estimate in estimates)])
    figures = [_figures(estimate, digits) for estimate in estimates]
    for label in ("Clusters", "R²", "Adjusted R²", "Within R²", "First-stage F"):
        if any(label in own for own in figures):
            rows.append([label, *(own.get(label, "") for own in figures)])
    return rows


def _figures(estimate: Estimate, digits: int) -> dict[str, str]:
    shares = {} if estimate.method else {"R²": statistics.r2, "Adjusted R²": statistics.adj_r2}
    if shares and estimate.absorption:
        shares["Within R²"] = statistics.r2_within
    found = {label: f"{statistic(estimate):.{digits}f}" for label, statistic in shares.items()}
    if counts := estimate.covariance.clusters:
        found["Clusters"] = " and ".join(f"{count:,}" for count in counts)
    if estimate.stages:
        found["First-stage F"] = figure(estimate.stages.weakest[1].statistic, 3)
    return found


def _names(estimate: Estimate) -> set[str]:
    return {*estimate.terms, *estimate.design.schema.term_names}


def _require_known(hide: Sequence[str], estimates: Sequence[Estimate]) -> None:
    known = sorted(set().union(*map(_names, estimates)))
    for name in hide:
        if name not in known:
            raise SuoraError(f"There is no term {quoted(name)} to hide. {suggestion(name, known, 'terms')}")


def _entries(estimate: Estimate, hide: Sequence[str], stars: Sequence[float]) -> dict[str, tuple[float, float, str]]:
    """The coefficient, the error and the stars of each column that is shown."""
    schema, p_values = estimate.design.schema, estimate.coefficients.t_test()[1]
    # The intercept is term -1.
    owners = [*schema.term_names, "Intercept"]
    each = zip(estimate.terms, schema.term, estimate.coef, estimate.se, p_values, strict=True)
    return {
        term: (b, se, "*" * sum(p < cut for cut in stars))
        for term, k, b, se, p in each
        if not {term, owners[k]} & set(hide)
    }


def _remarks(estimate: Estimate) -> Iterator[str]:
    yield from method_notes(estimate)
    if estimate.stages and estimate.stages.is_weak:
        yield "The instruments are weak, so the standard errors are too small."
    if estimate.stages and estimate.stages.weak:
        yield "The stars of the instrumented term are Anderson and Rubin's."
    if not estimate.is_centred:
        yield "R² is uncentred."


def _legend(estimates: Sequence[Estimate], names: Sequence[str], stars: Sequence[float]) -> str:
    remarks: dict[str, list[str]] = {}
    for estimate, name in zip(estimates, names, strict=True):
        for note in _remarks(estimate):
            remarks.setdefault(note, []).append(name)
    said = [note if len(owners) == len(estimates) else f"{listing(owners)}: {note}" for note, owners in remarks.items()]
    marks = ", ".join(f"{'*' * k} p < {cut:g}" for k, cut in enumerate(sorted(stars, reverse=True), 1))
    return " ".join(["Standard errors in parentheses.", *said, f"{marks}." * bool(marks)]).strip()
