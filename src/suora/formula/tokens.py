"""A formula cut into tokens, with errors that point into it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from suora.errors import FormulaError
from suora.formula.syntax import KEYWORDS, quote
from suora.limits import FORMULA_LENGTH, NESTING
from suora.wording import listing, quoted, suggestion

_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?(?![\w.]))
      | (?P<word>[\w.]+)
      | `(?P<name>(?:[^`]|``)*)`
      | (?P<text>"(?:[^"]|"")*"|'[^']*')
      | (?P<symbol>\*\*|[=!<>]=|&&|\|\||\S)""",
    re.VERBOSE,
)
_SPELLINGS = {"**": "^", "&": "and", "&&": "and", "|": "or", "||": "or", "!": "not", "\N{MINUS SIGN}": "-"}


class Token(NamedTuple):
    kind: str
    text: str
    start: int


class Tokens:
    def __init__(self, text: str, columns: Sequence[str]) -> None:
        if len(text) > FORMULA_LENGTH:
            raise FormulaError(f'A formula may have {FORMULA_LENGTH:,} characters. Write "y ~ ." for all columns.')
        self.text, self.columns, self._known = text, columns, set(columns)
        self._tokens = [*_scan(text), Token("end", "", len(text))]
        self.position = self._depth = 0

    @property
    def next(self) -> Token:
        return self._tokens[self.position]

    def ahead(self, *symbols: str, by: int = 0) -> bool:
        token = self._tokens[min(self.position + by, len(self._tokens) - 1)]
        return token.kind == "symbol" and token.text in symbols

    def pop(self) -> Token:
        token = self.next
        self.position += token.kind != "end"
        return token

    def accept(self, *symbols: str) -> str | None:
        return self.pop().text if self.ahead(*symbols) else None

    def expect(self, symbol: str) -> None:
        if not self.accept(symbol):
            raise self.unexpected(f'"{symbol}"')

    def finish(self) -> None:
        if self.next.kind != "end":
            raise self.unexpected("an operator")

    def columns_after(self, symbol: str) -> Iterator[str]:
        """Those that are named after its first use outside any brackets."""
        depth, is_past = 0, False
        for token in self._tokens:
            if token.kind == "symbol":
                depth += (token.text == "(") - (token.text == ")")
                is_past |= token.text == symbol and not depth
            elif is_past and (column := match_column(token.text, self.columns)):
                yield column

    def skip_to(self, place: int) -> None:
        while self.next.start < place and self.next.kind != "end":
            self.pop()

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > NESTING:
            raise self.error(f"This is nested more than {NESTING} deep. Compute it as a column instead.")
        yield
        self._depth -= 1

    def column(self, token: Token) -> str:
        """The column that a name stands for."""
        if token.text in self._known:
            return token.text
        if (found := match_column(token.text, self.columns)) is not None:
            return found
        advice = self._unquoted() or suggestion(token.text, self.columns, "columns")
        raise self.error(f"There is no column {quoted(token.text)}. {advice}", token)

    def _unquoted(self) -> str:
        odd = (c for c in self.columns if c.strip() and quote(c) != c and c in self.text and quote(c) not in self.text)
        names = listing([quote(column) for column in odd])
        return names and f"Put such names in backticks: {names}."

    def unexpected(self, wanted: str) -> FormulaError:
        found = "the end" if self.next.kind == "end" else quoted(self.next.text)
        return self.error(f"Expected {wanted}, but found {found}. {self._unquoted()}".strip())

    def error(self, message: str, token: Token | None = None) -> FormulaError:
        at = (token or self.next).start
        start = max(at - 50, 0)
        excerpt = re.sub(r"\s", " ", self.text[start : start + 76])
        return FormulaError(f"{message}\n  {excerpt}\n  {' ' * (at - start)}^")


def _scan(text: str) -> Iterator[Token]:
    # Accents and vowel signs belong to a name, though \w leaves them out.
    plain = text if text.isascii() else "".join("a" if unicodedata.category(c)[0] == "M" else c for c in text)
    for match in _TOKEN.finditer(plain):
        kind = str(match.lastgroup)
        word = text[match.start(kind) : match.end(kind)]
        if kind == "name":
            word = word.replace("``", "`")
        elif kind == "text":
            word = word[1:-1].replace(word[0] * 2, word[0])
        elif kind == "symbol" or word in (".", *KEYWORDS):
            kind, word = "symbol", _SPELLINGS.get(word, word)
        yield Token(kind, word, match.start())


def match_column(name: str, columns: Sequence[str]) -> str | None:
    """The one column that differs from a name only in letter case, outer spaces or Unicode normal form."""

    def folded(text: str) -> str:
        return unicodedata.normalize("NFKC", text).strip().casefold()

    if name in columns:
        return name
    matches = {column for column in columns if folded(column) == folded(name)}
    return matches.pop() if len(matches) == 1 else None
