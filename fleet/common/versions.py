"""Compares versions."""

import re


def version_key(text: str) -> tuple[int, ...]:
    """For comparing versions. What follows the numbers, such as `-preview` or `f1`, is left out."""
    found = re.match(r"[0-9]+(\.[0-9]+)*", text)
    return tuple(map(int, found[0].split("."))) if found else ()
