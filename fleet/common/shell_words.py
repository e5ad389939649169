"""Quotes the commands that Fleet prints, so that they can be pasted into the user's shell."""

import re
import shlex
import sys
from collections.abc import Iterable
from contextlib import suppress

import psutil

_PLAIN_ON_WINDOWS = re.compile(r"[\w./:\\=+-]+")
# PowerShell takes a word such as -a.b or -a:b apart.
_TAKEN_APART = re.compile(r"-[^-].*[.:]")


def quoted(word: str) -> str:
    return shlex.quote(word) if sys.platform != "win32" else for_windows(word)


def joined(words: Iterable[str]) -> str:
    return " ".join(map(quoted, words))


def for_windows(word: str) -> str:
    """Double quotes serve both shells, except around the few characters that one expands."""
    if _PLAIN_ON_WINDOWS.fullmatch(word) and not _TAKEN_APART.match(word):
        return word
    if re.search(r'[$`%"]', word) and _is_in_powershell():
        return "'" + word.replace("'", "''") + "'"
    # cmd.exe expands %NAME% even between quotes, so each % stands outside them, escaped.
    return "^%".join(map(_in_double_quotes, word.split("%")))


def _in_double_quotes(text: str) -> str:
    """Backslashes count only before a quote."""
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", text).replace('"', '""') + '"'


def _is_in_powershell() -> bool:
    with suppress(psutil.Error):
        for parent in psutil.Process().parents():
            if (name := parent.name().lower()) in ("cmd.exe", "powershell.exe", "pwsh.exe"):
                return name != "cmd.exe"
    return False
