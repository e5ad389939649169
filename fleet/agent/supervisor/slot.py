"""One environment: the worker that wants a player, and the attempts to give it one."""

from __future__ import annotations

import asyncio
import time
from typing import Any

from fleet.agent import wire
from fleet.agent.supervisor.attempt import Attempt, Shared
from fleet.agent.supervisor.evidence import Evidence, trusted
from fleet.agent.supervisor.restarts import Restarts
from fleet.agent.supervisor.wardens import Warden, tell
from fleet.agent.supervisor.wording import how_it_ended, player_failure

_ENDING = ("reason", "signal", "exit_code")
_FINDINGS = ("core", "core_note", "signature", "fault", "top_frame", "method")


class Slot:
    def __init__(self, env: int, warden: Warden, run: Shared) -> None:
        self.env = env
        self.warden = warden
        self._run = run
        self.worker: asyncio.StreamWriter | None = None
        self.request: wire.Message | None = None
        self.state = "waiting"
        self.latest: Attempt | None = None
        self._live: Attempt | None = None
        self._restarts = Restarts(run.job, run.journal.restarts_so_far(env))
        self._not_before = 0.0

    def summary(self) -> dict[str, Any]:
        lost = self.warden.peer is None and self.warden.ever_came and not self._run.stopping
        return {
            "env": self.env,
            "state": "lost" if lost else self.state,
            "attempt": self.latest and self.latest.number,
            "restarts": self._restarts.count,
        }

    @property
    def wants_player(self) -> bool:
        run = self._run
        due = time.monotonic() >= self._not_before
        return bool(self.request and due and not (self._live or run.stopping or run.failure))

    def start(self) -> None:
        run, request = self._run, self.request
        assert request
        job, folder = run.job, run.journal.folder
        number = folder.next_attempt(self.env)
        video, path = job.video if self.env == 0 else None, folder.attempt(self.env, number)
        evidence = Evidence(path, job.game_files_bytes, run.store, takes_video=bool(video))
        attempt = Attempt(self.env, number, request["token"], evidence, time.monotonic())
        self.warden.attempts[attempt.token] = self.latest = self._live = attempt
        self.warden.busy = True
        self.request, self.state = None, "starting"
        run.first_start = run.first_start or attempt.began
        run.journal.event(
            "player_starting", self.env, number, seed=request["seed"], warden=self.warden.number
        )
        tell(
            self.warden.peer,
            "assign",
            **{key: request[key] for key in ("data", "token", "port", "arguments")},
            graphics="none" if request["no_graphics"] else job.graphics,
            vulkan=job.vulkan,
            start_timeout=run.start_seconds_left() if self._restarts.count else job.start_timeout,
            hang_timeout=job.hang_timeout,
            quit_timeout=job.quit_timeout,
            cpu_guard=job.cpu_guard,
            video=video,
            variables=job.player_variables,
            game_files_bytes=job.game_files_bytes,
            brief_logs=evidence.brief_logs,
            unwanted_cores=run.store.unwanted_cores(),
        )

    def note_running(self, attempt: Attempt) -> None:
        if attempt is self._live and attempt.running_since is None:
            attempt.running_since, self.state = time.monotonic(), "running"
            self._run.any_player_ran = True
            renderer = attempt.evidence.renderer()
            self._run.journal.event("player_running", self.env, attempt.number, renderer=renderer)

    def note_loss(self, attempt: Attempt, report: wire.Message) -> None:
        """Frees the environment for its next player, without waiting for the evidence."""
        if attempt is not self._live:
            return
        run, status = self._run, trusted(report)
        self._live, self.state, attempt.loss = None, "closed", status
        tell(self.worker, "ended", token=attempt.token)
        kind = "player_closed" if status["reason"] == "closed" else "player_lost"
        facts = {key: status[key] for key in _ENDING}
        text = how_it_ended(status, run.job)
        run.journal.event(kind, self.env, attempt.number, text=text, **facts)
        if kind == "player_closed" or run.stopping:
            return
        limit = self._broken_limit(attempt, status["reason"])
        if limit is None:
            self.state = "restarting"
            # A lost warden is not the game's fault, so a spare may take over without a delay.
            delay = 0.0 if status["reason"] == "lost" else self._restarts.delay
            self._not_before = time.monotonic() + delay
        else:
            self.state = "failed"
            if not run.failure:
                attempt.broken_limit = limit
                self._fail(attempt, status)

    def close(self, attempt: Attempt, report: wire.Message) -> None:
        self.note_loss(attempt, report)
        status = attempt.evidence.close(report)
        if status["reason"] != "closed":
            facts = {key: status[key] for key in (*_ENDING, *_FINDINGS)}
            text = how_it_ended(status, self._run.job)
            self._run.journal.event("evidence_kept", self.env, attempt.number, text=text, **facts)
        if status["killed_while_quitting"]:
            seconds = self._run.job.quit_timeout
            self._run.journal.event("quit_timed_out", self.env, attempt.number, seconds=seconds)
        if attempt.broken_limit is not None:
            self._fail(attempt, status)

    def _broken_limit(self, attempt: Attempt, reason: str) -> str | None:
        run, time_now = self._run, time.monotonic()
        played = None
        if attempt.running_since is not None:
            hung_for = run.job.hang_timeout if reason == "hung" else 0.0
            played = time_now - attempt.running_since - hung_for
        limit = self._restarts.refusal(time_now, played)
        # Another try could not get even as far as this one in the time that is left.
        is_out_of_time = time_now - attempt.began + self._restarts.delay > run.start_seconds_left()
        return "" if limit is None and is_out_of_time and not run.any_player_ran else limit

    def _fail(self, attempt: Attempt, status: dict[str, Any]) -> None:
        limit, logs = attempt.broken_limit or "", attempt.evidence.folder
        self._run.failure = player_failure(self.env, status, limit, self._run.job, logs)
