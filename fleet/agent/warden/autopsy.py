"""Works out what a player died of, and sends that with its core."""

from __future__ import annotations

from pathlib import Path

from fleet.agent import wire
from fleet.agent.crashes import read_crash, read_hang, struck_at
from fleet.agent.run_folder import LOGS, last_text
from fleet.agent.warden.debugger import Debugger
from fleet.agent.warden.view import View

_LOG_END = 512 << 10


def examine(
    report: wire.Message, core: Path | None, view: View, symbols: Path | None
) -> tuple[wire.Message, str]:
    """Returns the crash's keys of exit.json, and the backtrace."""
    logs = "\n".join(last_text(view.logs / name, _LOG_END) for name in LOGS)
    backtrace, frames = "", []
    if core:
        debugger = Debugger(core, view.build, symbols, view.temporary)
        backtrace = debugger.backtrace()
        frames = debugger.frames(backtrace, struck_at(logs))
    if report["reason"] in ("hung", "start_timeout"):
        crash = read_hang(frames, logs)
    else:  # With no signal, the core is that of a process which the player started.
        crash = read_crash(report["signal"] or "a signal", frames, logs)
    keys = ("signature", "fault", "top_frame", "method")
    return {key: getattr(crash, key) for key in keys}, backtrace
