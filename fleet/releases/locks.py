"""The generated locks: every package of a release, by name, version and hash."""

import json
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from fleet.common.errors import InputError
from fleet.common.filesets import FileSet
from fleet.common.locations import shipped
from fleet.common.versions import version_key
from fleet.releases.catalogue import Release

Role = Literal["trainer", "player"]
Packages = list[dict[str, Any]]


@dataclass(frozen=True)
class Parts:
    conda: Packages
    # From PyPI: what the releases of a family share, and what is this one's own.
    pip: Packages
    own: Packages

    @property
    def versions(self) -> dict[str, str]:
        """The version of each Python package. Those from PyPI override conda-forge's."""
        from_conda = {it["provides"]: it["version"] for it in self.conda if "provides" in it}
        return from_conda | {it["name"]: it["version"] for it in self.pip + self.own}

    @property
    def python(self) -> str:
        return str(next(it["version"] for it in self.conda if it["name"] == "python"))


@dataclass(frozen=True)
class Lock:
    mlagents: str
    variant: str
    # In place of the shipped one, where the user has asked for other software.
    trainer: Parts | None = None
    # Built from the user's sources, and installed last.
    wheels: FileSet = field(default_factory=dict)
    # Locked packages for the user's own trainer: `envs` or `rllib`.
    extra: str | None = None

    @property
    def name(self) -> str:
        return f"{self.variant}+{self.extra}" if self.extra else self.variant

    @property
    def extra_requirements(self) -> list[str]:
        return list(_extra(self.extra)["wanted"]) if self.extra else []

    def parts(self, role: Role) -> Parts:
        if role == "trainer" and self.trainer:
            return self.trainer
        shared = _files()[self.mlagents, self.variant if role == "trainer" else "cpu"][role]
        parts = Parts(shared["conda"], shared["pip"], shared["own"][self.mlagents])
        if role == "player" or not self.extra:
            return parts
        known = parts.versions
        more = _extra(self.extra)["packages"][self.mlagents]
        more = [it for it in more if known.get(it["name"]) != it["version"]]
        replaced = {it["name"] for it in more}
        pip, own = (
            [it for it in part if it["name"] not in replaced] for part in (parts.pip, parts.own)
        )
        return Parts(parts.conda, pip, own + more)

    def packages(self, role: Role) -> bytes:
        parts = self.parts(role)
        return for_installer(parts.conda, parts.pip + parts.own)

    @property
    def is_beyond_bounds(self) -> bool:
        """Whether its torch is later than the release allows."""
        return bool(_files()[self.mlagents, self.variant]["beyond_bounds"])


def for_installer(conda: Packages, pip: Packages) -> bytes:
    """What images/scripts/install_lock.py reads."""
    return json.dumps({"conda": conda, "pip": pip}, indent=1).encode()


@cache
def _files() -> dict[tuple[str, str], Any]:
    paths = (shipped("images") / "locks").glob("*.json")
    contents = {path.stem: json.loads(path.read_bytes()) for path in paths}
    return {
        (release, name.partition("-")[2]): content
        for name, content in contents.items()
        for release in content["trainer"]["own"]
    }


@cache
def _extra(name: str) -> Any:
    return json.loads((shipped("images") / "locks" / "extras" / f"{name}.json").read_bytes())


def releases_with(extra: str) -> list[str]:
    return sorted(_extra(extra)["packages"], key=version_key)


def all_locks() -> list[Lock]:
    return [Lock(*key) for key in sorted(_files(), key=lambda it: (version_key(it[0]), it[1]))]


def trainers() -> list[str]:
    """Every version of mlagents that has a lock, oldest first."""
    return [lock.mlagents for lock in all_locks() if lock.variant == "cpu"]


def variants(mlagents: str | None) -> list[str]:
    return [lock.variant for lock in all_locks() if lock.mlagents == mlagents]


def find_lock(release: Release, variant: str = "cpu") -> Lock:
    available = variants(release.trainer)
    if variant not in available:
        raise InputError(
            f"There is no {variant} lock for mlagents {release.trainer}.",
            f"Use --variant {' or '.join(available)}.",
        )
    return Lock(release.trainer, variant)
