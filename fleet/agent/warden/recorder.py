"""Records a player's screen with ffmpeg, for `fleet eval --video`."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO

FRAMES_A_SECOND = 30
LARGEST_VIDEO = 1 << 30
_FINISH_SECONDS = 60


class Recorder:
    def __init__(self, target: Path, screen: Mapping[str, str], output: IO[bytes]) -> None:
        """`screen` has the variables of the display, all of which is recorded."""
        self._process = subprocess.Popen(
            [
                *("ffmpeg", "-loglevel", "error", "-f", "x11grab", "-draw_mouse", "0"),
                *("-framerate", str(FRAMES_A_SECOND), "-i", screen["DISPLAY"]),
                *("-codec:v", "libx264", "-preset", "veryfast", "-pix_fmt", "yuv420p"),
                *("-fs", str(LARGEST_VIDEO), "-movflags", "+faststart", str(target)),
            ],
            env={**os.environ, **{it: screen[it] for it in ("DISPLAY", "XAUTHORITY")}},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
        )

    def finish(self) -> None:
        if self._process.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                self._process.communicate(b"q", _FINISH_SECONDS)
