"""Tells the user when a run goes on in another place than the one that last had it."""

from pathlib import Path

from fleet.checks.findings import Finding, warning
from fleet.runs.records import record_of
from fleet.settings import Settings


def check_move(folder: Path, settings: Settings) -> list[Finding]:
    record = record_of(folder)
    host = settings.hosts[0].name if settings.hosts else None
    now = "Kubernetes" if settings.runtime == "kubernetes" else host
    if not record or not record.elsewhere or record.elsewhere == now:
        return []
    flag = "--runtime kubernetes" if record.cluster else f"--host {record.elsewhere}"
    return [
        warning(
            "run-moves",
            f"{record.run_id} was on {record.elsewhere}, and moves to {now or 'this machine'}.",
            f"To stay there, add {flag}. The copy there remains until `fleet rm`.",
        )
    ]
