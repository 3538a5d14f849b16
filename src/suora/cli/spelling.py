"""Options as the flags that stand for them."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence

from suora.messages import Message, Option


def flag_words(option: Option) -> list[str]:
    name = "new-" * option.of_new_rows + option.name.replace("_", "-")
    if option.value is None or isinstance(option.value, bool):
        return [f"--no-{name}" if option.value is False else f"--{name}"]
    return [f"--{name}", str(option.value)]


def joined_for_shell(words: Sequence[str]) -> str:
    if os.name != "nt":
        return shlex.join(words)
    from subprocess import list2cmdline

    return list2cmdline(words)


def with_flags(text: str) -> str:
    return text.spelt(lambda option: joined_for_shell(flag_words(option))) if isinstance(text, Message) else text
