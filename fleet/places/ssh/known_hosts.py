"""Verifies a host's key for Fabric, which by itself would accept any."""

import base64
import hmac
import re
import sys
from contextlib import suppress

import paramiko

from fleet.places.ssh.failures import CHANGED_KEY, REVOKED_KEY, UNKNOWN_KEY
from fleet.places.ssh.targets import Target
from fleet.places.ssh.transport import can_ask
from fleet.settings.hosts import Host

_ALGORITHMS = {
    "ssh-ed25519": ["ssh-ed25519"],
    "ssh-rsa": ["rsa-sha2-512", "rsa-sha2-256", "ssh-rsa"],
    **{f"ecdsa-sha2-nistp{bits}": [f"ecdsa-sha2-nistp{bits}"] for bits in (256, 384, 521)},
}
# A marker if any, the host's names, the kind of key, and the key.
_ENTRY = re.compile(r"^[ \t]*(?:(@\S+)[ \t]+)?([^#\s]\S*)[ \t]+(\S+)[ \t]+(\S+)", re.MULTILINE)


class KnownHosts(paramiko.MissingHostKeyPolicy):
    """paramiko is given no keys, so it asks this about every one, before any login."""

    def __init__(self, host: Host, target: Target) -> None:
        self._host, self._target = host, target
        files = [it for it in target.known_hosts_files if it.is_file()]
        text = "\n".join(it.read_text("utf-8-sig", "replace") for it in files)
        entries = [it for it in _ENTRY.findall(text) if _names(it[1], target.known_as)]
        self._known = {key: kind for marker, _, kind, key in entries if not marker}
        self._revoked = {key for marker, _, _, key in entries if marker == "@revoked"}

    @property
    def unwanted_algorithms(self) -> list[str]:
        """A host has keys of several kinds, and must show one of a kind that is known."""
        others = (names for kind, names in _ALGORITHMS.items() if kind not in self._known.values())
        return [name for names in others for name in names] if self._known else []

    def missing_host_key(
        self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey
    ) -> None:
        if key.get_base64() in self._revoked:
            raise REVOKED_KEY.of(self._host)
        if key.get_base64() in self._known:
            return
        if self._known:
            raise CHANGED_KEY.of(self._host)
        policy = self._target.new_key_policy
        may_ask = policy == "ask" and can_ask()
        if not (policy == "accept-new" or (may_ask and self._is_trusted(key))):
            raise UNKNOWN_KEY.of(self._host)
        self._remember(key)

    def _is_trusted(self, key: paramiko.PKey) -> bool:
        shown = f"{self._target.known_as} is new. Its {key.algorithm_name} key: {key.fingerprint}"
        print(f"{shown}\nTrust it? [yes/no] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() == "yes"

    def _remember(self, key: paramiko.PKey) -> None:
        path = self._target.known_hosts_files[0]
        with suppress(OSError):  # As with ssh, the login goes on.
            path.parent.mkdir(mode=0o700, exist_ok=True)
            lacks_end = path.is_file() and path.read_bytes()[-1:] not in (b"", b"\n")
            line = f"{self._target.known_as} {key.get_name()} {key.get_base64()}\n"
            with path.open("ab") as file:
                file.write((b"\n" if lacks_end else b"") + line.encode())


def _names(patterns: str, name: str) -> bool:
    """Whether an entry's list of patterns, or its hash, stands for this name."""
    if patterns.startswith("|1|"):
        with suppress(ValueError):
            salt, digest = map(base64.b64decode, patterns.split("|")[2:])
            return hmac.digest(salt, name.encode(), "sha1") == digest
        return False
    matching = [
        it
        for it in patterns.lower().split(",")
        if re.fullmatch(re.escape(it.lstrip("!")).replace(r"\*", ".*").replace(r"\?", "."), name)
    ]
    return bool(matching) and not any(it.startswith("!") for it in matching)
