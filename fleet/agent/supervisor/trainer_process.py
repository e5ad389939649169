"""Starts and ends the trainer's process, and copies its output."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from fleet.agent import cgroups, processes
from fleet.agent.job import Job
from fleet.agent.run_folder import RunFolder


def lay_out_work(work: Path, job: Job, inputs: Path, folder: RunFolder) -> None:
    """Gives the trainer the relative paths that it would have anywhere, since it records them."""
    (work / "inputs").symlink_to(inputs)
    for name, target in job.links.items():
        (folder.path / target).mkdir(parents=True, exist_ok=True)
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).symlink_to(folder.path / target)


class TrainerProcess:
    def __init__(self, work: Path, control: Path, link: Path, log: Path) -> None:
        self._kills_before = cgroups.oom_kills()
        self._process = subprocess.Popen(
            [sys.executable, "-u", "-m", "fleet.agent.trainer", str(control), str(link)],
            cwd=work,
            # The user may have no entry in the image, and torch asks for a name.
            env={"USER": "fleet", **os.environ, "HOME": str(work), "PYTHONUTF8": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            preexec_fn=lambda: processes.signal_when_parent_dies(signal.SIGKILL),
        )
        self._copying = threading.Thread(target=self._copy_output, args=(log,), daemon=True)
        self._copying.start()

    @property
    def code(self) -> int | None:
        return self._process.poll()

    @property
    def out_of_memory(self) -> bool:
        return self.code == -signal.SIGKILL and cgroups.oom_kills() > self._kills_before

    def interrupt(self) -> None:
        """SIGINT makes it save. SIGTERM would not."""
        self._process.send_signal(signal.SIGINT)

    def kill(self) -> int:
        """Takes the whole group, since forked workers outlive their parent."""
        with suppress(OSError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._copying.join(5)
        return self._process.wait(30)

    def _copy_output(self, log: Path) -> None:
        assert self._process.stdout
        with log.open("ab", buffering=0) as file:
            for line in self._process.stdout:
                with suppress(OSError):
                    file.write(line)
                with suppress(OSError):
                    os.write(sys.stdout.fileno(), line)
