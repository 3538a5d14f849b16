"""The labels that people give to a summary. A label only makes a row a candidate: its numbers must bear it out."""

import re
from functools import lru_cache

import polars as pl

_TOTAL = (
    r"\b(?:(?:sub|sous-)?tota+l[est]?|sum|summ[ae]|\w*gesamt\w*|ergebnis|yhteensä|i alt|razem|celkem|ensemble)\b"
    r"|^\s*(?:over)?all\b|合計|合计|итого"
)
_ALONE = r"^\s*(?:{})[.:]?\s*$"
_WORDS = {
    "total": _TOTAL,
    "mean": _ALONE.format("mean|average|avg|keskiarvo|mittelwert|moyenne|平均"),
    "sd": _ALONE.format(r"s\.?d|st(?:an)?d\w*\.? ?(?:dev\w*)?"),
    "other": _ALONE.format(r"median|min(?:imum)?|max(?:imum)?|range|n|count|s\.?e\.?m?|(?:cv|rsd).?%?|var(?:iance)?"),
}
ANY_WORD = "(?i)" + "|".join(_WORDS.values())


@lru_cache(maxsize=1024)
def word_in(label: str) -> str | None:
    """The kind of summary that a label names."""
    return next((kind for kind, pattern in _WORDS.items() if re.search(pattern, label, re.IGNORECASE)), None)


def labelled(column: pl.Series) -> dict[int, str]:
    """The rows whose label names a summary, unless that is most of them."""
    rows = column.str.contains(ANY_WORD).arg_true()
    return dict(zip(rows.to_list(), column.gather(rows).to_list(), strict=True)) if 2 * len(rows) <= len(column) else {}
