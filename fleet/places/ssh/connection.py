"""One SSH session to a host, over which the laptop calls Fleet's service there."""

import queue
import re
import threading
from contextlib import ExitStack, nullcontext, suppress
from pathlib import Path
from typing import Any

from fleet.agent import rpc
from fleet.common.errors import FleetError, HostError, InputError
from fleet.common.filesets import File
from fleet.common.progress import Reporter
from fleet.places.ssh import kits, server
from fleet.places.ssh.failures import ConnectionLost, failure_in
from fleet.places.ssh.transport import Transport, asking, can_ask

DEFAULT_DIR = "~/.mlagents-fleet"
# Reads the server's source from the connection. Quoted so that every common login shell agrees.
_START = "python3 -I -c 'import sys;s=sys.stdin.buffer;exec(s.read(int(s.readline())))'"
_LOGIN_SECONDS = 45
_LOGIN_SECONDS_WITH_QUESTIONS = 300
_SILENCE_SECONDS = 24 * server.BEAT_SECONDS
_COMMAND_NOT_FOUND = 127
_ERRORS: dict[int, type[FleetError]] = {2: InputError, 3: HostError}


class NoPython(HostError):
    pass


class Connection:
    def __init__(self, transport: Transport, reporter: Reporter) -> None:
        self.host = host = transport.host
        self.transport = transport
        self.reporter = reporter
        self.bytes_sent = 0
        self.is_broken = False
        self._calling = threading.Lock()
        self._messages: queue.Queue[tuple[dict[str, Any], bytes] | None] = queue.Queue()
        self._kits: set[str] = set()
        self._before_greeting = b""
        self._resources = ExitStack()
        try:
            self._python = self._log_in()
            self.call("settle", root=host.dir or DEFAULT_DIR)
            self._use([kits.own_code(), *kits.wheels("service", self._python, reporter)])
            self.call("begin")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._resources.close()

    def need(self, kit: str) -> None:
        if kit not in self._kits:
            self._use(kits.wheels(kit, self._python, self.reporter))
            self._kits.add(kit)

    def call(self, name: str, /, payload: bytes = b"", **arguments: Any) -> Any:
        return self.exchange(name, payload, **arguments)[0]

    def exchange(self, name: str, /, payload: bytes = b"", **arguments: Any) -> tuple[Any, bytes]:
        """Returns the result, and the bytes that came with it."""
        with self._calling:
            if self.is_broken:
                raise ConnectionLost(f"The connection to {self.host.name} was lost.", "Try again.")
            try:
                self._write(rpc.pack({"call": name, "arguments": arguments}, payload))
                return self._await_result(_SILENCE_SECONDS)
            except BaseException as error:
                # After Ctrl-C the answer is still to come, and would be taken for the next one.
                self.is_broken = isinstance(error, ConnectionLost) or not isinstance(
                    error, FleetError
                )
                raise

    def _log_in(self) -> str:
        with asking if can_ask() else nullcontext():
            self._stream = self.transport.start(_START)
            self._resources.callback(self._stream.close)
            threading.Thread(target=self._read_messages, daemon=True).start()
            source = _server_source()
            self._write(b"%d\n" % len(source) + source)
            seconds = _LOGIN_SECONDS_WITH_QUESTIONS if can_ask() else _LOGIN_SECONDS
            hello, _ = self._await_result(seconds)
        python = "{}.{}".format(*hello["python"])
        if hello["machine"] != "x86_64":
            raise HostError(
                f"{self.host.name} is an {hello['machine']} machine.",
                "Unity's Linux player needs x86-64.",
            )
        if python not in kits.known_pythons():
            raise HostError(
                f"The python3 of {self.host.name} is {python}.",
                f"Fleet needs one of {', '.join(kits.known_pythons())} first on its PATH there.",
            )
        return python

    def _use(self, archives: list[File]) -> None:
        by_digest = {archive.digest: archive for archive in archives}
        if missing := self.call("use", archives=list(by_digest)):
            with self.reporter.step("Sending Fleet's own code"):
                for digest in missing:
                    with by_digest[digest].open() as archive:
                        self.call("unpack", archive.read())
            self.call("use", archives=list(by_digest))

    def _write(self, content: bytes) -> None:
        with suppress(OSError, EOFError, ValueError):  # The reader finds out why.
            self._stream.send(content)
            self.bytes_sent += len(content)

    def _read_messages(self) -> None:
        stream = self._stream.output
        with suppress(OSError, ValueError):
            while (line := stream.readline(1 << 16)) not in (server.GREETING, b""):
                self._before_greeting = line if line.strip() else self._before_greeting
            self._before_greeting = b"" if line else self._before_greeting
            while received := rpc.read_message(stream):
                self._messages.put(received)
        self._messages.put(None)

    def _await_result(self, seconds: float) -> tuple[Any, bytes]:
        with ExitStack() as step:
            while True:
                message, payload = self._next_message(seconds)
                if "result" in message:
                    return message["result"], payload
                if error := message.get("error"):
                    kind = _ERRORS.get(error["exit_code"], FleetError)
                    raise kind(f"{self.host.name}: {error['cause']}", error["fix"])
                if "step" in message:
                    step.close()
                    if message["step"]:
                        step.enter_context(self.reporter.step(message["step"]))
                for name in {"note", "warn", "detail"} & set(message):
                    getattr(self.reporter, name)(str(message[name]))

    def _next_message(self, seconds: float) -> tuple[dict[str, Any], bytes]:
        # In short waits, since on Windows a long one cannot be interrupted.
        for _ in range(int(seconds * 2)):
            with suppress(queue.Empty):
                if received := self._messages.get(timeout=0.5):
                    return received
                self._messages.put(None)
                raise self._why_ended()
        self._stream.kill()
        raise ConnectionLost(
            f"{self.host.name} has been silent for {seconds:g} s.",
            "Check the network and the host's load, and try again.",
        )

    def _why_ended(self) -> HostError:
        status, printed = self._stream.outcome()
        if status == _COMMAND_NOT_FOUND:
            return NoPython(
                f"{self.host.name} has no python3.",
                f"Run `fleet provision {self.host.name}`, or ask its admin to install python3.",
            )
        if status is None:
            self._stream.kill()
        self.transport.raise_if_password_helps(printed)
        return failure_in(self._before_greeting.decode(errors="replace") + printed, self.host)


def _server_source() -> bytes:
    framing, own = (Path(str(it.__file__)).read_bytes() for it in (rpc, server))
    return framing + re.sub(rb"(?m)^from (__future__|fleet\.).*$", b"", own)
