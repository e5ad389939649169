"""Prints the outcome of one trial."""

from __future__ import annotations

import json
from typing import Callable


def report(name: str, trial: Callable[[], str]) -> None:
    """The line before it says which trial was under way, should that end the process."""
    print(json.dumps({"name": name, "ok": False, "text": "it crashed"}), flush=True)
    try:
        outcome = {"ok": True, "text": trial()}
    except Exception as error:
        outcome = {"ok": False, "text": " ".join(str(error).split())[:600]}
    print("\n" + json.dumps({"name": name, **outcome}), flush=True)
