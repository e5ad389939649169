"""Asks systemd whether the user's processes and containers end when they log out."""

import getpass
import subprocess
from collections.abc import Iterator
from contextlib import suppress

from fleet.common.findings import Finding, warning


def logout_findings(*, of_processes: bool, of_own_engine: bool) -> Iterator[Finding]:
    """`of_own_engine` is for a rootless engine, which runs among the user's own services."""
    if not (of_processes or of_own_engine):
        return
    user = getpass.getuser()
    if of_own_engine and _logind("show-user", user).get("Linger") == "no":
        yield warning(
            "host-logout",
            "Its rootless engine stops when you log out, and a detached run with it.",
            "Run `loginctl enable-linger` there, once.",
        )
    settings = _logind("show-session") if of_processes else {}
    spared, only = (settings.get(it, "").split() for it in ("KillExcludeUsers", "KillOnlyUsers"))
    is_killed = user in only if only else settings.get("KillUserProcesses") == "yes"
    if is_killed and user not in (spared or ["root"]):
        yield warning(
            "host-logout",
            "It ends your processes when you log out, and with them a detached run or a queue.",
            "Ask its admin to add you to KillExcludeUsers in logind.conf.",
        )


def _logind(*question: str) -> dict[str, str]:
    with suppress(OSError, subprocess.SubprocessError):
        answer = subprocess.run(["loginctl", *question], capture_output=True, timeout=30).stdout
        lines = (it.partition("=") for it in answer.decode(errors="replace").splitlines())
        return {name: value for name, _, value in lines}
    return {}
