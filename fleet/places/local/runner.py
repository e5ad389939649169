"""Starts a queue's runs in turn, clears up after each, and exits after the last."""

import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from fleet.agent.run_folder import now, read_json
from fleet.agent.scratch import remove_tree
from fleet.common.codec import decode
from fleet.common.errors import FleetError, HostError, as_fleet_errors
from fleet.common.findings import Finding
from fleet.places.local.launch import launch
from fleet.places.local.queueing import INPUTS, QUEUE_FILE
from fleet.places.local.run import LocalRun
from fleet.places.local.waiting import holding_turn
from fleet.places.queue import RESUME_SWEEP, Queue, Turn
from fleet.runs.tickets import delete_ticket, runner_lock, ticket_of
from fleet.runtimes.registry import runtime_named

_POLL_SECONDS = 0.5
# How long the engine may be away before the queue gives up.
_OUTAGE_SECONDS = 1800
# A start that the engine failed may have been cut short by its restart.
_TRIES, _RETRY_SECONDS = 3, 5


class _Log:
    """The runner's reporter. Its output is runner.log."""

    def about(self, name: str) -> "_Log":
        return self

    def note(self, text: str) -> None:
        print(now(), ascii(text), flush=True)

    warn = detail = note

    def finding(self, finding: Finding) -> None:
        self.note(finding.cause)

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        self.note(title)
        yield


class Runner:
    def __init__(self, queue: Queue, folder: Path) -> None:
        self._folder, self._log = folder, _Log()
        self._at_once = queue.at_once or 1
        self._waiting = deque(queue.turns)
        self._tries: Counter[Path] = Counter()
        first = self._waiting[0].plan.request
        results = first.folder.parents[first.choices.run_id.count("/")]
        # Each run that is going, with its GPUs.
        self._going = {LocalRun(results / it, self._log): list[int]() for it in queue.going}

    def serve(self) -> None:
        last_answer = time.monotonic()
        while (self._waiting or self._going) and time.monotonic() - last_answer < _OUTAGE_SECONDS:
            try:
                self._going = {run: it for run, it in self._going.items() if _is_going(run)}
                self._waiting = deque(filter(self._has_ticket, self._waiting))
                while self._waiting and len(self._going) < self._at_once:
                    self._start_next()
                last_answer = time.monotonic()
                time.sleep(_POLL_SECONDS)
            except HostError as error:
                self._log.warn(error.cause)
                time.sleep(_RETRY_SECONDS)

    def _has_ticket(self, turn: Turn) -> bool:
        ticket = ticket_of(turn.plan.request.folder)
        return bool(ticket and not ticket.ending and ticket.queue == str(self._folder))

    def _start_next(self) -> None:
        """Raises while the runtime is away, and then the run keeps its turn."""
        turn = self._waiting[0]
        plan = replace(turn.plan, trainer_gpus=self._least_used(turn.plan.trainer_gpus))
        runtime, folder = runtime_named(plan.host.runtime, self._log), plan.request.folder
        run = LocalRun(folder, self._log)
        with holding_turn(folder, self._log):
            if self._has_ticket(turn):
                self._tries[folder] += 1
                try:
                    with as_fleet_errors():
                        if not run.launched_status().active:
                            launch(plan, runtime, turn.prepared, self._log, has_ticket=True)
                    delete_ticket(folder)
                    self._going[run] = plan.trainer_gpus
                except FleetError as error:
                    if isinstance(error, HostError) and self._tries[folder] < _TRIES:
                        raise
                    _end_ticket(folder, error)
        self._waiting.popleft()

    def _least_used(self, cards: list[int]) -> list[int]:
        users = Counter(card for own in self._going.values() for card in own)
        return sorted(cards, key=users.__getitem__)[:1]


def _is_going(run: LocalRun) -> bool:
    try:
        with as_fleet_errors():
            return run.launched_status().active
    except HostError:
        raise
    except FleetError:
        return False


def _end_ticket(folder: Path, error: FleetError) -> None:
    with suppress(OSError):
        if ticket := ticket_of(folder):
            ticket.end("failed", f"It did not start. {error.cause}", f"{error.fix} {RESUME_SWEEP}")


def serve(name: str) -> None:
    folder = Path(name)
    queue = decode(Queue, read_json(folder / QUEUE_FILE), folder / INPUTS)
    (folder / QUEUE_FILE).unlink()
    with runner_lock(folder).acquire(poll_interval=0.005):
        Runner(queue, folder).serve()
        remove_tree(folder)
    with suppress(OSError):
        folder.with_suffix(".lock").unlink()
