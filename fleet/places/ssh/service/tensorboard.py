"""Runs TensorBoard on the host's loopback while the laptop watches."""

import threading
import time

from fleet.places.ssh.service.session import Session

# sshd may take hours to notice a laptop that vanished.
_IDLE_SECONDS = 120


def serve(session: Session, run_id: str, levels_up: int) -> int:
    port = session.held.enter_context(session.run(run_id).tensorboard(levels_up))

    def close_when_idle() -> None:
        while time.monotonic() - session.laptop.last_request < _IDLE_SECONDS:
            time.sleep(5)
        session.held.close()

    threading.Thread(target=close_when_idle, daemon=True).start()
    return port
