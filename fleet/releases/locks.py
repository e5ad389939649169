"""The generated locks: every package of a release, by name, version and hash."""

import json
from dataclasses import dataclass
from typing import Literal

from fleet.errors import InputError
from fleet.locations import shipped
from fleet.releases.catalogue import Release

Role = Literal["trainer", "player"]


@dataclass(frozen=True)
class Lock:
    mlagents: str
    variant: str

    def packages(self, role: Role) -> bytes:
        """What images/scripts/install_lock.py reads."""
        path = shipped("images") / "locks" / f"{self.mlagents}-{self.variant}.json"
        return json.dumps(json.loads(path.read_bytes())[role], indent=1).encode()


def all_locks() -> list[Lock]:
    names = sorted(path.stem for path in (shipped("images") / "locks").glob("*.json"))
    return [Lock(*name.split("-")) for name in names]


def variants(mlagents: str | None) -> list[str]:
    return [lock.variant for lock in all_locks() if lock.mlagents == mlagents]


def find_lock(release: Release, variant: str = "cpu") -> Lock:
    available = variants(release.trainer)
    if variant in available:
        return Lock(release.trainer, variant)
    if available:
        raise InputError(
            f"There is no {variant} lock for mlagents {release.trainer}.",
            f"Use --variant {' or '.join(available)}.",
        )
    locked = ", ".join(sorted({lock.mlagents for lock in all_locks()}))
    raise InputError(
        f"{release.name} pairs with mlagents {release.trainer}, for which Fleet has no lock.",
        f"Choose one of {locked} with --release; docs/releases.md says which suits this build.",
    )
