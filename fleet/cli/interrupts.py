"""Turns Ctrl-C and SIGTERM into an orderly stop."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from fleet.cli.describing import stopping_words
from fleet.cli.output import Output
from fleet.places.interface import Run

# A second Ctrl-C only warns, so that impatience does not cost the model.
_INTERRUPTS_TO_KILL = 3


@contextmanager
def sigterm_as_ctrl_c() -> Iterator[None]:
    """So that a build or a trial run is cleared away."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


class Stopper:
    def __init__(self, output: Output) -> None:
        self.runs: list[Run] = []
        self._output = output
        self._received = self._answered = 0

    def __enter__(self) -> "Stopper":
        self._handlers = {
            number: signal.signal(number, self._count) for number in (signal.SIGINT, signal.SIGTERM)
        }
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    @property
    def interrupted(self) -> bool:
        return bool(self._received)

    def act(self) -> None:
        count = self._received
        if count == self._answered:
            return
        if not self._answered:
            statuses = {run: run.status() for run in self.runs}
            for words in sorted(set(map(stopping_words, statuses.values())))[-1:]:
                self._output.note(f"{words}.", "bold")
            # The queue first, so that no run takes the place of one that stops.
            for run in sorted(self.runs, key=lambda it: statuses[it].state == "queued")[::-1]:
                run.ask_to_stop()
        elif count < _INTERRUPTS_TO_KILL:
            self._output.note("Still saving. Press Ctrl-C once more to end it without saving.")
        else:
            for run in self.runs:
                if run.status().active:
                    run.kill()
        self._answered = count

    def _count(self, *_: object) -> None:
        self._received += 1
