"""Finds ML-Agents' networks and their helpers, whose package was renamed in 0.30."""

from __future__ import annotations

import sys
from typing import Any

_PACKAGES = ("mlagents.trainers.torch_entities", "mlagents.trainers.torch")


def entities(module: str) -> Any:
    return next(sys.modules[f"{it}.{module}"] for it in _PACKAGES if it in sys.modules)
