"""The regression table of a paper: a column for each model."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from suora.errors import SuoraError, listing, quoted, suggestion
from suora.inference import statistics
from suora.inference.coefficients import t_tests
from suora.model.model import Model
from suora.render.document import Grid, Part, Text
from suora.render.summary import method_notes
from suora.wording import figure

STARS = (0.05, 0.01, 0.001)


def paper_table(
    models: Sequence[Model],
    names: Sequence[str],
    labels: Mapping[str, str],
    hide: Sequence[str],
    stars: Sequence[float],
    digits: int,
) -> list[Part]:
    def number(value: float) -> str:
        """A small value keeps two digits rather than turning into zero."""
        return (
            ""
            if math.isnan(value)
            else figure(value, 2)
            if 0 < abs(value) < 10.0 ** (1 - digits)
            else f"{value:,.{digits}f}"
        )

    columns = [_entries(model, hide, stars) for model in models]
    _require_known(hide, models)
    rows = [["", *(labels.get(label := model.response.node.label, label) for model in models)]]
    for term in dict.fromkeys(term for column in columns for term in column):
        found = [column.get(term, (math.nan, math.nan, "")) for column in columns]
        rows.append([labels.get(term, term), *(number(estimate) + marks for estimate, _, marks in found)])
        rows.append(["", *(f"({number(se)})" if number(se) else "" for _, se, _ in found)])
    footer = len(rows)
    for name in hide:
        if name != "Intercept":
            rows.append([labels.get(name, name), *("yes" if name in _names(model) else "no" for model in models)])
    rows.append(["Observations", *(f"{model.solution.n:,}" for model in models)])
    for label, statistic in (("R²", statistics.r2), ("Adjusted R²", statistics.adj_r2)):
        rows.append([label, *("" if model.method else f"{statistic(model):.{digits}f}" for model in models)])
    return [Grid(["", *names], rows, rules=(1, footer)), Text(_legend(models, names, stars), "note")]


def _names(model: Model) -> set[str]:
    return {*model.terms, *model.design.layout.term_names}


def _require_known(hide: Sequence[str], models: Sequence[Model]) -> None:
    known = sorted(set().union(*map(_names, models)))
    for name in hide:
        if name not in known:
            raise SuoraError(f"There is no term {quoted(name)} to hide. {suggestion(name, known, 'terms')}")


def _entries(model: Model, hide: Sequence[str], stars: Sequence[float]) -> dict[str, tuple[float, float, str]]:
    owners = [*model.design.layout.term_names, "Intercept"]
    each = zip(model.terms, model.design.layout.term, model.coef, model.se, t_tests(model)[1], strict=True)
    return {
        term: (b, se, "*" * sum(p < cut for cut in stars))
        for term, k, b, se, p in each
        if not {term, owners[k]} & set(hide)
    }


def _legend(models: Sequence[Model], names: Sequence[str], stars: Sequence[float]) -> str:
    remarks: dict[str, list[str]] = {}
    for model, name in zip(models, names, strict=True):
        for note in method_notes(model) + ([] if model.intercept else ["R² is uncentred."]):
            remarks.setdefault(note, []).append(name)
    said = [note if len(owners) == len(models) else f"{listing(owners)}: {note}" for note, owners in remarks.items()]
    marks = ", ".join(f"{'*' * k} p < {cut:g}" for k, cut in enumerate(sorted(stars, reverse=True), 1))
    return " ".join(["Standard errors in parentheses.", *said, f"{marks}." * bool(marks)]).strip()
