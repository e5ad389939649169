"""Generates fleet/places/ssh/kits.json: the wheels that Fleet sends to a host, for each Python."""

import importlib.metadata
import json
from pathlib import Path

from fleet.software.pypi import solve_pip, with_hashes

PYTHONS = ["3.10", "3.11", "3.12", "3.13", "3.14", "3.15"]
KITS = {
    # Everything that fleet/places/ssh/service imports.
    "service": [
        *("docker>=7.2", "filelock", "jinja2", "platformdirs", "psutil", "pyyaml", "requests"),
        *("ahocorasick-rs; python_version < '3.15'", "zstandard"),
    ],
    # What installs a lock for the process runtime.
    "installer": [f"py-rattler=={importlib.metadata.version('py-rattler')}"],
    "ansible": [
        "ansible-core<2.21; python_version < '3.15'",
        "ansible-core>=2.22,<2.23; python_version >= '3.15'",
    ],
}

if __name__ == "__main__":
    locks = {
        python: {
            kit: with_hashes(solve_pip(wanted, python), python) for kit, wanted in KITS.items()
        }
        for python in PYTHONS
    }
    target = Path(__file__).resolve().parent.parent / "fleet/places/ssh/kits.json"
    target.write_text(json.dumps(locks, indent=1) + "\n")
