"""Prepares and starts runs on the host, with the code that does so locally."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from fleet.places.local.clearing import clear
from fleet.places.local.launch import launch, launch_environments
from fleet.places.ssh.codec import decode, encode
from fleet.places.ssh.service.session import Session
from fleet.plan.plan import Plan
from fleet.runs.entries import all_entries
from fleet.runtimes.machine import free_disk
from fleet.runtimes.registry import choose_runtime, runtime_named

_LOGIND = Path("/etc/systemd/logind.conf")


def facts(session: Session, runtime: str) -> Any:
    session.runtime = choose_runtime(runtime, session)
    found = replace(session.runtime.facts(), free_for_results=free_disk(session.results))
    settings = _LOGIND.read_text().splitlines() if os.access(_LOGIND, os.R_OK) else []
    if found.runtime == "process" and "KillUserProcesses=yes" in settings:
        session.warn(
            "This host ends a user's processes at logout, and with them the run. "
            "Ask its admin to add you to KillExcludeUsers in logind.conf."
        )
    return encode(found)


def prepare(session: Session, plan: dict[str, Any]) -> Any:
    session.plan = decode(Plan, plan, session.blobs)
    session.prepared = session.runtime.prepare(session.plan)
    return encode(session.prepared)


def start(session: Session, plan: dict[str, Any]) -> str:
    """Takes a plan without its build, which is that of the plan that was prepared."""
    session.held.close()
    given = decode(Plan, plan, session.blobs)
    folder = session.folder(given.request.choices.run_id)
    request = replace(given.request, build=session.plan.request.build, folder=folder)
    whole = replace(given, request=request)
    if whole.share.has_trainer:
        return launch(whole, session.runtime, session.prepared, session).launch
    return launch_environments(whole, session.runtime, session.prepared, session).launch


def leave(session: Session, launch: str) -> None:
    """Removes the environments that this host ran for a trainer elsewhere."""
    for entry in all_entries():
        if entry.launch == launch and not entry.has_trainer:
            clear(entry, runtime_named(entry.runtime, session), "stopped", "")
            entry.delete()
