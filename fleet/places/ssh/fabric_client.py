"""SSH through Fabric, for a laptop with no `ssh` and for a host that takes only a password.

All commands share one login.
"""

import logging
import socket
import subprocess
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import replace
from typing import Any

import fabric
import paramiko
from paramiko.ssh_exception import IncompatiblePeer, NoValidConnectionsError

from fleet.common.errors import InputError
from fleet.places.ssh import failures
from fleet.places.ssh.channels import BROKEN, ChannelStream
from fleet.places.ssh.forwarding import forwarding
from fleet.places.ssh.known_hosts import KnownHosts
from fleet.places.ssh.login import Login
from fleet.places.ssh.ssh_config import target_of
from fleet.places.ssh.targets import Target
from fleet.places.ssh.transport import CONNECT_SECONDS, Stream, Transport, asking
from fleet.settings.hosts import Host, checked_name

_KEEPALIVE_SECONDS = 10
# The host's service sends something every five seconds.
_DEAD_LINK_SECONDS = 40
_MOST_JUMPS = 8

# Otherwise paramiko prints a traceback for each failure that Fleet reports.
logging.getLogger("paramiko").addHandler(logging.NullHandler())


class Fabric(Transport):
    def __init__(self, host: Host, target: Target, *, tries_keys: bool = True) -> None:
        self.host = host
        self.target = target
        self._tries_keys = tries_keys
        # The connections to the jump hosts, and last to the host itself.
        self._chain: list[Any] = []

    def start(self, remote: str) -> Stream:
        return self._stream(remote, _DEAD_LINK_SECONDS)

    def run(self, remote: str, given: bytes, seconds: float) -> subprocess.CompletedProcess[bytes]:
        with closing(self._stream(remote, seconds)) as stream:
            with suppress(OSError):  # It may end without reading.
                stream.send(given)
            stream.end_input()
            try:
                printed = stream.output.read()
            except TimeoutError:
                raise failures.NO_ANSWER.of(self.host) from None
            status, errors = stream.outcome()
        if status is None:
            raise failures.ENDED.of(self.host)
        return subprocess.CompletedProcess(remote, status, printed, errors.encode())

    def raise_if_password_helps(self, printed: str) -> None:
        """It has asked for the password itself."""

    def forward(self, ours: int, theirs: int) -> AbstractContextManager[None]:
        return forwarding(ours, theirs, lambda: self._connection().transport)

    def command(self, remote: str, *, terminal: bool) -> list[str]:
        login = ["-l", self.target.user, "-p", str(self.target.port), "--", self.target.address]
        return ["ssh", "-t" if terminal else "-T", *login, remote]

    def interact(self, remote: str, *, terminal: bool) -> int:
        return int(self._connection().run(remote, pty=terminal, warn=True, encoding="utf-8").exited)

    def close(self) -> None:
        while self._chain:
            self._chain.pop().close()

    def _stream(self, remote: str, seconds: float) -> ChannelStream:
        try:
            channel = self._connection().transport.open_session(timeout=_DEAD_LINK_SECONDS)
            channel.settimeout(seconds)
            channel.exec_command(remote)
        except BROKEN as error:
            self.close()
            raise failures.ENDED.of(self.host, error) from None
        return ChannelStream(channel)

    def _connection(self) -> Any:
        with asking:
            if not (self._chain and self._chain[-1].is_connected):
                self.close()
                try:
                    for target in self._route(self.target):
                        self._log_in(target)
                except BaseException:
                    self.close()
                    raise
            return self._chain[-1]

    def _route(self, target: Target, depth: int = 0) -> list[Target]:
        if not (jumps := target.option("proxyjump")):
            return [target]
        if depth > _MOST_JUMPS:
            raise InputError(f"The ProxyJump of {self.host.name} goes in a circle.", "Mend it.")
        names = map(checked_name, jumps.split(","))
        first, *others = (target_of(replace(self.host, name=it, identity=None)) for it in names)
        return [*self._route(first, depth + 1), *others, target]

    def _log_in(self, target: Target) -> None:
        known, login = KnownHosts(self.host, target), Login(target, tries_keys=self._tries_keys)
        seconds = target.connect_seconds or CONNECT_SECONDS
        connection = fabric.Connection(
            target.address,
            user=target.user,
            port=target.port,
            # It is to read no settings of its own.
            config=fabric.Config(lazy=True, ssh_config=paramiko.SSHConfig()),
            gateway=self._chain[-1] if self._chain else target.option("proxycommand"),
            connect_timeout=seconds,
            connect_kwargs={
                "auth_strategy": login,
                "banner_timeout": seconds,
                "disabled_algorithms": {"keys": known.unwanted_algorithms},
            },
        )
        connection.client.set_missing_host_key_policy(known)
        try:
            connection.open()
        except BaseException as error:
            connection.client.close()
            if isinstance(error, BROKEN):
                raise _meaning(error).of(self.host, error) from None
            raise
        connection.transport.set_keepalive(_KEEPALIVE_SECONDS)
        if isinstance(connection.transport.sock, socket.socket):
            # Each call is a few small packets, which would wait for each other.
            connection.transport.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._chain.append(connection)
        self.password = login.password


def _meaning(error: Exception) -> failures.Failure:
    if isinstance(error, paramiko.AuthenticationException):
        return failures.REFUSED_LOGIN
    if isinstance(error, IncompatiblePeer) and "host key" in str(error):
        return failures.CHANGED_KEY
    if isinstance(error, socket.gaierror):
        return failures.UNKNOWN_NAME
    reasons = error.errors.values() if isinstance(error, NoValidConnectionsError) else [error]
    if any(isinstance(it, ConnectionRefusedError) for it in reasons):
        return failures.CLOSED_PORT
    is_silent = isinstance(error, OSError) or "banner" in str(error) or "No existing" in str(error)
    return failures.NO_ANSWER if is_silent else failures.ENDED
