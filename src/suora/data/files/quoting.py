"""Rewrites the quotes and the spacing of text so that Polars can split it, as RFC 4180 has them."""

import re
from functools import cache

import numpy as np

from suora.core.types import Index

SPACES, GAPS = " ", "  "
"""Between aligned columns: any spaces, or at least two so that one may stand inside a name."""
_INSIDE = rb'(?:[^"]++|"")*+'


class OpenQuoteError(Exception):
    def __init__(self, lines_before: int, may_close: bool) -> None:
        """`may_close`, if it runs to the end of the text that was seen."""
        self.lines_before, self.may_close = lines_before, may_close


def offsets(data: bytes, character: str) -> Index:
    return np.flatnonzero(np.frombuffer(data, np.uint8) == ord(character))


def count(data: bytes, character: str) -> int:
    """Ten times as fast as bytes.count, and it lets other threads run."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def single(separator: str) -> str:
    """What a separator has become after `tidied`."""
    return "\t" if separator == GAPS else separator


def tidied(data: bytes, separator: str) -> bytes:
    if separator in (SPACES, GAPS):
        data = _squeezed(data, separator)
    if b'"' not in data or _is_regular(data, single(separator)):
        return data
    return _odd_fields(single(separator)).sub(_requoted, data)


def without_bare_na(data: bytes, separator: str) -> bytes:
    """R quotes all text, and writes NA without quotes for a missing value."""
    text = np.frombuffer(b"\n" + data + b"\n\n", np.uint8)
    is_edge = np.isin(np.arange(256), [ord(separator), *b"\r\n"])
    at = np.flatnonzero(text == ord("N"))
    at = at[(text[at + 1] == ord("A"))]
    at = at[is_edge[text[at - 1]] & is_edge[text[at + 2]]] - 1
    at = at[np.searchsorted(offsets(data, '"'), at) % 2 == 0]
    return np.delete(text[1:-2], np.concatenate([at, at + 1])).tobytes() if len(at) else data


def _is_regular(data: bytes, separator: str) -> bool:
    """Whether each quote opens a field, closes one, or is doubled."""
    text, quotes = np.frombuffer(b"\n" + data + b"\n", np.uint8), offsets(data, '"') + 1
    is_edge = np.isin(np.arange(256), [ord(separator), *b'"\r\n'])
    return bool(len(quotes) % 2 == 0 and is_edge[text[quotes[::2] - 1]].all() and is_edge[text[quotes[1::2] + 1]].all())


@cache
def _odd_fields(separator: str) -> re.Pattern[bytes]:
    sep, pad = re.escape(separator.encode()), b"" if separator == SPACES else b" *"
    comment = rb'^(?P<comment>(?:#|//)[^"\n]*+"(?:[^"\n]*+"[^"\n]*+")*+[^"\n]*+$)'
    quoted_field = rb'%b(?P<quoted>"%b")%b(?=%b|\r?$)' % (pad, _INSIDE, pad, sep)
    unfinished = rb'%b(?P<unfinished>"%b\Z)' % (pad, _INSIDE)
    with_quote = rb'(?P<bare>[^"\r\n%b]*+"[^\r\n%b]*+)' % (sep, sep)
    return re.compile(rb"%b|(?:^|(?<=%b))(?:%b|%b|%b)" % (comment, sep, quoted_field, unfinished, with_quote), re.M)


def _requoted(match: re.Match[bytes]) -> bytes:
    kind = str(match.lastgroup)
    field: bytes = match[kind]
    if kind in ("quoted", "comment"):
        return field if kind == "quoted" else field.replace(b'"', b"'")
    if kind == "unfinished" or (field.lstrip().startswith(b'"') and field.count(b'"') == 1):
        raise OpenQuoteError(match.string.count(b"\n", 0, match.start()), may_close=kind == "unfinished")
    return b'"' + field.replace(b'"', b'""') + b'"'


def _squeezed(data: bytes, separator: str) -> bytes:
    """Aligned columns, with one character between them."""
    if separator == GAPS:
        return re.sub(rb"[ \t]{2,}", b"\t", re.sub(rb"(?m)^[ \t]+|[ \t]++(?=\r?$)", b"", data))
    text = np.frombuffer(data.replace(b"\t", b" "), np.uint8)
    is_space = text == ord(" ")
    is_padding = is_space & np.concatenate([[True], is_space[:-1] | (text[:-1] == ord("\n"))])
    squeezed: bytes = text[~is_padding].tobytes()
    return squeezed.replace(b" \n", b"\n").replace(b" \r", b"\r").removesuffix(b" ")
