"""Where Fleet's shipped data, cache and state are."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parent.parent
_APP = "mlagents-fleet"


def shipped(folder: str) -> Path:
    """A top-level data folder: inside the package in a wheel, beside it in a checkout."""
    installed = PACKAGE / "data" / folder
    return installed if installed.is_dir() else PACKAGE.parent / folder


def cache_dir() -> Path:
    """Holds what can be made again: downloads, Python environments, copies of builds."""
    chosen = os.environ.get("FLEET_CACHE_DIR") or platformdirs.user_cache_dir(_APP, False)
    return Path(chosen).absolute()


def state_dir() -> Path:
    """Holds the record of each run that was started from this account."""
    chosen = os.environ.get("FLEET_STATE_DIR") or platformdirs.user_state_dir(_APP, False)
    return Path(chosen).absolute()
