"""A small parent process that outlives an out-of-memory kill of the warden.

Short of memory, the kernel takes the player first, but may take the warden a moment later. A
restarted container would have lost the kernel's count of kills, and with it the cause.
"""

from __future__ import annotations

import os
import signal
import sys
from contextlib import suppress
from functools import partial

from fleet.agent import cgroups, processes

_MOST_KILLS = 1000


def fork_under_witness() -> bool:
    """Returns only in a child, saying whether the one before it was killed for memory."""
    processes.adopt_orphans()
    for deaths in range(_MOST_KILLS):
        kills_before = cgroups.oom_kills()
        child = os.fork()
        if child == 0:
            processes.signal_when_parent_dies(signal.SIGTERM)
            processes.offer_to_oom_killer(os.getpid(), 500)
            return deaths > 0
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, partial(_pass_on, child))
        _, status = os.waitpid(child, 0)
        processes.kill_descendants()
        if os.WIFEXITED(status):
            sys.exit(os.WEXITSTATUS(status))
        if os.WTERMSIG(status) != signal.SIGKILL or cgroups.oom_kills() == kills_before:
            break
    sys.exit(1)


def _pass_on(child: int, number: int, _frame: object) -> None:
    with suppress(OSError):
        os.kill(child, number)
