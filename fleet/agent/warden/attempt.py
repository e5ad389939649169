"""One life of one player, from its start to the last of its evidence."""

from __future__ import annotations

import errno
import signal
import time
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from fleet.agent import cgroups, processes, wire
from fleet.agent.warden.control import Control
from fleet.agent.warden.display import Display
from fleet.agent.warden.host_cores import send_systemd_core
from fleet.agent.warden.leavings import Leavings
from fleet.agent.warden.logs import LogFollower
from fleet.agent.warden.player import POLL_SECONDS, Player, player_arguments
from fleet.agent.warden.relay import Relay
from fleet.agent.warden.view import View

_CLOSE_SECONDS = 10
# Mono answers SIGQUIT with its C# stacks and carries on. SIGABRT then makes a core.
_ENDING_A_HANG = [(signal.SIGQUIT, 1.0), (signal.SIGABRT, 10.0)]
_DUMPING = {
    *(signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL),
    *(signal.SIGQUIT, signal.SIGSEGV, signal.SIGSYS, signal.SIGTRAP),
}
# How a shell, as a wrapper script, reports its child's death by a signal.
_SHELL_OFFSET = 128


@dataclass(frozen=True)
class Place:
    link: Path
    scratch: Path
    executable: Path
    any_port: bool


class Attempt:
    def __init__(
        self, assignment: wire.Message, place: Place, control: Control, display: Display
    ) -> None:
        self._task = assignment
        self._began = time.time()
        self._player_pid = 0
        self._place = place
        self._control = control
        self._display = display
        self._view = View(place.scratch / "attempt", place.executable)
        self._logs = [
            LogFollower(self._view.logs / name, partial(self._append, name))
            for name in ("Player.log", "output.log")
        ]

    def run(self) -> None:
        try:
            with (self._view.logs / "output.log").open("ab") as output, ExitStack() as cleanup:
                cleanup.callback(lambda: processes.kill_descendants(self._display.pids))
                report = self._live(output, cleanup)
            self._send_evidence(report)
        finally:
            self._view.remove()

    def _live(self, output: IO[bytes], cleanup: ExitStack) -> wire.Message:
        kills_before = cgroups.oom_kills()
        try:
            worker = cleanup.enter_context(wire.connect(str(self._place.link / self._task["data"])))
            worker.sendall(wire.frame(self._task["token"].encode()))
            self._view.fill()
            relay = Relay(worker, 0 if self._place.any_port else self._task["port"])
            cleanup.callback(relay.close)
            player = self._start_player(relay.port, output)
        except (OSError, RuntimeError) as error:
            output.write(f"Fleet could not start the player: {_explain(error)}\n".encode())
            return {"reason": "not_started"}
        cleanup.callback(player.end)
        self._player_pid = player.pid
        reason, code = self._watch(player, relay)
        number = -code if code < 0 else code - _SHELL_OFFSET if 128 < code < 160 else None
        out_of_memory = number == signal.SIGKILL and cgroups.oom_kills() > kills_before
        if out_of_memory:
            reason = "out_of_memory"
        elif reason in ("exited", "closed") and number in _DUMPING:
            reason = "crashed"
        elif reason == "exited" and number:
            reason = "killed"
        return {
            "reason": reason,
            "exit_code": code if code >= 0 else None,
            "signal": processes.signal_name(number) if number else None,
            "out_of_memory": out_of_memory,
            "core_expected": number in _DUMPING,
            "calls": relay.calls,
        }

    def _start_player(self, port: int, output: IO[bytes]) -> Player:
        task = self._task
        no_graphics = task["graphics"] == "none"
        screen = {} if no_graphics else self._display.variables(self._place.scratch, output)
        if task["graphics"] == "gpu":
            screen = {**screen, "__GLX_VENDOR_LIBRARY_NAME": "nvidia"}
        log = self._view.logs / "Player.log"
        arguments = player_arguments(no_graphics, port, log, task["arguments"])
        return Player(self._view, arguments, screen, output)

    def _watch(self, player: Player, relay: Relay) -> tuple[str, int]:
        began = time.monotonic()
        announced = False
        while True:
            code = player.wait(POLL_SECONDS)
            started_up = relay.started_up
            for log in self._logs:
                log.catch_up()
            if started_up and not announced:
                self._control.send("running")
                announced = True
            if relay.released or relay.player_quit or self._control.over:
                reason = "exited" if relay.player_quit else "closed"
                relay.cut_off()
                # A player that has not connected cannot be told to close.
                player.wait(_CLOSE_SECONDS if relay.calls else 0)
                return reason, player.end()
            if code is not None:
                return "exited", code
            since = relay.silent_since if relay.calls else began
            limit = self._task["hang_timeout" if announced else "start_timeout"]
            if since is not None and time.monotonic() - since > limit:
                relay.cut_off()
                return "hung" if announced else "start_timeout", player.end(_ENDING_A_HANG)

    def _send_evidence(self, report: wire.Message) -> None:
        for log in self._logs:
            log.catch_up(last=True)
        leavings = Leavings(self._view.written())
        if leavings.has_core:
            leavings.send_core(self._append)
        elif report.get("core_expected"):
            report["core_note"] = send_systemd_core(self._append, self._began, self._player_pid)
        report["files_left_out"] = leavings.send_files(self._append, self._task["game_files_bytes"])
        self._control.send("ended", **report)

    def _append(self, name: str, content: bytes) -> None:
        self._control.send("append", content, file=name)


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno == errno.ENOENT:
        return f"{error} (for a script or program that exists, its interpreter is missing)"
    return str(error)
