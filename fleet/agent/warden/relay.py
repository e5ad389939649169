"""The gRPC server that the player dials. It passes messages on, unparsed."""

from __future__ import annotations

import select
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import grpc

from fleet.agent import wire

_SERVICE = "communicator_objects.UnityToExternalProto"
# A message whose header has status 400. From either side it means "I am closing".
CLOSING = b"\x0a\x03\x08\x90\x03"
# Two of handshake, then the first observations.
_START_UP_CALLS = 3


class Relay:
    def __init__(self, worker: socket.socket, port: int) -> None:
        self._worker = worker
        self._one_call = threading.Lock()
        self._may_answer = threading.Event()
        self._may_answer.set()
        self.calls = 0
        # When the player was last answered. None while it waits for the trainer.
        self.silent_since: float | None = time.monotonic()
        self.player_quit = False
        self._cpu_per_call = 0.0
        self._last_cpu: tuple[float, int] | None = None
        self._threads = ThreadPoolExecutor(max_workers=2)
        self._server = grpc.server(
            self._threads,
            options=[
                ("grpc.max_receive_message_length", -1),
                ("grpc.max_send_message_length", -1),
                ("grpc.so_reuseport", 0),
            ],
        )
        handlers = {"Exchange": grpc.unary_unary_rpc_method_handler(self._exchange)}
        self._server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(_SERVICE, handlers)]
        )
        self.port: int = self._server.add_insecure_port(f"127.0.0.1:{port}")
        self._server.start()

    @property
    def started_up(self) -> bool:
        return self.calls >= _START_UP_CALLS

    @property
    def released(self) -> bool:
        """Whether the trainer has let go of this player."""
        watch = select.poll()
        watch.register(self._worker, select.POLLRDHUP)
        return not self.player_quit and bool(watch.poll(0))

    def note_cpu(self, seconds: float) -> None:
        """`seconds` is the player's total CPU time so far."""
        before, calls = self._last_cpu or (seconds, self.calls)
        if self.calls > calls:
            self._cpu_per_call = max(0.0, seconds - before) / (self.calls - calls)
        if self.calls > calls or not self._last_cpu:
            self._last_cpu = seconds, self.calls

    def cut_off(self) -> None:
        """Tells the worker at once that it has no player, and the player to close."""
        with suppress(OSError):
            self._worker.shutdown(socket.SHUT_RDWR)

    def hold(self) -> None:
        """Disconnects the worker, but keeps the player waiting so that it can still be dumped."""
        self._may_answer.clear()
        self.cut_off()

    def close(self) -> None:
        self.cut_off()
        self._may_answer.set()
        self._server.stop(0).wait(5)
        self._threads.shutdown(wait=False)
        self._worker.close()

    def _exchange(self, request: bytes, _context: object) -> bytes:
        with self._one_call:
            if request.startswith(CLOSING):
                self.player_quit = not self.released
                self.cut_off()
                return CLOSING
            self.calls += 1
            cost = wire.COST.pack(time.monotonic() - (self.silent_since or 0), self._cpu_per_call)
            self.silent_since = None
            try:
                self._worker.sendall(wire.frame(cost + request))
                return wire.read_frame(self._worker)
            except OSError:
                self._may_answer.wait()
                return CLOSING
            finally:
                self.silent_since = time.monotonic()
