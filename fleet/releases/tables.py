"""Finds the tables that scripts/tables.py has dumped from each release."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from fleet.common.versions import version_key


@cache
def tables(kind: str) -> dict[str, Any]:
    """By the first release that has each, oldest first."""
    paths = Path(__file__).with_name(kind).glob("*.json")
    in_order = sorted(paths, key=lambda path: version_key(path.stem))
    return {path.stem: json.loads(path.read_bytes()) for path in in_order}


def table_of(kind: str, mlagents: str) -> Any:
    """None for a release that is older than the first."""
    earlier = [
        it for name, it in tables(kind).items() if version_key(name) <= version_key(mlagents)
    ]
    return earlier[-1] if earlier else None
