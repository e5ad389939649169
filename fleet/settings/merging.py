"""Puts together the settings that flags, variables and fleet.yaml give."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from fleet.common.errors import InputError
from fleet.settings import file as settings_file
from fleet.settings.hosts import Host, checked_name
from fleet.settings.table import ABOUT, Settings, converted, flag

# Keeps the secret out of fleet.yaml and the shell's history.
NOTIFY_VARIABLE = "FLEET_NOTIFY"
# A path; None for ./fleet.yaml, if that exists; or False for no file.
SettingsFile = str | os.PathLike[str] | Literal[False] | None


def merged_settings(
    flags: Mapping[str, Any], host_names: Sequence[str], file: SettingsFile
) -> Settings:
    """`flags` has None for one that was not given.

    Hosts that are named replace those of fleet.yaml, and keep what it says of them.
    """
    path = Path(file or settings_file.NAME)
    use_file = file or (file is None and path.exists())
    from_file: dict[str, Any] = settings_file.read_settings(path) if use_file else {}
    from_flags = {
        name: _from_flag(name, flags[name]) for name in ABOUT if flags.get(name) is not None
    }
    if "notify" in flags and (secret := os.environ.get(NOTIFY_VARIABLE)):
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
    if isinstance(value, Mapping):
        value = [key if it is None else f"{key}={it}" for key, it in value.items()]
    each = value if about.many and isinstance(value, (list, tuple)) else [value]
    values = [converted(about.convert, str(it), flag(name)) for it in each]
    return tuple(values) if about.many else values[0]
