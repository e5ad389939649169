"""Reads Fleet's settings from flags and fleet.yaml."""

import argparse
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fleet.cli.parser import Parser
from fleet.common.errors import InputError
from fleet.settings import file as settings_file
from fleet.settings.hosts import Host, checked_name
from fleet.settings.table import ABOUT, Settings, converted, flag

# Keeps the secret out of fleet.yaml and the shell's history.
NOTIFY_VARIABLE = "FLEET_NOTIFY"


def add_settings(parser: Parser, names: Iterable[str]) -> None:
    parser.add_argument("--settings", metavar="FILE", help="in place of ./fleet.yaml")
    for name in names:
        about = ABOUT[name]
        if isinstance(getattr(Settings, name), bool):
            parser.add_argument(flag(name), action=argparse.BooleanOptionalAction, help=about.help)
        elif not about.file_only:
            flags = filter(None, [about.other_flag, flag(name)])
            action = "append" if about.many else "store"
            parser.add_argument(*flags, dest=name, action=action, metavar="VALUE", help=about.help)


def read_settings(
    given: argparse.Namespace, host_names: Sequence[str], *, find_file: bool = True
) -> Settings:
    """Hosts that are named replace those of fleet.yaml, and keep what it says of them."""
    path = Path(given.settings or settings_file.NAME)
    use_file = given.settings or (find_file and path.exists())
    from_file: dict[str, Any] = settings_file.read_settings(path) if use_file else {}
    from_flags = {
        name: _from_flag(name, value)
        for name in ABOUT
        if (value := getattr(given, name, None)) is not None
    }
    if hasattr(given, "notify") and (secret := os.environ.get(NOTIFY_VARIABLE)):
        from_file["notify"] = converted(ABOUT["notify"].convert, secret, NOTIFY_VARIABLE)
    settings = Settings(**(from_file | from_flags))
    listed = {host.name: host for host in settings.hosts}
    hosts = [listed.get(name, Host(name)) for name in map(checked_name, host_names)]
    hosts = hosts or list(settings.hosts)
    if len({host.name for host in hosts}) < len(hosts):
        raise InputError("A host is named twice.", "Name each once.")
    if len(hosts) == 1:
        hosts = [replace(hosts[0], envs=None)]
    if "identity" in from_flags or "host_dir" in from_flags:
        own = {"identity": "identity", "host_dir": "dir"}
        beaten: dict[str, Any] = {own[name]: None for name in own if name in from_flags}
        hosts = [replace(host, **beaten) for host in hosts]
    return replace(settings, hosts=tuple(map(settings.reaching, hosts)))


def _from_flag(name: str, value: Any) -> Any:
    about = ABOUT[name]
    values = [
        converted(about.convert, str(it), flag(name)) for it in (value if about.many else [value])
    ]
    return tuple(values) if about.many else values[0]
