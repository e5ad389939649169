"""Runs a command with the user's index and CA settings, which no image keeps.

Usage: with_settings.py SETTINGS_DIR COMMAND...

SETTINGS_DIR may hold `ca.pem`, a CA bundle, and `variables.json`, environment variables.
"""

import json
import os
import sys
from pathlib import Path

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    if (folder / "variables.json").is_file():
        os.environ.update(json.loads((folder / "variables.json").read_text()))
    if (folder / "ca.pem").is_file():
        for name in ("PIP_CERT", "REQUESTS_CA_BUNDLE"):
            os.environ[name] = str(folder / "ca.pem")
    os.execvp(sys.argv[2], sys.argv[2:])
