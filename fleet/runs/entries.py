"""This account's notes on the runs that it started: where each is, and what runs it."""

import hashlib
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from fleet.agent.run_folder import read_json, write_json
from fleet.agent.scratch import remove_tree
from fleet.common.errors import InputError
from fleet.common.locations import state_dir

FORMAT = 1
_NAME, _COPY = "record.json", "record.copy"


@dataclass(frozen=True)
class RunEntry:
    run_id: str
    folder: str
    launch: str
    runtime: str
    # The images or cached folders that the run needs, which `prune` must spare.
    uses: list[str] = field(default_factory=list)
    # Whether the run has ended and been cleared away.
    cleared: bool = False
    # False on a host that only has environments for a trainer elsewhere.
    has_trainer: bool = True
    # For a run on other machines: the trainer's host, and then the rest.
    hosts: list[dict[str, Any]] = field(default_factory=list)
    # For a run on Kubernetes: its kubeconfig, context and namespace.
    cluster: dict[str, Any] = field(default_factory=dict)

    @property
    def elsewhere(self) -> str | None:
        """Where the run is, unless it is on this machine."""
        return "Kubernetes" if self.cluster else self.hosts[0]["name"] if self.hosts else None

    @property
    def home(self) -> Path:
        return _home(Path(self.folder))

    @property
    def workspace(self) -> Path:
        """For the inputs and whatever else the runtime needs while the run lasts."""
        return self.home / self.launch

    @property
    def inputs(self) -> Path:
        return self.workspace / "inputs"

    @property
    def keys(self) -> Path:
        return self.workspace / "keys"

    @property
    def secrets(self) -> Path:
        return self.workspace / "secrets"

    @property
    def machine_note(self) -> Path:
        """Names the machine that runs it, since several may share this folder."""
        return self.workspace / "machine.json"

    @property
    def starting_mark(self) -> Path:
        """Exists while a command starts its containers. It stays if the command is killed."""
        return self.workspace / "starting"

    @property
    def ending_note(self) -> Path:
        """How it ended, if its own folder could not take that."""
        return self.home / "ending.json"

    def former_places(self) -> list["RunEntry"]:
        """The run's entries from hosts and clusters that it has left, and that keep a copy."""
        left = (_load(path) for path in sorted(self.home.glob("former-*.json")))
        return [it for it in left if it and it.place_id != self.place_id]

    @property
    def place_id(self) -> str:
        where = [(it["name"], it["dir"]) for it in self.hosts[:1]], self.cluster
        return hashlib.sha256(ascii(where).encode()).hexdigest()[:8]

    def save(self) -> None:
        # The inputs may be private, and this folder is all that guards them.
        self.home.mkdir(parents=True, exist_ok=True, mode=0o700)
        before = _load_or_copy(self.home)
        if before and before.elsewhere and before.place_id != self.place_id:
            before._write(f"former-{before.place_id}.json")
        self._write(_NAME)
        with suppress(OSError):
            self._write(_COPY)

    def _write(self, name: str) -> None:
        write_json(self.home / name, {"format": FORMAT, **asdict(self)})

    def delete(self) -> None:
        remove_tree(self.home)


def entry_of(folder: Path) -> RunEntry | None:
    return _load_or_copy(_home(folder))


def all_entries() -> list[RunEntry]:
    return [it for home in sorted(state_dir().glob("runs/*")) if (it := _load_or_copy(home))]


def _home(folder: Path) -> Path:
    return state_dir() / "runs" / hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]


def _load_or_copy(home: Path) -> RunEntry | None:
    return _load(home / _NAME) or _load(home / _COPY)


def _load(path: Path) -> RunEntry | None:
    content = read_json(path)
    if content.pop("format", FORMAT) != FORMAT:
        raise InputError(f"{path} was written by a newer Fleet.", "Upgrade mlagents-fleet.")
    try:
        return RunEntry(**content)
    except TypeError:
        return None
