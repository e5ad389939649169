"""Starts and ends the trainer's process, and copies its output."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from fleet.agent import cgroups, processes
from fleet.agent.heartbeats import Heartbeats
from fleet.agent.job import EXIT_CODES, Job, TrainerStart
from fleet.agent.redaction import Redactor
from fleet.agent.run_folder import RunFolder

# Past this size, trainer.log gets only the last lines of each trainer.
LARGEST_LOG = 256 << 20
_LAST_LINES = 200
_LONGEST_LINE = 1 << 16
_PYTHON_SETTINGS = {
    "PYTHONUTF8": "1",
    # Python then prints every thread's stack when it gets SIGABRT.
    "PYTHONFAULTHANDLER": "1",
    # ML-Agents sets up behaviours and teams in a set's order, so --seed alone would not repeat.
    "PYTHONHASHSEED": "0",
}
_STACK_SECONDS = 2
_INTERRUPTION = re.compile(r"KeyboardInterrupt|\S*UnityCommunicatorStoppedException")


def lay_out_work(work: Path, job: Job, inputs: Path, folder: RunFolder) -> None:
    """Gives the trainer the relative paths that it would have anywhere, since it records them."""
    (work / "inputs").symlink_to(inputs)
    for name, target in job.links.items():
        (folder.path / target).mkdir(parents=True, exist_ok=True)
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).symlink_to(folder.path / target)


def as_trainers_code(code: int, last_lines: list[str], *, stopping: bool) -> int:
    """What Fleet's own trainer would have exited with, where the user's command gave `code`."""
    if not stopping:
        return EXIT_CODES["failed"] if code == EXIT_CODES["stopped"] else code
    was_interrupted = any(_INTERRUPTION.match(line) for line in last_lines[-1:])
    is_orderly = was_interrupted or code in (0, -signal.SIGINT, 128 + signal.SIGINT)
    return EXIT_CODES["stopped"] if is_orderly else code


def _prepare_child() -> None:
    processes.signal_when_parent_dies(signal.SIGKILL)
    signal.pthread_sigmask(signal.SIG_BLOCK, processes.STOP_SIGNALS)


class TrainerProcess:
    def __init__(self, work: Path, start: TrainerStart, log: Path, job: Job) -> None:
        start.save(work)
        self._redactor = Redactor([*job.trainer_variables.values(), *job.player_variables.values()])
        variables = {**os.environ, "HOME": str(work), **_PYTHON_SETTINGS, **job.trainer_variables}
        self.heartbeats = Heartbeats.create(work, workers=len(start.earlier_players))
        self.has_trained = False
        self._last: deque[bytes] = deque(maxlen=_LAST_LINES)
        self._kills_before = cgroups.oom_kills()
        self._process = subprocess.Popen(
            [sys.executable, "-u", "-m", "fleet.agent.trainer"],
            cwd=work,
            # The user may have no entry in the image, and torch asks for a name.
            env={"USER": "fleet", **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            preexec_fn=_prepare_child,
        )
        self._copying = threading.Thread(target=self._copy_output, args=(log,), daemon=True)
        self._copying.start()

    @property
    def code(self) -> int | None:
        return self._process.poll()

    @property
    def out_of_memory(self) -> bool:
        return self.code == -signal.SIGKILL and cgroups.oom_kills() > self._kills_before

    @property
    def last_lines(self) -> list[str]:
        lines = (line.decode(errors="replace").rstrip() for line in list(self._last))
        return [line for line in lines if line]

    def interrupt(self, *, whole_group: bool) -> None:
        """SIGINT makes it save. `whole_group` reaches a trainer under a shell script too."""
        with suppress(OSError):
            (os.killpg if whole_group else os.kill)(self._process.pid, signal.SIGINT)

    def abort(self, worker: int | None = None) -> None:
        """Ends the trainer, or the worker with this process id, with its stacks in the log."""
        with suppress(OSError):
            for number in (signal.SIGABRT, signal.SIGCONT):
                os.kill(worker, number) if worker else os.killpg(self._process.pid, number)
            time.sleep(_STACK_SECONDS)
            os.kill(worker, signal.SIGKILL) if worker else self._process.kill()

    def kill(self) -> int:
        """Kills the whole process group, since forked workers outlive their parent."""
        with suppress(OSError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._copying.join(5)
        return self._process.wait(30)

    def _copy_output(self, log: Path) -> None:
        output, left_out = self._process.stdout, 0
        assert output
        with output, log.open("ab", buffering=0) as file:
            for line in iter(lambda: self._redactor.clean(output.readline(_LONGEST_LINE)), b""):
                self._last.append(line)
                with suppress(OSError):
                    if file.tell() < LARGEST_LOG:
                        file.write(line)
                    else:
                        left_out += 1
                with suppress(OSError):
                    os.write(sys.stdout.fileno(), line)
            if left_out:
                last = list(self._last)[-left_out:]
                with suppress(OSError):
                    file.write(b"[Fleet left out %d lines here]\n" % (left_out - len(last)))
                    file.write(b"".join(last))
