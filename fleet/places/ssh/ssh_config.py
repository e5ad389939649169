"""Reads the SSH config where there is no `ssh` to ask."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from paramiko import SSHConfig, SSHException

from fleet.common.errors import InputError
from fleet.common.text_files import read_text
from fleet.places.ssh.targets import Target
from fleet.settings.hosts import Host

_DEEPEST = 16
_LARGEST = 4 << 20
_KEYWORD = re.compile(r"\s*(\w+)[\s=]+(.*)")


def target_of(host: Host) -> Target:
    path = Path(host.ssh_config or os.path.expanduser("~/.ssh/config"))
    user, name, port = host.parts()
    only_key = host.identity and "yes"
    given = {"user": user, "port": port, "identityfile": host.identity, "identitiesonly": only_key}
    try:
        text = "\n".join(_lines(path)) if path.is_file() else ""
        found = [*SSHConfig.from_text(text).lookup(name).items(), *given.items()]
        target = Target({key: it if isinstance(it, list) else [it] for key, it in found if it})
        _ = target.port, target.connect_seconds  # Each raises unless it is a number.
    except (SSHException, ValueError) as error:
        raise InputError(f"Cannot read the SSH config {path}: {error}", "Mend it.") from None
    return target


def _lines(path: Path, section: str = "Match all", depth: int = 0) -> Iterator[str]:
    """Puts each included file in its place, since paramiko ignores `Include`."""
    if depth > _DEEPEST:
        raise ValueError(f"its Include lines nest more than {_DEEPEST} deep")
    for line in read_text(path, "SSH config", _LARGEST).splitlines():
        found = _KEYWORD.match(line)
        keyword = found[1].lower() if found else ""
        section = line if keyword in ("host", "match") else section
        if found and keyword == "include":
            for included in _named_files(found[2]):
                yield from _lines(included, section, depth + 1)
                yield section
        else:
            yield line


def _named_files(patterns: str) -> Iterator[Path]:
    for written in re.findall(r'"[^"]*"|\S+', patterns):
        pattern = Path.home() / ".ssh" / os.path.expanduser(written.strip('"'))
        yield from map(Path, sorted(filter(os.path.isfile, glob.glob(str(pattern)))))
