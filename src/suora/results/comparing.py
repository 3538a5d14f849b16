"""Several fits side by side."""

from collections.abc import Mapping, Sequence

import numpy as np

from suora.data.tables import Table, to_table
from suora.errors import ModelError, SuoraError
from suora.messages import Option
from suora.results.fit import Fit
lazy from suora.inference import comparison
lazy from suora.render.document import Document
lazy from suora.render.paper import STARS, paper_table


def compare(*fits: Fit, names: Sequence[str] | None = None, common_rows: bool = False) -> Table:
    """Models of the same rows side by side, each tested against the one before it where they are nested.

    With `common_rows`, all are first fitted again to the rows that every one of them uses.

    Examples:
        >>> suora.compare(health, health.refit("bmi ~ steps + steps^2")).columns[:3]
        ['model', 'n', 'df_resid']
    """
    _require_fits(fits, names)
    labels = _told_apart(fits) if names is None else list(map(str, names))
    for one in fits:
        one._model.passes("compare()")
    if common_rows:
        used = [comparison.used_positions(one._model) for one in fits]
        common = np.flatnonzero(np.bincount(np.concatenate(used)) == len(fits))
        fits = tuple(
            one.refit(exclude=np.setdiff1d(own, common, assume_unique=True)) if len(own) > len(common) else one
            for one, own in zip(fits, used, strict=True)
        )
    comparison.require_same_rows([one._model for one in fits])
    return to_table(comparison.compare([one._model for one in fits], labels), fits[0]._pandas)


def table(
    *fits: Fit,
    names: Sequence[str] | None = None,
    labels: Mapping[str, str] | None = None,
    hide: str | Sequence[str] = (),
    stars: bool | Sequence[float] = True,
    digits: int = 3,
) -> Document:
    """The regression table of a paper. `labels` renames terms; `stars` may list its own thresholds.

    Examples:
        >>> "Observations" in suora.table(health, labels={"steps": "Steps (1000s)"}).to_latex()
        True
    """
    _require_fits(fits, names)
    headings = [f"({k})" for k in range(1, len(fits) + 1)] if names is None else list(map(str, names))
    cuts = STARS if stars is True else stars or ()
    hidden = [hide] if isinstance(hide, str) else hide
    return Document(paper_table([one._estimate for one in fits], headings, labels or {}, hidden, cuts, digits))


def _require_fits(fits: Sequence[Fit], names: Sequence[str] | None) -> None:
    if not fits or not all(isinstance(one, Fit) for one in fits):
        raise ModelError("Pass the fits one by one, each the result of suora.fit without ", Option("by"), ".")
    if names is not None and len(names) != len(fits):
        raise SuoraError(f"There are {len(names)} names for {len(fits)} fits.")


def _told_apart(fits: Sequence[Fit]) -> list[str]:
    """The formulas, with the options that not all share, and numbered if even those are alike."""
    options = [one._request.arguments() if one._request else [] for one in fits]
    shared = set(options[0]).intersection(*options)
    labels = [
        ", ".join([one.formula, *(o for o in own if o not in shared)]) for one, own in zip(fits, options, strict=True)
    ]
    return [label if labels.count(label) == 1 else f"{label} ({k})" for k, label in enumerate(labels, 1)]
