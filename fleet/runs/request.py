"""Reads and checks everything that the user gave, before anything is built."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fleet.builds.contents import BuildContents, read_contents
from fleet.builds.executable import find_executable
from fleet.builds.package_version import package_version
from fleet.errors import InputError
from fleet.locations import cache_dir, state_dir
from fleet.releases import options
from fleet.releases.catalogue import Release, by_unity_package, find_release
from fleet.releases.locks import find_lock
from fleet.runs.choices import Choices, choose, from_config
from fleet.runs.inputs import Inputs, without_init_paths
from fleet.runs.layouts import Layout
from fleet.settings import ABOUT, Settings, flag
from fleet.yaml_files import read_mapping

# Arguments of 0.16 that name more YAML files.
_MORE_CONFIGS = {"curriculum_config_path": "curriculum", "sampler_file_path": "sampler"}


@dataclass(frozen=True)
class Request:
    settings: Settings
    choices: Choices
    release: Release
    # None when only a release's software is wanted.
    executable: Path | None
    build: BuildContents
    folder: Path
    layout: Layout
    # For the trainer, pointing into `inputs`.
    arguments: list[str]
    inputs: Inputs
    notes: list[str]


def read_request(
    settings: Settings, words: Sequence[str], env_args: list[str] | None, *, to_run: bool = True
) -> Request:
    """`words` are the arguments for mlagents-learn, up to `--env-args`."""
    defaults = _as_arguments(settings)
    release = find_release(settings.release) if settings.release else None
    release = release or _release_of(_executable(*_with_config(defaults | options.glance(words))))
    find_lock(release)
    fleet_flags = [*(flag(name) for name in ABOUT), "--detach", "--json", "--host", "--seeds"]
    given = defaults | options.parse(words, release.trainer, fleet_flags)
    given, config = _with_config(given | ({} if env_args is None else {"env_args": env_args}))
    executable = _executable(given, config) if to_run or _env_path(given, config) else None
    choices = choose(given, config)
    layout = Layout.of(choices.run_id, release.trainer)
    if to_run and layout.before_results and options.CONFIG not in given:
        raise InputError(
            f"mlagents {release.trainer} needs a trainer config.",
            "Name it first: fleet train CONFIG.yaml --env BUILD.",
        )
    results = Path(os.path.expanduser(choices.results_dir or "results"))
    folder = (results / choices.run_id).resolve()
    notes = []
    if choices.resume:
        resumed = _config_for_resuming(config, layout, folder)
        if resumed != config:
            notes.append("Ignoring init_path: with it, --resume would undo the run's training.")
        config = resumed
    inputs = Inputs()
    arguments = _staged_arguments(given, config, choices, inputs, results, layout)
    ours = [results, cache_dir(), state_dir()]
    return Request(
        settings=settings,
        choices=choices,
        release=release,
        executable=executable,
        build=read_contents(executable, ours) if executable else BuildContents("", {}),
        folder=folder,
        layout=layout,
        arguments=options.command_line(arguments, release.trainer),
        inputs=inputs,
        notes=notes,
    )


def _as_arguments(settings: Settings) -> dict[str, Any]:
    values = {
        options.CONFIG: settings.config,
        "env_path": settings.env,
        "results_dir": settings.results_dir,
        "num_envs": settings.num_envs,
    }
    return {name: value for name, value in values.items() if value is not None}


def _with_config(given: dict[str, Any]) -> tuple[dict[str, Any], dict[Any, Any]]:
    if options.CONFIG not in given:
        return given, {}
    path = Path(given[options.CONFIG])
    config = read_mapping(path, "trainer config")
    if not config:
        raise InputError(f"The trainer config {path} is empty.", "Fill it in, or leave it out.")
    return given, config


def _env_path(given: dict[str, Any], config: dict[Any, Any]) -> object:
    return given.get("env_path") or from_config(config).get("env_path")


def _executable(given: dict[str, Any], config: dict[Any, Any]) -> Path:
    written = _env_path(given, config)
    if not written:
        raise InputError(
            "No build was given.",
            "Add --env with the folder of a Linux build. For the Editor, use mlagents-learn.",
        )
    return find_executable(str(written))


def _release_of(executable: Path) -> Release:
    version = package_version(executable)
    if release := version and by_unity_package(version):
        return release
    raise InputError(
        f"The build has ML-Agents package {version}, which is not in Fleet's catalogue."
        if version
        else f"Cannot tell which ML-Agents package {executable.name} was built with.",
        "Name its release, as in --release release_22; `fleet releases` lists them.",
    )


def _config_for_resuming(config: dict[Any, Any], layout: Layout, folder: Path) -> dict[Any, Any]:
    saved = {path.parent.name for path in layout.checkpoints(layout.behaviors_folder(folder))}
    behaviors = config.get("behaviors")
    unsaved = set(behaviors) - saved if isinstance(behaviors, dict) else set()
    return without_init_paths(config, unsaved)


def _staged_arguments(
    given: dict[str, Any],
    config: dict[Any, Any],
    choices: Choices,
    inputs: Inputs,
    results: Path,
    layout: Layout,
) -> dict[str, Any]:
    staged = {key: value for key, value in given.items() if key != "initialize_from"}
    # Fleet has checked the run folder, and made it, so the trainer must not object to it.
    staged |= {"results_dir": "results", "resume" if choices.resume else "force": True}
    if choices.initialize_from:
        written = choices.initialize_from
        staged["initialize_from"] = inputs.add_initial_run(written, results, layout, config)
    if options.CONFIG in given:
        config = inputs.with_files_added(config, names_are_local=not choices.initialize_from)
        staged[options.CONFIG] = inputs.add_yaml("trainer.yaml", config)
    for name, what in _MORE_CONFIGS.items():
        if name in given:
            content = read_mapping(Path(given[name]), f"{what} file")
            staged[name] = inputs.add_yaml(f"{what}.yaml", content)
    return staged
