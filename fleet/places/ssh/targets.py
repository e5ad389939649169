"""What the SSH config says of one host."""

import getpass
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

_USUAL_KEYS = [f"~/.ssh/id_{kind}" for kind in ("ed25519", "ecdsa", "rsa")]
# `ssh -G` lists several files on one line, without quotes, though a name may have spaces.
_BETWEEN_PATHS = re.compile(r'"?\s+"?(?=~|/|[A-Za-z]:|__PROGRAMDATA__)')


@dataclass(frozen=True)
class Target:
    # By the option's name in small letters.
    options: Mapping[str, Sequence[str]]

    def option(self, name: str) -> str | None:
        value = next(iter(self.options.get(name, [])), "none")
        return None if value.lower() == "none" else value

    @property
    def address(self) -> str:
        return self.options["hostname"][0]

    @property
    def user(self) -> str:
        return self.option("user") or getpass.getuser()

    @property
    def port(self) -> int:
        return int(self.option("port") or 22)

    @property
    def connect_seconds(self) -> int | None:
        return int(self.option("connecttimeout") or 0) or None

    @property
    def is_behind_proxy(self) -> bool:
        return bool(self.option("proxyjump") or self.option("proxycommand"))

    @property
    def key_files(self) -> list[Path]:
        return list(map(_path, self.options.get("identityfile") or _USUAL_KEYS))

    @property
    def new_key_policy(self) -> str:
        """`yes`, `ask` or `accept-new`. Nothing lets a changed key in."""
        written = (self.option("stricthostkeychecking") or "ask").lower()
        if written in ("false", "no", "off", "accept-new"):
            return "accept-new"
        return "ask" if written == "ask" else "yes"

    @property
    def known_as(self) -> str:
        """Its name in known_hosts."""
        with_port = self.address if self.port == 22 else f"[{self.address}]:{self.port}"
        return (self.option("hostkeyalias") or with_port).lower()

    @property
    def known_hosts_files(self) -> list[Path]:
        """A new key goes into the first."""
        lists = [
            self.option("userknownhostsfile") or "~/.ssh/known_hosts ~/.ssh/known_hosts2",
            self.option("globalknownhostsfile") or "/etc/ssh/ssh_known_hosts",
        ]
        return [_path(name) for names in lists for name in _BETWEEN_PATHS.split(names)]


def public_file(private: Path) -> Path:
    return private.with_name(f"{private.name}.pub")


def _path(written: str) -> Path:
    name = written.strip('"').replace("__PROGRAMDATA__", os.environ.get("PROGRAMDATA", ""))
    return Path(os.path.expanduser(name))
