"""Tells the user when a run goes on in another place than the one that last had it."""

from pathlib import Path

from fleet.common.findings import Finding, warning
from fleet.runs.entries import entry_of


def check_move(folder: Path, now: str | None) -> list[Finding]:
    """`now` names the new place, as an entry would."""
    entry = entry_of(folder)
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
