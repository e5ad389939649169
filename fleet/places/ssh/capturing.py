"""Takes a snapshot on a host."""

from typing import Any

from fleet.common.errors import HostError
from fleet.places.ssh.openssh import Ssh
from fleet.settings.hosts import Host
from fleet.software.capturing import run_capture, snapshot_from

_COMMAND_NOT_FOUND = 127


def capture_host(host: Host, python: str | None, build: str | None) -> dict[str, Any]:
    """Leaves nothing there. A login shell has the user's own PATH."""
    ssh = Ssh.to(host)
    done = run_capture(ssh.command("sh -lc 'exec python3 -'"), python, build)
    if done.returncode == _COMMAND_NOT_FOUND:
        raise HostError(f"{host.name} has no python3.", f"Run `fleet provision {host.name}`.")
    if done.returncode == 255:
        raise ssh.failure(done.stderr.decode(errors="replace"))
    return snapshot_from(host.name, done)
