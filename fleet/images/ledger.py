"""Remembers which images this account built and when each was last used.

`fleet prune` removes no image that is not listed here.
"""

from pathlib import Path
from urllib.parse import quote, unquote

from fleet.common.locations import state_dir


def _entry(tag: str) -> Path:
    return state_dir() / "images" / quote(tag, safe="")


def note_built(tag: str) -> None:
    _entry(tag).parent.mkdir(parents=True, exist_ok=True)
    _entry(tag).touch()


def note_used(tag: str) -> None:
    if _entry(tag).exists():
        _entry(tag).touch()


def forget(tag: str) -> None:
    _entry(tag).unlink(missing_ok=True)


def last_used() -> dict[str, float]:
    return {unquote(path.name): path.stat().st_mtime for path in state_dir().glob("images/*")}
