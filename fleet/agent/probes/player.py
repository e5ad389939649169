"""Draws, and crashes, in the surroundings that a Unity player would have."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from fleet.agent import processes
from fleet.agent.probes.reporting import report
from fleet.agent.warden.display import Display, driver_variables
from fleet.agent.warden.host_cores import fetch_host_core
from fleet.agent.warden.leavings import Leavings
from fleet.agent.warden.player import Player
from fleet.agent.warden.view import View

_SECONDS = 120


def _renderer(api: str, graphics: str, display: Display, scratch: Path) -> str:
    screen = display.variables(scratch, sys.stderr.buffer)
    drivers = driver_variables(graphics, vulkan=api == "vulkan")
    done = subprocess.run(
        [sys.executable, "-m", "fleet.agent.probes.renderers", api],
        env={**os.environ, "MESA_SHADER_CACHE_DIR": str(scratch), **screen, **drivers},
        capture_output=True,
        timeout=_SECONDS,
    )
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()[-400:]
        raise OSError(said or f"the driver crashed (status {done.returncode})")
    return done.stdout.decode(errors="replace").strip()


def _crash(scratch: Path) -> str:
    program, began = scratch / "crashing" / "crash", time.time()
    program.parent.mkdir()
    program.write_text("#!/bin/sh\nkill -SEGV $$\n")
    program.chmod(0o755)
    view = View(scratch / "attempt-0", program)
    view.fill()
    player = Player(view, [], {}, sys.stderr.buffer)
    player.wait(_SECONDS)
    core = Leavings(view.written()).core or view.temporary / "core"
    why_not = None if core.exists() else fetch_host_core(core, began, player.pid)
    if why_not:
        raise OSError(why_not)
    return f"a crash left a dump of {core.stat().st_size // 1000:,} kB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphics", required=True)
    parser.add_argument("--vulkan", action="store_true")
    parser.add_argument("--scratch", type=Path, required=True)
    given, display = parser.parse_args(), Display()
    apis = [] if given.graphics == "none" else ["opengl", *(["vulkan"] if given.vulkan else [])]
    try:
        for api in apis:
            report(api, partial(_renderer, api, given.graphics, display, given.scratch))
        report("crash-dump", partial(_crash, given.scratch))
    finally:
        processes.kill_descendants()


if __name__ == "__main__":
    main()
