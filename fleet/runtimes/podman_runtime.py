"""Runs a plan on Podman, through its service that speaks Docker's API."""

import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

from docker import DockerClient

from fleet.common.versions import version_key
from fleet.runtimes.docker_runtime import DockerRuntime
from fleet.runtimes.engine import connect
from fleet.runtimes.interface import Unusable
from fleet.runtimes.machine import this_machine

_OLDEST = (4, 3)
_START_SECONDS = 60
# It ends when its input closes, and so with this process. Containers do not need it to go on.
_SERVE = (
    'podman system service --time 0 "unix://$1/socket" 2> "$1/log" || touch "$1/ended" &'
    ' cat > /dev/null; trap "" TERM; rm -r "$1"; kill 0'
)


class _Service:
    """One for the whole process."""

    def __init__(self) -> None:
        self._starting = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._folder = Path()

    def address(self) -> str:
        with self._starting:
            if not self._process or (self._folder / "ended").exists():
                self._start()
            return f"unix://{self._folder}/socket"

    def _start(self) -> None:
        if self._process:
            self._process.communicate()
        # A socket's path holds about 100 bytes, so this cannot lie under a long TMPDIR.
        folder = self._folder = Path(tempfile.mkdtemp(prefix="fleet-podman-", dir="/tmp"))
        self._process = subprocess.Popen(
            ["sh", "-c", _SERVE, "sh", folder],
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        deadline = time.monotonic() + _START_SECONDS
        while not (folder / "socket").exists():
            if (folder / "ended").exists() or time.monotonic() > deadline:
                said = " ".join((folder / "log").read_text(errors="replace").split())[-300:]
                raise Unusable(f"Podman does not start ({said})", "See what `podman info` says.")
            time.sleep(0.02)


_service = _Service()


def has_podman() -> bool:
    return sys.platform == "linux" and bool(shutil.which("podman"))


class PodmanRuntime(DockerRuntime):
    name = "podman"

    def _connect(self, *, only_builds: bool) -> tuple[DockerClient, dict[str, Any]]:
        if not has_podman():
            raise Unusable("there is no Podman", "Install it, on a machine with Linux.")
        client, info = connect(_service.address(), only_builds=only_builds)
        if version_key(info["ServerVersion"]) < _OLDEST:
            raise Unusable(f"Podman is at {info['ServerVersion']}", "Fleet needs 4.3 or later.")
        own = client.api.get(f"{client.api.base_url}/v4.0.0/libpod/info").json()["host"]
        if own["security"]["rootless"] and len(own["idMappings"]["uidmap"] or []) < 2:
            raise Unusable(
                "Podman has no range of user ids for you",
                "Ask the admin to install uidmap, and to add you to /etc/subuid and /etc/subgid.",
            )
        return client, info

    def machine(self) -> dict[str, str]:
        return this_machine()  # Podman makes up a new id each time.
