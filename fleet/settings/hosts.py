"""A host as the user names it."""

import re
from dataclasses import dataclass

from fleet.common.errors import InputError

# Nothing that ssh could take for an option, or that a ProxyCommand's shell could act on.
_NAME = re.compile(
    r"(?:(?P<user>\w[\w.@+-]*)@)?"
    r"(?:\[(?P<ipv6>[0-9a-fA-F:.]+)\]|(?P<host>\w[\w.+-]*))"
    r"(?::(?P<port>[0-9]{1,5}))?"
)


@dataclass(frozen=True)
class Host:
    name: str
    ssh_config: str | None = None
    identity: str | None = None
    # Where Fleet keeps its runs and caches there.
    dir: str | None = None
    # How many environments it gets, and the address by which other hosts reach it.
    envs: int | None = None
    address: str | None = None
    # openssh or fabric. None leaves the choice to Fleet.
    client: str | None = None

    def parts(self) -> tuple[str | None, str, str | None]:
        """The user, the machine and the port that its name gives."""
        parts = _parsed(self.name)
        return parts["user"], parts["ipv6"] or parts["host"], parts["port"]

    def destination(self) -> list[str]:
        """The last arguments of ssh before the command."""
        user, machine, port = self.parts()
        return [*(["-l", user] if user else []), *(["-p", port] if port else []), "--", machine]


def checked_name(text: str) -> str:
    name = text.strip().removeprefix("ssh://")
    _parsed(name)
    return name


def _parsed(name: str) -> re.Match[str]:
    parts = _NAME.fullmatch(name) if len(name) < 300 else None
    if not parts or not 0 < int(parts["port"] or 22) < 65536:
        raise InputError(
            f"{name[:100]!r} is not the name of a host.",
            "Give an alias from your SSH config, or user@host:port with --identity KEY.",
        )
    return parts
