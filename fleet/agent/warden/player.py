"""The player's process: its command line, its surroundings, and how it is ended."""

from __future__ import annotations

import os
import resource
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from fleet.agent import processes
from fleet.agent.job import RESERVED_DISK
from fleet.agent.warden import FORK_VARIABLE
from fleet.agent.warden.view import View

POLL_SECONDS = 0.2
JOB_WORKERS = "-job-worker-count"
LARGEST_CORE = 16 << 30
_DUMP_SECONDS = 600
# A proxy would intercept the player's call to localhost. The rest point outside its own HOME.
_DROPPED = ("http_proxy", "https_proxy", "grpc_proxy", "all_proxy", "xdg_", "display", "wayland_")


def player_arguments(no_graphics: bool, port: int, log: Path, extra: Sequence[str]) -> list[str]:
    """What mlagents-learn would pass, except that a log file is always the attempt's own."""
    arguments = ["-nographics", "-batchmode"] if no_graphics else []
    arguments += ["--mlagents-port", str(port)]
    users = list(extra)
    flags = [index for index, word in enumerate(users) if word.lower() == "-logfile"]
    if not flags:
        arguments += ["-logFile", str(log)]
    for index in flags:
        if index + 1 < len(users) and not users[index + 1].startswith("-"):
            users[index + 1] = str(log)
    return arguments + users


def thread_variables(count: int) -> dict[str, str]:
    """Mesa and the numerical libraries would each start a thread for every core of the host."""
    names = ("LP_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
    return {name: os.environ.get(name, str(count)) for name in names}


class Player:
    def __init__(
        self, view: View, arguments: list[str], variables: Mapping[str, str], output: IO[bytes]
    ) -> None:
        inherited = {k: v for k, v in os.environ.items() if not k.lower().startswith(_DROPPED)}
        inherited.pop(FORK_VARIABLE, None)
        own = {
            "HOME": str(view.home),
            "TMPDIR": str(view.temporary),
            "MESA_SHADER_CACHE_DIR": str(view.temporary),
            "MONO_DISABLE_SHARED_AREA": "1",  # Each crash would leave a file in /dev/shm.
            # Mono would attach the gdb that is here for the core, and may then never die.
            "MONO_DEBUG": ",".join(filter(None, [inherited.get("MONO_DEBUG"), "no-gdb-backtrace"])),
        }
        self._folder = view.build
        # How long it was seen to take over its crash dump.
        self.dump_seconds = 0.0
        self.pid = 0  # 0 means this process, whose limit the player will inherit.
        self.fit_core_to_disk()
        self._process = subprocess.Popen(
            [str(view.executable), *arguments],
            cwd=view.build,
            env={**inherited, **own, **variables},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        self.pid = self._process.pid
        processes.offer_to_oom_killer(self.pid, 1000)

    def fit_core_to_disk(self) -> None:
        """Limits the size of a crash dump, which may share its disk with the checkpoints."""
        with suppress(OSError, ValueError):
            hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
            room = max(0, shutil.disk_usage(self._folder).free - RESERVED_DISK)
            soft = min(room, LARGEST_CORE, *([] if hard == resource.RLIM_INFINITY else [hard]))
            processes.set_limit(self.pid, resource.RLIMIT_CORE, soft, hard)

    @property
    def is_dumping(self) -> bool:
        """A large player takes seconds to write its core, and has not exited until then."""
        with suppress(OSError):
            return b"CoreDumping:\t1" in Path(f"/proc/{self.pid}/status").read_bytes()
        return False

    def wait(self, seconds: float) -> int | None:
        """The return code, negative for a signal; None if it still runs."""
        # Popen.wait polls in a tight loop, which dozens of wardens on one host would add up.
        deadline = time.monotonic() + seconds
        while self._process.poll() is None and time.monotonic() < deadline:
            time.sleep(min(seconds, POLL_SECONDS))
        return self._process.returncode

    def end(self, steps: Sequence[tuple[signal.Signals, float]] = ()) -> int:
        """Sends each signal and waits its time, then kills what is left."""
        for number, seconds in [*steps, (signal.SIGKILL, 30)]:
            deadline = time.monotonic() + _DUMP_SECONDS
            while self._process.poll() is None and self.is_dumping and time.monotonic() < deadline:
                time.sleep(0.05)
                self.dump_seconds += 0.05
            if self._process.poll() is None:
                with suppress(OSError):
                    os.killpg(self._process.pid, number)
                    os.killpg(self._process.pid, signal.SIGCONT)
                self.wait(seconds)
        code = self._process.poll()
        return -signal.SIGKILL if code is None else code
