"""Follows a run until it ends: its log, its events and, on a terminal, its progress."""

import json
import time
from collections.abc import Callable
from contextlib import suppress

from rich.live import Live
from rich.text import Text

from fleet.agent.run_folder import RunFolder
from fleet.cli.describing import cause_lines, event_line, outcome_lines, progress_lines
from fleet.cli.output import Output, plain, print_json
from fleet.runs.run import Run
from fleet.runs.status import Status
from fleet.runs.tail import Tail

_POLL_SECONDS = 0.3


class Watcher:
    """Shows only what is written after it was made."""

    def __init__(self, folder: RunFolder, output: Output) -> None:
        self._output = output
        self._log = Tail(folder.trainer_log, from_end=True)
        self._events = Tail(folder.events, from_end=True)

    def watch(self, run: Run, between_polls: Callable[[], None] = lambda: None) -> Status:
        live = Live(console=self._output.console, transient=True, auto_refresh=False)
        if self._output.interactive:
            live.start()
        try:
            while True:
                status = run.status()
                self._show_news()
                if not status.active:
                    return status
                if live.is_started:
                    lines = [f"{status.run_id}: {status.state}", *progress_lines(status)]
                    live.update(Text(plain("\n".join(lines))), refresh=True)
                time.sleep(_POLL_SECONDS)
                between_polls()
        finally:
            live.stop()

    def _show_news(self) -> None:
        while lines := self._log.lines():
            self._output.note("\n".join(lines))
        for line in self._events.lines():
            with suppress(ValueError, KeyError):
                if text := event_line(json.loads(line)):
                    self._output.warn(text)


def report_end(status: Status, output: Output, as_json: bool) -> None:
    output.note(f"\n{status.run_id}: {status.state}", "bold")
    for line in [*progress_lines(status), *outcome_lines(status)]:
        output.note(line)
    if lines := cause_lines(status):
        output.note("\n" + "\n".join(lines), "red" if status.state == "failed" else "")
    elif status.state == "stopped" and status.behaviors:
        output.note("To go on, repeat the command with --resume.")
    if as_json:
        print_json(status.as_json())
