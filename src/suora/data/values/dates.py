"""Dates and times as people write them. Each spelling is rewritten as ISO 8601, which Polars reads."""

import re

import polars as pl

from suora.data.values.marks import MONTH, MONTHS

_YEAR, _END = r"(\d{4}|\d\d)", r"(\s|$)"

_SPELLINGS = (
    (r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+", ""),
    (r"(\d)t(\d)|(\d),?\s+(?:klo|kl\.?|at)\s+(\d)", "$1$3 $2$4"),
    (r"([ap])\.m\.", "${1}m"),
    (r" de (\w+) del? ", " $1 "),
    (r"([a-z]\d{4}):(\d)", "$1 $2"),
    (r"^(\d{4})[-/.年]\s?(\d\d?)[-/.月]\s?(\d\d?)[.日]?", "@$1-$2-$3"),
    (rf"^((?:19|20)\d\d)([01]\d)([0-3]\d){_END}", "@$1-$2-$3 "),
    (r"^(\d{4})(?:[-/](\d\d)|m(\d\d?))$", "@$1-$2$3-1"),
    (r"^(\d\d?)[-/.]((?:19|20)\d\d)$", "@$2-$1-1"),
    (r"^(\d{4})[-\s]?[qk]([1-4])$|^q([1-4])[-\s/](\d{4})$", "@$1$4-q$2$3-1"),
    (rf"^(\d\d?)(?:st|nd|rd|th|\.)?[-/\s]?({MONTH})\.?,?[-/\s]?{_YEAR},?{_END}", "@$3-$2-$1 "),
    (rf"^({MONTH})\.?[-/\s](\d\d?)(?:st|nd|rd|th)?,?[-/\s]{_YEAR},?{_END}", "@$3-$1-$2 "),
    (rf"^({MONTH})\.?,?[-/\s](\d{{4}})$|^(\d{{4}})[-/\s]({MONTH})$", "@$2$3-$1$4-1"),
    (rf"^(\d{{4}})[-/\s]({MONTH})[-/\s](\d\d?){_END}", "@$1-$2-$3 "),
    (r"^(\d\d?:\d\d[.,]\d+)$", "0:$1"),
    (r"^(\d+:\d\d(?::|\s*[ap]m))", "@1970-1-1 $1"),
)
_EITHER = rf"^(\d\d?)[-/.]\s?(\d\d?)[-/.]\s?{_YEAR}[,.]?{_END}"
_MONTH_AND_NUMBER = rf"^({MONTH})\.?[-/\s'](\d\d?)$|^(\d\d?)\.?[-/\s]({MONTH})$"
_TWO_PARTS = r"^(\d\d?):([0-5]\d)$"
STYLES = {
    "day-first": (_EITHER, "@$3-$2-$1 "),
    "month-first": (_EITHER, "@$3-$1-$2 "),
    "year-first": (rf"^(\d\d)[-/](\d\d)[-/](\d\d){_END}", "@$1-$2-$3 "),
    "month-year": (_MONTH_AND_NUMBER, "@$2$3-$1$4-1"),
    "month-day": (_MONTH_AND_NUMBER, "@2000-$1$4-$2$3"),
    "h:mm": (_TWO_PARTS, "@1970-1-1 $1:$2"),
    "m:ss": (_TWO_PARTS, "@1970-1-1 0:$1:$2"),
}
"""The ways to read the spellings that have more than one. Each also reads all that have only one."""
SPLIT_SECONDS = r"^\s*\d\d?:\d\d[.,]\d+\s*$"
_CENTURIES = ((r"^@([5-9]\d)-", "@19$1-"), (r"^@(\d\d)-", "@20$1-"))
_PARTS = (
    r"^@(?<year>\d{4})-(?<month>\w+)-(?<day>\d\d?)"
    r"(?:\s+(?<hour>\d{1,4})[:.](?<minute>\d\d?)(?:[:.](?<second>[0-5]\d(?:[.,]\d+)?))?\s*(?<half>[ap]m)?"
    r"\s*(?:z|utc|gmt|(?<named>[a-z]{2,3}t))?(?:(?<sign>[-+])(?<zone>\d\d):?(?<zone_minute>\d\d)?)?)?\s*$"
)
_NUMBERS = [*enumerate(MONTHS, 1), *((3 * k + 1, f"q{k + 1}") for k in range(4))]
_ZONES = {"wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}
_ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
ZONED = r"(?i)\d:\d\d(?::[\d.,]+)?\s*(?:z|utc|[a-z]{2,3}t|[-+]\d\d:?\d*)$"
_LIKELY = re.compile(
    rf"(?i)\d[-/.:]\s?\d+[-/.:]\s?\d|^\d{{4}}[-/\s年]?[mqk]?\d|\d[-/.\s](?:19|20)\d\d$|\d:\d\d|(?:{MONTH})\W*\d|\d\W*(?:{MONTH})"
)
_ISO = ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f")


def is_likely(cell: str) -> bool:
    return len(cell) < 64 and _LIKELY.search(cell) is not None


def parse(text: pl.Series, style: str) -> pl.Series:
    """Null where a cell is no date. `style` is one of the styles."""
    if _are_seasons(text.drop_nulls().head(12).to_list()):
        text = text.str.replace(r"^(\d{4})[-/]\d\d$", "$1-01-01")
    if text.str.contains(r"^[0-9]{4}-").all():
        for spelling in _ISO:
            if not text.drop_nulls().head(1).str.to_datetime(spelling, strict=False).has_nulls():
                dates = text.str.to_datetime(spelling, time_unit="us", strict=False)
                if dates.null_count() == text.null_count():
                    return dates
    distinct = text.drop_nulls().unique()
    return text.replace_strict(distinct, _parse_each(distinct, style), default=None, return_dtype=pl.Datetime("us"))


def _are_seasons(cells: list[str]) -> bool:
    """2005/06 and 2006/07 are seasons, not months."""
    if len(set(cells)) < 2 or not all(re.fullmatch(r"\d{4}[-/]\d\d", cell) for cell in cells):
        return False
    return all((int(cell[2:4]) + 1) % 100 == int(cell[5:]) for cell in cells)


def _parse_each(text: pl.Series, style: str) -> pl.Series:
    cell = pl.first().str.strip_chars().str.to_lowercase()
    for pattern, replacement in (*_SPELLINGS, STYLES[style], *_CENTURIES):
        cell = cell.str.replace(pattern, replacement)
    parts = text.to_frame().select(cell.str.extract_groups(_PARTS).struct.unnest())

    def part(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)

    month = pl.col("month")
    for number, names in _NUMBERS if parts["month"].str.contains(r"\D").any() else ():
        month = month.str.replace(rf"^(?:{names})$", str(number))
    day = pl.concat_str("year", month, "day", separator="-")
    named = pl.col("named").fill_null("wet").replace_strict(_ZONES, default=None)
    hour = (
        pl.when(pl.col("half").is_null())
        .then(part("hour"))
        .otherwise(part("hour") % 12 + 12 * (pl.col("half") == "pm"))
    )
    zone = (60 * part("zone") + part("zone_minute")) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    seconds = 3600 * (hour - named) + 60 * (part("minute") - zone) + part("second")
    midnight = day.str.to_datetime("%Y-%m-%d", time_unit="us", strict=False)
    return parts.select(midnight + pl.duration(microseconds=(1e6 * seconds).round().cast(pl.Int64))).to_series()


def bears_on(style: str, text: pl.Series) -> bool:
    """Whether any cell has the spelling that a style decides."""
    return bool(text.str.strip_chars().str.contains(f"(?i){STYLES[style][0]}").any())
