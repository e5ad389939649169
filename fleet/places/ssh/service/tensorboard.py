"""Runs TensorBoard on the host's loopback while the laptop watches."""

import threading
import time
from contextlib import AbstractContextManager

from fleet.places.local.tensorboard import serving
from fleet.places.ssh.service.session import Session

# sshd may take hours to notice a laptop that vanished.
_IDLE_SECONDS = 120


def serve(session: Session, run_id: str, levels_up: int) -> int:
    return _hold(session, session.run(run_id).tensorboard(levels_up))


def serve_several(session: Session, run_ids: list[str]) -> int:
    folders = {it: session.folder(it) for it in run_ids}
    for folder in folders.values():
        folder.mkdir(parents=True, exist_ok=True)  # A queued run has none yet.
    return _hold(session, serving(folders, session))


def _hold(session: Session, server: AbstractContextManager[int]) -> int:
    port = session.held.enter_context(server)

    def close_when_idle() -> None:
        while time.monotonic() - session.laptop.last_request < _IDLE_SECONDS:
            time.sleep(5)
        session.held.close()

    threading.Thread(target=close_when_idle, daemon=True).start()
    return port
