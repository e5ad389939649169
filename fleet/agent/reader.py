"""Answers the laptop's calls from inside a pod that has a run's volume."""

from __future__ import annotations

import argparse
import json
import os
import signal
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from fleet.agent import rpc
from fleet.agent.publishing import settle
from fleet.agent.results import Results
from fleet.agent.run_folder import RunFolder, append_json, last_text, now
from fleet.agent.spans import read_span

_IDLE_SECONDS = 120
_RECENT_EVENTS = 16 << 20
_IN_USE = Path(tempfile.gettempdir(), "in-use")


class Reader(Results):
    payload = b""

    def overview(self) -> dict[str, Any]:
        return RunFolder(self._folder).overview()

    def read(self, name: str, offset: int, length: int) -> tuple[None, bytes]:
        with suppress(FileNotFoundError):
            return None, read_span(self._folder / name, offset, length)
        return None, b""

    def size(self, name: str) -> int:
        path = self._folder / name
        return path.stat().st_size if path.is_file() else 0

    def attempts(self, env: int) -> list[int]:
        return RunFolder(self._folder).live_or_training().attempts(env)

    def has(self, pattern: str) -> bool:
        return any(self._folder.glob(pattern))

    def write(self, name: str, offset: int) -> None:
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab" if offset else "wb") as file:
            file.write(self.payload)

    def note_once(self, kind: str, facts: dict[str, Any]) -> None:
        """Several commands may be watching, and each would note the same."""
        events = RunFolder(self._folder).latest().events
        if json.dumps(facts)[1:] not in last_text(events, _RECENT_EVENTS):
            append_json(
                events, {"time": now(), "kind": kind, "env": None, "attempt": None, **facts}
            )

    def interrupt(self) -> None:
        """The supervisor is its container's first process."""
        os.kill(1, signal.SIGINT)

    def end(self, state: str, cause: str) -> None:
        settle(RunFolder(self._folder))
        RunFolder(self._folder).latest().write_ends(state, cause)


def serve(reader: Reader) -> None:
    threading.Thread(target=_keep_pod, daemon=True).start()
    for call, payload in iter(lambda: rpc.read_message(sys.stdin.buffer), None):
        reader.payload = payload
        try:
            answer = rpc.pack_result(getattr(reader, call["name"])(**call["arguments"]))
        except OSError as error:
            answer = rpc.pack({"error": str(error)})
        sys.stdout.buffer.write(answer)
        sys.stdout.buffer.flush()


def _keep_pod() -> None:
    while True:
        with suppress(OSError):
            _IN_USE.touch()
        time.sleep(10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, nargs="?", help="without it, last while others read")
    given = parser.parse_args()
    if given.run:
        serve(Reader(given.run))
        return
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    _IN_USE.touch()
    while time.time() - _IN_USE.stat().st_mtime < _IDLE_SECONDS:
        time.sleep(1)


if __name__ == "__main__":
    main()
