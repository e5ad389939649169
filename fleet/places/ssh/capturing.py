"""Takes a snapshot on a host."""

from contextlib import closing
from typing import Any

from fleet.common.errors import HostError
from fleet.common.progress import Reporter
from fleet.places.ssh.connections import Connections
from fleet.settings.hosts import Host
from fleet.software.capturing import CAPTURE_SECONDS, capture_script, snapshot_from

_COMMAND_NOT_FOUND = 127


def capture_host(
    host: Host, python: str | None, build: str | None, reporter: Reporter
) -> dict[str, Any]:
    """Leaves nothing there. A login shell has the user's own PATH."""
    with closing(Connections(reporter)) as connections:
        script = capture_script(python, build)
        done = connections.run(host, "sh -lc 'exec python3 -'", script, CAPTURE_SECONDS)
    if done.returncode == _COMMAND_NOT_FOUND:
        raise HostError(f"{host.name} has no python3.", f"Run `fleet provision {host.name}`.")
    return snapshot_from(host.name, done)
