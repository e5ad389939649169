"""The virtual screen of one environment."""

from __future__ import annotations

import glob
import os
import secrets
import select
import struct
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from fleet.agent.job import GRAPHICS_VARIABLE

_SIZE = 1280, 1024
_START_SECONDS = 60
_ANY_ADDRESS = 0xFFFF
_MESA_EGL = "/usr/share/glvnd/egl_vendor.d/50_mesa.json"


class Display:
    """Started when first needed, and again if it has died."""

    def __init__(self) -> None:
        self._server: subprocess.Popen[bytes] | None = None
        self._variables: dict[str, str] = {}

    @property
    def pids(self) -> list[int]:
        return [self._server.pid] if self._server else []

    def variables(
        self, scratch: Path, output: IO[bytes], size: Sequence[int] | None = None
    ) -> dict[str, str]:
        if self._server is None or self._server.poll() is not None:
            self._start(scratch / "Xauthority", output, size or _SIZE)
        return self._variables

    def _start(self, authority: Path, output: IO[bytes], size: Sequence[int]) -> None:
        _write_cookie(authority)
        own, keymaps = _own_graphics()
        reader, writer = os.pipe()
        with open(reader, "rb") as announcement:
            with open(writer, "wb"):
                self._server = subprocess.Popen(
                    [
                        *("Xvfb", "-displayfd", str(writer), "-auth", str(authority)),
                        *("-screen", "0", "{}x{}x24".format(*size), "-nolisten", "tcp", "-noreset"),
                        *keymaps,
                    ],
                    pass_fds=[writer],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    # Xvfb and its keymap compiler are the system's, not the release's.
                    env={
                        "PATH": os.environ["PATH"],
                        "HOME": str(authority.parent),
                        # Xvfb may crash as it starts if it loads NVIDIA's EGL.
                        "__EGL_VENDOR_LIBRARY_FILENAMES": _MESA_EGL,
                        **own,
                    },
                )
            ready = select.select([announcement], [], [], _START_SECONDS)[0]
            number = announcement.readline().strip() if ready else b""
        if not number.isdigit():
            self._server.kill()
            self._server.wait()
            raise OSError("Xvfb did not start")
        self._variables = {"DISPLAY": f":{int(number)}", "XAUTHORITY": str(authority), **own}


def driver_variables(graphics: str, *, vulkan: bool) -> dict[str, str]:
    """Picks the card's drivers under `gpu`, and Mesa's software ones under `xvfb`."""
    if graphics == "gpu":
        return {"__GLX_VENDOR_LIBRARY_NAME": "nvidia", "VK_LOADER_DRIVERS_SELECT": "*nvidia*"}
    roots = [glob.escape(os.environ.get(GRAPHICS_VARIABLE, "")), ""]
    drivers = [it for root in roots for it in glob.glob(f"{root}/usr/share/vulkan/icd.d/lvp_icd*")]
    return {"VK_ICD_FILENAMES": ":".join(dict.fromkeys(drivers))} if vulkan and drivers else {}


def _own_graphics() -> tuple[dict[str, str], list[str]]:
    """The variables and arguments for an Xvfb and Mesa that Fleet unpacked, if it did."""
    root = os.environ.get(GRAPHICS_VARIABLE)
    if not root:
        return {}, []
    libraries = f"{root}/usr/lib/x86_64-linux-gnu"
    searched = [libraries, f"{root}/lib/x86_64-linux-gnu", os.environ.get("LD_LIBRARY_PATH")]
    variables = {
        "PATH": f"{os.environ['PATH']}:{root}/usr/bin",
        "LD_LIBRARY_PATH": ":".join(filter(None, searched)),
        "LIBGL_DRIVERS_PATH": f"{libraries}/dri:/usr/lib/x86_64-linux-gnu/dri",
    }
    keymaps = f"{root}/usr/share/X11/xkb"
    return variables, ["-xkbdir", keymaps] if os.path.isdir(keymaps) else []


def _write_cookie(path: Path) -> None:
    """Writes an X authority cookie, so that other users of the machine cannot open the screen."""
    fields = [b"", b"", b"MIT-MAGIC-COOKIE-1", secrets.token_bytes(16)]
    path.touch(mode=0o600)
    path.write_bytes(
        struct.pack("!H", _ANY_ADDRESS) + b"".join(struct.pack("!H", len(f)) + f for f in fields)
    )
