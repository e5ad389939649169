"""The NAME[=VALUE] of --trainer-env and --player-env. No message may show a value."""

import os
import re
from collections.abc import Iterable

from fleet.common.errors import InputError

_LONGEST = 32_000
_FLEETS_OWN = re.compile(r"FLEET_.*|HOME|PATH|PYTHONPATH|PYTHONHOME|TMPDIR|DISPLAY|XAUTHORITY")


def variable(text: str) -> str:
    name = text.partition("=")[0]
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or "\0" in text or len(text) > _LONGEST:
        raise ValueError(f"NAME or NAME=VALUE, of at most {_LONGEST:,} characters")
    if _FLEETS_OWN.fullmatch(name):
        raise ValueError(f"another name than {name}, which Fleet sets itself")
    return text


def names_of(variables: Iterable[str]) -> tuple[str, ...]:
    return tuple(it.partition("=")[0] for it in variables)


def with_values(variables: Iterable[str], flag: str) -> tuple[str, ...]:
    """A name alone takes its value from this machine."""
    for name in (it for it in variables if "=" not in it and it not in os.environ):
        raise InputError(
            f"{flag} names {name}, which is not set here.",
            f"Set that variable, or give {flag} {name}=VALUE.",
        )
    return tuple(it if "=" in it else f"{it}={os.environ[it]}" for it in variables)


def as_mapping(variables: Iterable[str]) -> dict[str, str]:
    return dict(it.partition("=")[::2] for it in variables)
