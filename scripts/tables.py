"""Dumps the options and the config settings of every locked release into fleet/releases/.

A release that has the same as the one before it gets no file. Installs each one, without Docker.
"""

import subprocess
from pathlib import Path

from fleet.cli.output import Output
from fleet.releases.locks import Lock, trainers
from fleet.runtimes.cache import Cache, isolated_variables

SCRIPTS = Path(__file__).resolve().parent


def dumped(kind: str, release: str) -> bytes:
    prefix = Cache(Output()).python(Lock(release, "cpu"))[-1]
    command = [f"{prefix}/bin/python", "-Wignore", f"{SCRIPTS}/dump_{kind}.py"]
    return subprocess.check_output(command, env=isolated_variables(prefix))


if __name__ == "__main__":
    for kind in ("options", "settings"):
        last = b""
        for release in trainers():
            path = SCRIPTS.parent / "fleet/releases" / kind / f"{release}.json"
            table = b"" if kind == "settings" and "0.16." in release else dumped(kind, release)
            path.unlink(missing_ok=True)
            if table != last:
                path.write_bytes(last := table)
