"""Options as the flags that stand for them."""

import os
import re
import shlex
from collections.abc import Sequence
from itertools import groupby

from suora.messages import Message, Option


def flag_words(option: Option) -> list[str]:
    name = "new-" * option.of_new_rows + option.name.replace("_", "-")
    if option.value is None or isinstance(option.value, bool):
        return [f"--no-{name}" if option.value is False else f"--{name}"]
    if isinstance(option.value, list | range):
        return [f"--{name}", _ranges(option.value)]
    return [f"--{name}={option.value}"] if str(option.value).startswith("-") else [f"--{name}", str(option.value)]


def _ranges(lines: Sequence[int]) -> str:
    runs = [[line for _, line in run] for _, run in groupby(enumerate(lines), lambda pair: pair[1] - pair[0])]
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def joined_for_shell(words: Sequence[str]) -> str:
    return " ".join(map(quoted_for_windows, words)) if os.name == "nt" else shlex.join(words)


def quoted_for_windows(word: str) -> str:
    """Outside double quotes, cmd and PowerShell take ^ > & ( ) , and more for their own."""
    if re.fullmatch(r"[-\w.:/\\=]+", word):
        return word
    return '"' + re.sub(r'(\\*)("|$)', lambda end: 2 * end[1] + 2 * end[2], word) + '"'


def with_flags(text: str) -> str:
    return text.spelt(lambda option: joined_for_shell(flag_words(option))) if isinstance(text, Message) else text
