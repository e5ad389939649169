"""Logs in for Fabric: with the agent's keys, then the key files, then a password."""

import getpass
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import paramiko
from cryptography.exceptions import UnsupportedAlgorithm

from fleet.places.ssh.targets import Target, public_file
from fleet.places.ssh.transport import can_ask

_PASSWORD_TRIES = 3
# What the user has typed, so that a command asks once. They are kept in memory only.
_passwords: dict[tuple[str, str, int], str] = {}
_unlocked: dict[Path, paramiko.PKey] = {}


class Login:
    """Serves paramiko as its `auth_strategy`."""

    def __init__(self, target: Target, *, tries_keys: bool) -> None:
        self.password: str | None = None
        self._target = target
        self._tries_keys = tries_keys

    def authenticate(self, transport: paramiko.Transport) -> None:
        try:
            methods = transport.auth_none(self._target.user)
        except paramiko.BadAuthenticationType as refusal:
            methods = refusal.allowed_types
        if "publickey" in methods and self._tries_keys:
            methods = self._offer_keys(transport, methods)
        if {"password", "keyboard-interactive"} & set(methods):
            self._offer_password(transport)
        if not transport.is_authenticated():
            raise paramiko.AuthenticationException(f"it takes {', '.join(methods)}")

    def _offer_keys(self, transport: paramiko.Transport, methods: list[str]) -> list[str]:
        """Returns the methods that the host still wants."""
        with ExitStack() as cleanup:
            held: Sequence[paramiko.PKey] = []
            # An agent that cannot be asked counts as none.
            with suppress(OSError, paramiko.SSHException):
                held = cleanup.enter_context(closing(paramiko.Agent())).get_keys()
            for key in self._keys(held):
                with suppress(paramiko.AuthenticationException):
                    return transport.auth_publickey(self._target.user, key)
        return methods

    def _keys(self, of_agent: Sequence[paramiko.PKey]) -> Iterator[paramiko.PKey]:
        files = [it for it in self._target.key_files if it.is_file()]
        public = b" ".join(it.read_bytes() for it in map(public_file, files) if it.is_file())
        takes_any = (self._target.option("identitiesonly") or "no").lower() != "yes"
        for key in of_agent:
            if takes_any or key.get_base64().encode() in public:
                yield key
        yield from filter(None, map(_private_key, files))

    def _offer_password(self, transport: paramiko.Transport) -> None:
        account = self._target.user, self._target.address, self._target.port
        question = "{}@{}'s password: ".format(*account)
        for _ in range(_PASSWORD_TRIES if can_ask() else 0):
            password = _passwords.pop(account, None) or getpass.getpass(question)
            with suppress(paramiko.AuthenticationException):
                transport.auth_password(self._target.user, password)
                self.password = _passwords[account] = password
                return


def _private_key(path: Path) -> paramiko.PKey | None:
    with suppress(ValueError, TypeError, UnsupportedAlgorithm, paramiko.SSHException):
        try:
            return _unlocked.get(path) or paramiko.PKey.from_path(path)
        except TypeError:  # It has a passphrase.
            if can_ask():
                # It wants bytes, whatever its annotation says.
                passphrase: Any = getpass.getpass(f"Passphrase for {path}: ").encode()
                return _unlocked.setdefault(path, paramiko.PKey.from_path(path, passphrase))
    return None
