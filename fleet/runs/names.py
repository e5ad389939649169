"""Run ids, which become paths."""

import re
import sys

from fleet.common.errors import InputError, outside_locale

LONGEST = 200


def checked_run_id(text: str) -> str:
    """As in mlagents-learn, slashes group runs in folders."""
    parts = text.split("/")
    if not text.isascii() and sys.getfilesystemencoding() == "ascii":
        raise outside_locale(text[:LONGEST])
    if (
        any(part.strip() in ("", ".", "..") for part in parts)
        or re.search(r"[\x00-\x1f\x7f\\\ud800-\udfff]|^[A-Za-z]:", text)
        or len(text.encode()) > LONGEST
    ):
        raise InputError(
            f"{text[:LONGEST]!r} cannot be a run id: it must name a folder among the results.",
            f"Give a plain name such as ball-01, with no .. or \\ and at most {LONGEST} bytes.",
        )
    return text


def slug(run_id: str) -> str:
    """The id as far as container names allow it."""
    return re.sub(r"[^a-z0-9]+", "-", run_id.lower())[:30].strip("-") or "run"


def in_natural_order(name: object) -> list[str]:
    """A key for sorting, under which seed-2 comes before seed-10."""
    return [re.sub(r"\d+", lambda it: it[0].zfill(20), part) for part in str(name).split("/")]
