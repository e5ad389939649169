"""Keeps a command's flags with its run, and gives them to a later command that leaves them out."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fleet.common.download_settings import without_passwords
from fleet.common.urls import without_secrets
from fleet.releases import options
from fleet.request.assignments import read_assignments
from fleet.request.spec import RunSpec
from fleet.settings.table import ABOUT, VARIABLE_SETTINGS
from fleet.settings.variables import names_of

# Flags by their names in a RunSpec, with mlagents-learn's under `trainer`. It holds no secret.
Given = dict[str, Any]

# From mlagents-learn's names to Fleet's.
_SETTINGS = {options.CONFIG: "config", "env_path": "env", "num_envs": "num_envs"}
_ONLY_ONCE = (
    *("run_id", "results_dir", "resume", "force", "load_model", "inference", "initialize_from"),
    *("lesson", "allow_mismatch", "notify"),
)


def given_in(spec: RunSpec) -> Given:
    trainer = options.glance(spec.trainer_words())
    flags = {name: it for name in ABOUT if (it := getattr(spec, name)) is not None}
    flags |= {ours: trainer.pop(theirs) for theirs, ours in _SETTINGS.items() if theirs in trainer}
    given = {name: _as_kept(name, it) for name, it in flags.items() if name not in _ONLY_ONCE}
    more = {
        "host": [spec.host] if isinstance(spec.host, str) else list(spec.host or ()),
        "local": spec.local,
        "set": read_assignments(spec.set),
        "seeds": spec.seeds.split(",")
        if isinstance(spec.seeds, str)
        else list(map(str, spec.seeds)),
        "command": list(map(str, spec.command)),
        "trainer": {name: it for name, it in trainer.items() if name not in _ONLY_ONCE},
    }
    given |= {name: it for name, it in more.items() if it}
    if spec.settings is not None:
        given["settings"] = spec.settings and os.fspath(spec.settings)
    if spec.env_args is not None:
        given["env_args"] = list(map(str, spec.env_args))
    return given | {"folder": os.getcwd()}


def still_wanted(earlier: Given, now: Given) -> Given:
    """Those of the earlier flags that the present ones neither replace nor contradict."""
    flags = {name: it for name, it in earlier.items() if name not in now}
    for name in ("trainer", "set"):
        flags[name] = {k: v for k, v in earlier.get(name, {}).items() if k not in now.get(name, {})}
    if "graphics" in now:
        flags["trainer"].pop("no_graphics", None)
    if "no_graphics" in now.get("trainer", {}):
        flags.pop("graphics", None)
    for name in flags.keys() & {*_paths(), "settings"}:
        flags[name] = _from_here(flags[name], Path(earlier["folder"]))
    return flags


def with_flags(spec: RunSpec, flags: Given) -> RunSpec:
    own = {name: it for name, it in flags.items() if name not in ("trainer", "set")}
    return replace(
        spec,
        **own,
        set=flags.get("set", {}) | read_assignments(spec.set),
        arguments=[*options.as_typed(flags.get("trainer", {})), *spec.arguments],
    )


def as_words(flags: Given) -> list[str]:
    """As they would be typed."""
    words = [str(flags["config"])] if "config" in flags else []
    for name in (it for it in ["host", "local", "settings", *ABOUT] if it in flags):
        flag, value = "--" + name.replace("_", "-"), flags[name]
        if isinstance(value, bool):
            words += [flag] if value else [f"--no-{flag[2:]}"] if name in ABOUT else []
        elif name != "config":
            words += [f"{flag}={it}" for it in (value if isinstance(value, list) else [value])]
    words += [f"--seeds={','.join(flags['seeds'])}"] if "seeds" in flags else []
    words += [f"--set={key}={text}" for key, text in flags.get("set", {}).items()]
    words += options.as_typed(flags.get("trainer", {}))
    words += ["--env-args", *flags["env_args"]] if flags.get("env_args") else []
    return [*words, *(["--", *flags["command"]] if "command" in flags else [])]


def _as_kept(name: str, value: Any) -> Any:
    if ABOUT[name].many:
        each = list(map(str, value if isinstance(value, (list, tuple, Mapping)) else [value]))
        return list(names_of(each) if name in VARIABLE_SETTINGS else map(without_passwords, each))
    if isinstance(value, bool):
        return value
    return without_secrets(str(value)) if name == "env" else without_passwords(str(value))


def _paths() -> list[str]:
    return [name for name, it in ABOUT.items() if it.is_path or it.may_be_path]


def _from_here(written: Any, folder: Path) -> Any:
    """A path counts from the earlier command's folder, unless the project has moved since."""
    if isinstance(written, list):
        return [_from_here(it, folder) for it in written]
    if not written or not os.path.isdir(folder) or folder == Path.cwd():
        return written
    # A build may be named without its extension.
    exists = any(os.path.exists(folder / f"{written}{it}") for it in ("", ".x86_64"))
    return str(folder / written) if exists else written
