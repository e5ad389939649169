"""Puts the end of an attempt, or of the trainer, into words."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from fleet.agent.job import Job
from fleet.agent.processes import signal_name
from fleet.agent.run_folder import last_lines
from fleet.agent.supervisor.evidence import LOGS
from fleet.agent.supervisor.journal import Failure


def how_it_ended(status: dict[str, Any], job: Job) -> str:
    if status["reason"] == "start_timeout":
        missing = "asked for no decision" if status["calls"] else "did not connect"
        return f"{missing} within {job.start_timeout:g} s"
    return {
        "closed": "was closed",
        "crashed": f"crashed with {status['signal']}",
        "exited": "quit"
        if status["exit_code"] is None
        else f"exited with code {status['exit_code']}",
        "hung": f"was silent for {job.hang_timeout:g} s",
        "killed": f"was killed by {status['signal']}",
        "not_started": "could not be started",
        "out_of_memory": "ran out of memory",
    }.get(status["reason"], "was lost with its warden")


def player_failure(env: int, status: dict[str, Any], limit: str, job: Job, logs: Path) -> Failure:
    if status["reason"] == "start_timeout" and status["calls"]:
        fix = "Check that the first scene has an agent whose Behavior Type is Default."
    elif status["reason"] == "start_timeout":
        fix = (
            "Check that the first scene has ML-Agents agents and that the build uses Mono. "
            "If it is only slow, raise --start-timeout."
        )
    elif status["out_of_memory"]:
        fix = "Raise --env-memory, or lower --num-envs."
    elif job.graphics == "none":
        fix = "If the agents have cameras, train with --graphics xvfb and without --no-graphics."
    else:
        fix = "Mend what the player reports, and train again."
    where = "/".join(logs.parts[-4:])
    return Failure(
        f"The player of environment {env} {how_it_ended(status, job)}. {limit}".strip(),
        f"Its logs are in {where} in the run folder. {fix}",
        [f"{name}: {line}" for name in LOGS for line in last_lines(logs / name, 8)],
    )


def trainer_failure(code: int, log: Path, out_of_memory: bool) -> Failure:
    lines = last_lines(log, 60)
    fix = "The whole output is in fleet/trainer.log in the run folder."
    if out_of_memory:
        return Failure(
            "The trainer ran out of memory.", "Raise --trainer-memory, or lower buffer_size."
        )
    if code < 0:
        return Failure(f"The trainer was killed by {signal_name(-code)}.", fix, lines[-8:])
    errors = [line for line in lines if re.match(r"[\w.]*(Error|Exception)\b.*:", line)]
    cause = f"The trainer failed: {errors[-1]}" if errors else f"The trainer exited with {code}."
    return Failure(cause, fix, [] if errors else lines[-8:])
