"""The steps of `fleet train`, which `fleet demo` shares."""

import shlex
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from fleet.agent.run_folder import RunFolder
from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.cli.training_arguments import TrainingArguments
from fleet.cli.watching import Watcher, report_end
from fleet.errors import ExitCode
from fleet.runs.launch import check_run_folder, launch
from fleet.runs.plan import HostFacts, Plan, make_plan
from fleet.runs.request import Request
from fleet.runs.run import Run
from fleet.runtimes.choice import choose_runtime

# One impatient extra Ctrl-C must not cost the model.
_INTERRUPTS_TO_KILL = 3


def add_detach(parser: Parser) -> None:
    parser.add_argument("--detach", action="store_true", help="return once the run has started")


def announced_plan(request: Request, host: HostFacts, output: Output) -> Plan:
    plan = make_plan(request, host)
    build = f"{request.executable.name}: " if request.executable else ""
    output.note(
        f"{build}{request.release.name}, mlagents {plan.lock.mlagents} "
        f"({plan.lock.variant}), graphics {'xvfb' if plan.xvfb else 'none'}, {host.runtime} runtime"
    )
    for warning in plan.warnings:
        output.warn(warning)
    return plan


def train(given: TrainingArguments, output: Output) -> int:
    request = given.request()
    check_run_folder(request, output)
    runtime = choose_runtime(request.settings.runtime, output)
    plan = announced_plan(request, runtime.facts(), output)
    prepared = runtime.prepare(plan)
    watcher = Watcher(RunFolder(request.folder), output)
    with _counted_interrupts() as interrupts:
        run = launch(plan, runtime, prepared, output)
        if given.own.detach and not interrupts:
            _report_detached(run, output, given.own.json)
            return ExitCode.FINISHED
        status = watcher.watch(run, _Stopper(run, interrupts, output).act)
    report_end(status, output, given.own.json)
    return status.exit_code


@contextmanager
def _counted_interrupts() -> Iterator[list[int]]:
    received: list[int] = []
    before = {
        number: signal.signal(number, lambda got, _: received.append(got))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class _Stopper:
    def __init__(self, run: Run, interrupts: list[int], output: Output) -> None:
        self._run = run
        self._interrupts = interrupts
        self._output = output
        self._answered = 0

    def act(self) -> None:
        count = len(self._interrupts)
        if count == self._answered:
            return
        if not self._answered:
            self._output.note("Stopping: saving a checkpoint and the model.", "bold")
            self._run.ask_to_stop()
        elif count < _INTERRUPTS_TO_KILL:
            self._output.note("Still saving. Press Ctrl-C once more to end it without saving.")
        else:
            self._run.kill()
        self._answered = count


def _report_detached(run: Run, output: Output, as_json: bool) -> None:
    status = run.status()
    name = shlex.quote(status.run_id)
    output.note(f"Started. Watch it with `fleet attach {name}`; end it with `fleet stop {name}`.")
    if as_json:
        print_json(status.as_json())
