"""The catalogue of releases: which Unity package pairs with which Python package."""

import csv
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from fleet.common.errors import InputError
from fleet.common.versions import version_key


@dataclass(frozen=True)
class Release:
    """One row of the catalogue. None marks what does not exist or is not known."""

    release: str | None
    kind: str
    date: str | None
    unity_package: str
    python_package: str | None
    communicator_api: str | None
    min_unity: str | None
    pairing: str | None
    image_layout: str

    @property
    def name(self) -> str:
        """What `--release` takes for this row."""
        return self.release or f"unity:{self.unity_package}"

    @property
    def trainer(self) -> str:
        """The version of the `mlagents` package that trains this release's builds."""
        if self.python_package is None:
            raise InputError(
                f"No supported trainer speaks the API of Unity package {self.unity_package}.",
                "Upgrade the Unity project to com.unity.ml-agents 1.0 or later, and build again.",
            )
        return self.python_package


@cache
def catalogue() -> tuple[Release, ...]:
    with Path(__file__).with_name("catalogue.csv").open(encoding="utf-8", newline="") as table:
        return tuple(_release(row) for row in csv.DictReader(table))


def _release(row: dict[str, str]) -> Release:
    return Release(
        release=row["release"] or None,
        kind=row["kind"],
        date=row["date"] or None,
        unity_package=row["unity_package"],
        python_package=row["python_package"] or None,
        communicator_api=row["communicator_api"] or None,
        min_unity=row["min_unity"] or None,
        pairing=row["pairing"] or None,
        image_layout=row["image_layout"],
    )


def by_unity_package(version: str) -> Release | None:
    # Where a Python-only release shares the package, the later one has the fixes.
    return next((row for row in reversed(catalogue()) if row.unity_package == version), None)


def nearest_release(package: str) -> Release:
    """For a Unity package from 1.0 on that is not listed: the last one before it."""
    wanted = version_key(package)
    earlier = [
        it for it in catalogue() if it.python_package and version_key(it.unity_package) <= wanted
    ]
    return max(earlier, key=lambda it: (version_key(it.unity_package), it.date or "9"))


def find_release(text: str) -> Release:
    """Resolves `release_22` (or `22`), a Python package version, or `unity:VERSION`."""
    wanted = text.strip().lower()
    if number := re.fullmatch(r"(?:release[_ -]?)?([0-9]{1,3})", wanted):
        wanted = f"release_{int(number[1])}"
    if wanted.startswith("unity:"):
        found = by_unity_package(wanted.removeprefix("unity:"))
    else:
        found = next(
            (row for row in catalogue() if wanted in (row.release, row.python_package)), None
        )
    if found is not None:
        return found
    if by_unity_package(wanted):
        fix = f"That is a version of the Unity package: write --release unity:{wanted}."
    else:
        fix = "Give one such as release_22, 1.1.0 or unity:3.0.0; `fleet releases` lists them."
    raise InputError(f"Unknown release {text!r}.", fix)
