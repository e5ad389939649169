"""Why a host cannot be reached, in the same words for either SSH client."""

import re
from dataclasses import dataclass

from fleet.common.errors import HostError
from fleet.settings.hosts import Host


class ConnectionLost(HostError):
    pass


@dataclass(frozen=True)
class Failure:
    # What OpenSSH prints for it.
    pattern: str
    meaning: str
    fix: str

    def of(self, host: Host, said: object = "") -> ConnectionLost:
        detail = f" (ssh: {str(said)[:300]})" if str(said) else ""
        return ConnectionLost(f"Cannot reach {host.name}: {self.meaning}.{detail}", self.fix)


CHANGED_KEY = Failure(
    r"IDENTIFICATION HAS CHANGED|Host key for .* has changed",
    "its host key has changed, which may mean that someone is intercepting the connection",
    "If the machine was reinstalled or newly rented, remove the old key from known_hosts, as "
    "`ssh-keygen -R` does.",
)
REVOKED_KEY = Failure(
    r"REVOKED HOST KEY", "its host key is marked as revoked", "Ask its admin for a new one."
)
UNKNOWN_KEY = Failure(
    r"Host key verification failed",
    "its host key is not known",
    "Run this command, or ssh, once in a terminal, and check the key's fingerprint.",
)
OPEN_KEY_FILE = Failure(
    r"UNPROTECTED PRIVATE KEY|bad permissions",
    "ssh will not use a key file that others can read",
    "Make it private, as with `chmod 600`.",
)
NEEDS_TERMINAL = Failure(
    r"doesn't support PTY",
    "its address is a proxy that serves only terminals",
    'On RunPod, give the address and the port that the pod lists as "SSH over exposed TCP".',
)
REFUSED_LOGIN = Failure(
    r"Permission denied|Too many authentication failures",
    "it refused the login",
    "Check the user's name, and give --identity KEY. Without a terminal, a key that has a "
    "passphrase must be in ssh-agent, and no password can be asked: `fleet provision`, in a "
    "terminal, installs a key.",
)
UNKNOWN_NAME = Failure(
    r"Could not resolve hostname", "its name is not known", "Check the name and the SSH config."
)
CLOSED_PORT = Failure(
    r"Connection refused", "nothing listens on its SSH port", "Check the port, and that it is up."
)
NO_ANSWER = Failure(
    r"timed out|No route to host|Network is unreachable|not responding",
    "it does not answer",
    "Check that it is on, and the address, the VPN and the firewall.",
)
ENDED = Failure("", "the connection ended", "Check that ssh reaches it, and try again.")
# The first that matches is the cause.
_IN_ORDER = [
    *(CHANGED_KEY, REVOKED_KEY, UNKNOWN_KEY, OPEN_KEY_FILE, NEEDS_TERMINAL, REFUSED_LOGIN),
    *(UNKNOWN_NAME, CLOSED_PORT, NO_ANSWER, ENDED),
]


def failure_in(printed: str, host: Host) -> ConnectionLost:
    last = next((line.strip() for line in reversed(printed.splitlines()) if line.strip()), "")
    return next(it for it in _IN_ORDER if re.search(it.pattern, printed)).of(host, last)
