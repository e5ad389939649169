"""Tells the user when a run goes on in another place than the one that last had it."""

from pathlib import Path

from fleet.common.findings import Finding, warning
from fleet.runs.entries import entry_of
from fleet.settings.table import Settings


def check_move(folder: Path, settings: Settings) -> list[Finding]:
    entry = entry_of(folder)
    host = settings.hosts[0].name if settings.hosts else None
    now = "Kubernetes" if settings.runtime == "kubernetes" else host
    if not entry or not entry.elsewhere or entry.elsewhere == now:
        return []
    flag = "--runtime kubernetes" if entry.cluster else f"--host {entry.elsewhere}"
    return [
        warning(
            "run-moves",
            f"{entry.run_id} was on {entry.elsewhere}, and moves to {now or 'this machine'}.",
            f"To stay there, add {flag}. The copy there remains until `fleet rm`.",
        )
    ]
