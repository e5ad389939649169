"""Blots the values of --trainer-env and --player-env out of what goes into the results."""

from __future__ import annotations

import mmap
from collections.abc import Iterable
from pathlib import Path

# A shorter value, such as 1 or true, would match much that has nothing to do with it.
SHORTEST = 8


class Redactor:
    """Lengths stay as they are, so a crash dump can still be read."""

    def __init__(self, values: Iterable[str]) -> None:
        secrets = sorted((it for it in values if len(it) >= SHORTEST), key=len, reverse=True)
        # Mono keeps its strings in UTF-16.
        forms = (("utf-8", "surrogateescape"), ("utf-16-le", "surrogatepass"))
        self._secrets = [it.encode(*form) for it in secrets for form in forms]

    def clean(self, content: bytes) -> bytes:
        for secret in self._secrets:
            content = content.replace(secret, b"*" * len(secret))
        return content

    def clean_file(self, path: Path) -> None:
        if not self._secrets:
            return
        with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
            for secret in self._secrets:
                at = content.find(secret, 0)
                while at >= 0:
                    content[at : at + len(secret)] = b"*" * len(secret)
                    at = content.find(secret, at + len(secret))
