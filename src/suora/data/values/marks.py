"""The marks for a missing value, and quick tests of single cells."""

import re
from collections.abc import Iterable, Sequence

MISSING = (
    r"(?i:|na|n/a|n\.a\.?|nan|nat|<na>|null|missing|\\N|[-‐‑–—−]+|\.+|…|\?+|\*+|:(?: [a-z]{1,3})?"
    r"|#(?:n/[adb]|nv|i/t|н/д|[¡¿]?[\w/]+[!?]))|None|\.[a-z]"
)
CURRENCY = r"[$€£¥₹₽₩¢]|(?:R|US|C|A)\$|EUR|USD|GBP|CHF|SEK|NOK|DKK|kr\.?|zł|Kč"
UNIT = r"°[CF]?|\b(?:[kmµc]?(?:[gml]|L|V|W|Pa|Hz)|s|min|h|lbs?|ppm)(?:/[km]?[ghlLs])?\b"
FLAG_AFTER = (
    r"\s*[*†‡]+|\s+[bcdefnpruz][bcdefnprsuz]{0,2}|\s*\([^()]+\)|\s*\[[^\[\]]+\]|\s*=\s*[^\W\d].*|\s+[-–]\s+[^\W\d].*"
)
"""A star, the status letters of statistical offices, or a label such as "(fully)" or "= poor"."""
MONTHS = (
    r"jan(?:uary?|vier|v|uari)?|ene(?:ro)?|tammi\w*",
    r"feb(?:ruary?|ruari|rero)?|f[ée]vr?(?:ier)?|helmi\w*",
    r"mar(?:ch|s|zo|ts)?|m[äa]rz|mär|mrz|maart|maalis\w*",
    r"apr(?:il)?|avr(?:il)?|abr(?:il)?|huhti\w*",
    r"mayo?|ma[ij]|mei|touko\w*",
    r"jun(?:e|io?)?|juin|kesä\w*",
    r"jul(?:y|io?)?|juil(?:let)?|heinä\w*",
    r"aug(?:ust(?:i|us)?)?|ao[uû]t|ago(?:sto)?|elo(?:kuu\w*)?",
    r"sep(?:t|tember|tembre|tiembre)?|syys\w*",
    r"o[ck]t(?:ober|obre|ubre)?|loka\w*",
    r"nov(?:ember|embre|iembre)?|marras\w*",
    r"d[eé][csz](?:ember|embre)?|dic(?:iembre)?|joulu\w*",
)
"""In English, German, French, Spanish, Dutch and the Nordic languages."""
MONTH = "|".join(MONTHS)

_MISSING = re.compile(MISSING)
_VALUE = re.compile(
    rf"""[-+−–<>≤≥(='"\s]*(?:{CURRENCY})?[-+−\s]*[.,]?\d[-+−\d.,:/'’\sTZ年月日]*
         (?:[eE][-+−]?\d+|[MQK]\d\d?|(?i:[ap]\.?m\.?)|UTC|[A-Z]{{2,3}}T)?\s*(?:[%‰]|{CURRENCY}|{UNIT})?[)"]?
      | [-+−]?\d[\d.,]*(?-x:{FLAG_AFTER})
      | (?i:[-+]?inf(?:inity)?|(?:[a-z]+,?\s)?(?:\d\d?\w{{0,2}}[-.\s]*)?(?:{MONTH})[-.,\s]*\d[-\d\s,:apmsthndr]*)""",
    re.VERBOSE,
)
_PLAIN_LINES = re.compile(r"(?:-?\d{1,20}(?:[.,]\d{1,20})?(?:\n|$))++")
_DECIMAL = {
    mark: re.compile(
        rf"\D{{0,3}}(?:[\d{other}\s]*\d{own}(?:\d\d?|\d{{4,}})|(?:0|\d{{4,}}){own}\d+)(?:[eE][-+]?\d+)?\D{{0,4}}"
    )
    for mark, own, other in ((".", r"\.", ","), (",", ",", "."))
}


def is_missing(cell: str) -> bool:
    return _MISSING.fullmatch(cell) is not None


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or a date, however it is to be read."""
    return len(cell) < 64 and _VALUE.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return not is_value(cell) and not is_missing(cell)


def count_sorts(cells: tuple[str, ...]) -> tuple[int, int]:
    """How many are values, and how many words."""
    if _PLAIN_LINES.fullmatch("\n".join(cells)):
        return len(cells), 0
    return sum(map(is_value, cells)), sum(map(is_word, cells))


def rough_numbers(cells: Sequence[str], mark: str) -> list[float]:
    """Those that are numbers once their signs of currency and marks between thousands are gone."""
    text = re.sub(rf"[$€£% \xa0'’{'.' if mark == ',' else ','}]", "", "\n".join(cells)).replace(",", ".")
    return list(map(float, re.findall(r"(?m)^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?$", text)))


def decimal_shown(cells: Iterable[str]) -> str | None:
    """The decimal mark that these cells show beyond doubt, if they show just one."""
    short = [cell for cell in cells if len(cell) < 64]
    shown = [
        mark for mark, pattern in _DECIMAL.items() if any(pattern.fullmatch(cell) for cell in short if mark in cell)
    ]
    return shown[0] if len(shown) == 1 else None
