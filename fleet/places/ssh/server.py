"""The first part of Fleet to run on a host. It unpacks the rest, and serves the laptop's calls.

It is sent as text, after the text of `fleet.agent.rpc`, so it may import nothing else of Fleet's.
"""

from __future__ import annotations

import hashlib
import importlib
import io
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

from fleet.agent.rpc import pack, pack_result, read_message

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

    def send(self, message: dict[str, Any]) -> None:
        self._write(pack(message))

    def serve(self) -> None:
        self._answers.write(b"\n" + GREETING)
        self.send({"result": {"python": sys.version_info[:2], "machine": platform.machine()}})
        threading.Thread(target=self._beat, daemon=True).start()
        for request, payload in iter(lambda: read_message(self._requests), None):
            self.last_request = time.monotonic()
            arguments = {**request["arguments"], **({"payload": payload} if payload else {})}
            try:
                self._write(pack_result(self._call(request["call"], arguments)))
            except Exception as error:
                self.send({"error": _described(error)})

    def _write(self, content: bytes) -> None:
        """If the laptop has gone, the work in hand is still finished."""
        with self._sending, suppress(OSError):
            self._answers.write(content)
            self._answers.flush()

    def _call(self, name: str, arguments: dict[str, Any]) -> Any:
        module, _, function = name.rpartition(".")
        if not module:
            return getattr(self, function)(**arguments)
        service = importlib.import_module(f"fleet.places.ssh.service.{module}")
        return getattr(service, function)(self._session, **arguments)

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
