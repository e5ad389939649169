"""Turns bytes into text, in whatever encoding a user saved them."""

import json
import re
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from fleet.common.errors import InputError


def decode(content: bytes, *encodings: str) -> CharsetMatch | None:
    """Reads it in one of these encodings. A byte-order mark wins, then valid Unicode."""
    # Scoring how natural the text looks misreads short files, so it is given nothing to sample.
    return from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=list(encodings), preemptive_behaviour=False
    ).best()


def read_text(path: Path, what: str, most_bytes: int) -> str:
    if not path.exists() or path.is_dir():
        raise InputError(f"There is no {what} at {path.absolute()}.", "Check the path.")
    with path.open("rb") as file:
        content = file.read(most_bytes + 1)
    if len(content) > most_bytes:
        raise too_big(path, f"{most_bytes >> 10:,} KiB")
    # json names the Unicode form: charset-normalizer cannot tell UTF-16 with no mark reliably.
    text = decode(content, json.detect_encoding(content).removesuffix("-sig"), "cp1252")
    if text is None or (text.encoding == "cp1252" and b"\0" in content):  # Damaged UTF-16.
        fix = f"Check that it is the {what}, and save it as UTF-8."
        raise InputError(f"{path} is not text.", fix)
    lines = re.sub(r"\r(?!\n)", "\n", str(text))  # Classic Mac line ends.
    # Text copied from a web page is indented with no-break spaces, which YAML takes as letters.
    return lines.replace("\N{NO-BREAK SPACE}", " ").removesuffix("\x1a")


def too_big(path: Path, limit: str) -> InputError:
    return InputError(f"{path} passes the limit of {limit}.", "Check that it is the right file.")
