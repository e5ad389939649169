"""Reads a text file that a user saved, in whatever encoding."""

import codecs
from pathlib import Path

from fleet.common.errors import InputError

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]


def read_text(path: Path, what: str, most_bytes: int) -> str:
    if not path.exists() or path.is_dir():
        raise InputError(f"There is no {what} at {path.absolute()}.", "Check the path.")
    with path.open("rb") as file:
        content = file.read(most_bytes + 1)
    if len(content) > most_bytes:
        raise too_big(path, f"{most_bytes >> 10:,} KiB")
    encoding = next((name for mark, name in _MARKS if content.startswith(mark)), None)
    if encoding is None and b"\0" in content[:2]:
        encoding = "utf-16-be" if content[0] == 0 else "utf-16-le"
    for guess in [encoding] if encoding else ["utf-8-sig", "cp1252"]:
        try:
            text = content.decode(guess)
        except UnicodeError:
            continue
        # Text copied from a web page is indented with no-break spaces, which YAML takes as letters.
        return text.replace("\N{NO-BREAK SPACE}", " ").removesuffix("\x1a")
    raise InputError(f"{path} is not text.", f"Check that it is the {what}, and save it as UTF-8.")


def too_big(path: Path, limit: str) -> InputError:
    return InputError(f"{path} passes the limit of {limit}.", "Check that it is the right file.")
