"""The first of Fleet to run on a host. Sent as text, so it uses the standard library alone.

It unpacks the rest of Fleet, and then serves the laptop's calls until the connection closes. A
message in either direction is a line of JSON, followed by as many bytes as its `size` says.
"""

from __future__ import annotations

import hashlib
import importlib
import io
import json
import os
import platform
import shutil
import sys
import tempfile
import threading
import time
import traceback
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

# Whatever a login script prints comes before this line.
GREETING = b"fleet-greeter-1\n"
BEAT_SECONDS = 5


class Server:
    def __init__(self) -> None:
        # Keep the connection to ourselves: no child process may read it or print into it.
        self._requests = os.fdopen(os.dup(0), "rb")
        self._answers = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._sending = threading.Lock()
        self._session: Any = None
        self.root = Path()
        self.last_request = time.monotonic()

    def send(self, message: dict[str, Any], payload: bytes = b"") -> None:
        """If the laptop has gone, the work in hand is still finished."""
        line = json.dumps({**message, "size": len(payload)}).encode() + b"\n"
        with self._sending, suppress(OSError):
            self._answers.write(line + payload)
            self._answers.flush()

    def serve(self) -> None:
        self._answers.write(b"\n" + GREETING)
        self.send({"result": {"python": sys.version_info[:2], "machine": platform.machine()}})
        threading.Thread(target=self._beat, daemon=True).start()
        for line in self._requests:
            if not line.endswith(b"\n"):
                return
            request = json.loads(line)
            payload = self._requests.read(request["size"])
            if len(payload) < request["size"]:
                return
            self.last_request = time.monotonic()
            try:
                self._answer(request["call"], request["arguments"], payload)
            except Exception as error:
                self.send({"error": _described(error)})

    def _answer(self, name: str, arguments: dict[str, Any], payload: bytes) -> None:
        if payload:
            arguments["payload"] = payload
        module, _, function = name.rpartition(".")
        if module:
            service = importlib.import_module(f"fleet.places.ssh.service.{module}")
            result = getattr(service, function)(self._session, **arguments)
        else:
            result = getattr(self, function)(**arguments)
        result, content = result if isinstance(result, tuple) else (result, b"")
        self.send({"result": result}, content)

    def _beat(self) -> None:
        while True:
            time.sleep(BEAT_SECONDS)
            self.send({})

    def settle(self, root: str) -> None:
        self.root = Path(root).expanduser().resolve()
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.environ["FLEET_CACHE_DIR"] = str(self.root / "cache")
        os.environ["FLEET_STATE_DIR"] = str(self.root / "state")

    def use(self, archives: list[str]) -> list[str]:
        """Makes the archives importable. Returns those that must be sent first."""
        folders = [self.root / "code" / name[:20] for name in archives]
        missing = [name for index, name in enumerate(archives) if not folders[index].is_dir()]
        if not missing:
            for folder in folders:
                os.utime(folder)
            sys.path[:0] = map(str, folders)
            importlib.invalidate_caches()
        return missing

    def unpack(self, payload: bytes) -> None:
        (self.root / "code").mkdir(exist_ok=True)
        draft = tempfile.mkdtemp(dir=self.root / "code")
        zipfile.ZipFile(io.BytesIO(payload)).extractall(draft)
        try:
            os.rename(draft, self.root / "code" / hashlib.sha256(payload).hexdigest()[:20])
        except OSError:  # Another connection was quicker.
            shutil.rmtree(draft)

    def begin(self) -> None:
        self._session = importlib.import_module("fleet.places.ssh.service.session").Session(self)


def _described(error: Exception) -> dict[str, Any]:
    known = {name: getattr(error, name, None) for name in ("cause", "fix", "exit_code")}
    if known["fix"]:
        return known
    if isinstance(error, OSError):
        fix = "Check its free disk space and permissions; --host-dir names another folder."
        return {"cause": f"The system refused: {error}.", "fix": fix, "exit_code": 3}
    return {"cause": traceback.format_exc(), "fix": "This is a fault in Fleet.", "exit_code": 1}


if __name__ == "__main__":
    Server().serve()
