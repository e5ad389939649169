"""Turns a spec into arguments. One that resumes a run gets that run's flags where it has none."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from fleet.api.search import Search
from fleet.common.errors import InputError, Unreachable
from fleet.common.locations import cache_dir
from fleet.common.progress import Reporter
from fleet.common.shell_words import joined, quoted
from fleet.places.registry import beaten_place_flags, for_one_place
from fleet.releases import options
from fleet.request.arguments import Arguments
from fleet.request.remembering import Given, as_words, still_wanted, with_flags
from fleet.request.spec import RunSpec
from fleet.runs.lookup import NoSuchRun
from fleet.runs.names import checked_run_id
from fleet.runs.outcomes import STOCK_CONFIG
from fleet.runs.sweep_file import read_sweep
from fleet.settings.table import Settings


def arguments_of(spec: RunSpec) -> Arguments:
    arguments, given = Arguments.of(spec), [name for name, value in vars(spec).items() if value]
    return replace(arguments, settings=for_one_place(arguments.settings, given))


def remembering_arguments(spec: RunSpec, reporter: Reporter) -> Arguments:
    """A command that names both its build and its trainer is taken as complete."""
    arguments = arguments_of(spec)
    now = arguments.given
    chosen = options.glance(arguments.for_trainer) if now else {}
    is_complete = "env" in now and bool(now.keys() & {"config", "command"})
    if is_complete or not {"resume", "run_id"} <= chosen.keys():
        return arguments
    run_id, settings = checked_run_id(chosen["run_id"]), with_results_dir(arguments)
    record, is_group = _last_record(run_id, settings, reporter)
    plan = record.get("plan", {})
    if plan.get("given"):
        earlier = _flags_of_run(record, is_group)
    elif settings.env or now.keys() & {"env", "config"}:
        return arguments
    else:
        earlier = flags_of_folder(settings.results / run_id, plan)
    if not earlier:
        raise InputError(
            f"Cannot resume {run_id}: there is no such run in {settings.results}.",
            "Check --run-id and --results-dir. For a run that was started elsewhere, add --host.",
        )
    flags = flags_beside(earlier, now)
    if "config" in flags and plan.get("config") and not os.path.isfile(flags["config"]):
        reporter.warn(f"{flags['config']} is gone. Taking the config that the run has kept.")
        flags["config"] = config_file(plan["config"])
    reporter.note(f"As before: {joined(as_words(flags))}")
    return replace(arguments_of(with_flags(spec, flags)), last_plan=None if is_group else plan)


def with_results_dir(arguments: Arguments) -> Settings:
    """The settings, with the --results-dir that is among mlagents-learn's arguments."""
    written = options.glance(arguments.for_trainer).get("results_dir")
    return replace(arguments.settings, results_dir=written or arguments.settings.results_dir)


def flags_beside(earlier: Given, now: Given) -> Given:
    beaten = beaten_place_flags(earlier, now)
    return {name: it for name, it in still_wanted(earlier, now).items() if name not in beaten}


def flags_of_folder(folder: Path, plan: dict[str, Any]) -> Given:
    """For a run of mlagents-learn, or of a Fleet that kept no flags. Its config names the build."""
    if not (folder / STOCK_CONFIG).is_file():
        return {}
    release = {"release": plan["release"]} if plan else {}
    return {"config": str(folder / STOCK_CONFIG), **release, "folder": os.getcwd()}


def config_file(text: str) -> str:
    path = cache_dir() / "configs" / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return str(path)


def _flags_of_run(record: dict[str, Any], is_group: bool) -> Given:
    flags = dict(record["plan"]["given"])
    if is_group:
        flags["trainer"] = {k: v for k, v in flags.get("trainer", {}).items() if k != "seed"}
    else:
        flags.pop("seeds", None)
    if record["state"] == "finished":  # It would end again at once.
        flags.pop("stop_at_reward", None)
    return flags


def _last_record(
    run_id: str, settings: Settings, reporter: Reporter
) -> tuple[dict[str, Any], bool]:
    """Also returns whether the id is a group's. Then the record is that of its first run."""
    if read_sweep(settings.results / run_id):
        raise InputError(
            f"{run_id} is a sweep.",
            f"Go on with `fleet sweep --run-id {quoted(run_id)} --resume`.",
        )
    with Search(settings, {"results_dir": settings.results}, reporter) as search:
        try:
            members = search.members(run_id)
            status = (members[0] if members else search.named(run_id)).found()
        except NoSuchRun:
            return {}, False
        except Unreachable:
            if not settings.env:
                raise
            return {}, False  # The checks will say why the run cannot go on.
    record = status.of_training.record if status else {}
    if members and not record.get("plan", {}).get("given", {}).get("seeds"):
        raise InputError(f"{run_id} is a group of runs.", f"Name one, such as {members[0].run_id}.")
    return record, bool(members)
