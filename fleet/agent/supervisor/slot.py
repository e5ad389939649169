"""One environment: the worker that wants a player, the warden that has one, and their attempts."""

from __future__ import annotations

import asyncio
import time
from dataclasses import dataclass
from typing import Any

from fleet.agent import wire
from fleet.agent.job import Job
from fleet.agent.supervisor.evidence import Evidence
from fleet.agent.supervisor.journal import Failure, Journal
from fleet.agent.supervisor.restarts import Restarts
from fleet.agent.supervisor.wording import how_it_ended, player_failure

MOST_CORES = 20


@dataclass
class Shared:
    """What the slots of one run have in common."""

    job: Job
    journal: Journal
    failure: Failure | None = None
    stopping: bool = False
    any_player_ran: bool = False
    cores: int = 0


def tell(peer: asyncio.StreamWriter | None, kind: str, **fields: Any) -> None:
    if peer is not None and not peer.is_closing():
        peer.write(wire.encode(kind, **fields))


class Slot:
    def __init__(self, env: int, run: Shared) -> None:
        self.env = env
        self._run = run
        self.worker: asyncio.StreamWriter | None = None
        self.warden: asyncio.StreamWriter | None = None
        self.heard = time.monotonic()
        self.ever_had_warden = False
        self.ever_ran = False
        self.state = "waiting"
        self.attempt: int | None = None
        self.evidence: Evidence | None = None
        self._request: wire.Message | None = None
        self._token = ""
        self._restarts = Restarts(run.job)
        self._not_before = 0.0

    def summary(self) -> dict[str, Any]:
        lost = self.warden is None and self.ever_had_warden and not self._run.stopping
        return {
            "env": self.env,
            "state": "lost" if lost else self.state,
            "attempt": self.attempt,
            "restarts": self._restarts.count,
        }

    def want_player(self, request: wire.Message) -> None:
        self._request = request
        self.assign()

    def assign(self) -> None:
        """Starts an attempt, if one is wanted, possible and due."""
        run, request = self._run, self._request
        if not (request and self.warden) or self.evidence or run.stopping or run.failure:
            return
        if time.monotonic() < self._not_before:
            return
        job, folder = run.job, run.journal.folder
        self.attempt = max(folder.attempts(self.env), default=-1) + 1
        no_core = f"{MOST_CORES} cores were already kept" if run.cores >= MOST_CORES else None
        self.evidence = Evidence(
            folder.attempt(self.env, self.attempt), job.game_files_bytes, no_core
        )
        self._request, self._token, self.state = None, request["token"], "starting"
        run.journal.event("player_starting", self.env, self.attempt, seed=request["seed"])
        tell(
            self.warden,
            "assign",
            **{key: request[key] for key in ("data", "token", "port", "arguments")},
            graphics="none" if request["no_graphics"] else job.graphics,
            start_timeout=job.start_timeout,
            hang_timeout=job.hang_timeout,
            game_files_bytes=job.game_files_bytes,
        )

    def hear(self, message: wire.Message) -> None:
        self.heard = time.monotonic()
        if self.evidence is None:
            return
        if message["kind"] == "append":
            self.evidence.append(message.get("file"), message["payload"])
        elif message["kind"] == "running" and self.state == "starting":
            self.state = "running"
            self.ever_ran = self._run.any_player_ran = True
            self._restarts.note_running()
            self._run.journal.event(
                "player_running", self.env, self.attempt, renderer=self.evidence.renderer()
            )
        elif message["kind"] == "ended":
            self.end_attempt(message)

    def lose_warden(self) -> None:
        self.warden, self.heard = None, time.monotonic()
        if self.evidence:
            tell(self.worker, "ended", token=self._token)

    def end_orphaned_attempt(self, *, out_of_memory: bool = False) -> None:
        killed = {"reason": "out_of_memory", "signal": "SIGKILL", "out_of_memory": True}
        self.end_attempt(killed if out_of_memory else {"reason": "lost"})

    def end_attempt(self, report: wire.Message) -> None:
        if self.evidence is None:
            return
        run, logs = self._run, self.evidence.folder
        status = self.evidence.close(report)
        run.cores += status["core"]
        started_up = self.state == "running"
        self.evidence, self.state = None, "closed"
        tell(self.worker, "ended", token=self._token)
        text = how_it_ended(status, run.job)
        facts = {key: status[key] for key in ("reason", "signal", "exit_code", "core", "core_note")}
        kind = "player_closed" if status["reason"] == "closed" else "player_lost"
        run.journal.event(kind, self.env, self.attempt, text=text, **facts)
        if kind == "player_closed" or run.stopping:
            return
        limit = self._restarts.refusal(time.monotonic(), started_up=started_up)
        if status["reason"] == "start_timeout" and not run.any_player_ran:
            limit = ""  # Another try would only cost the same wait again.
        if limit is None:
            self.state = "restarting"
            self._not_before = time.monotonic() + self._restarts.delay
        else:
            self.state = "failed"
            run.failure = run.failure or player_failure(self.env, status, limit, run.job, logs)
