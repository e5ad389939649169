"""The status of a run that has a ticket, and taking such a run out of its queue."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

from fleet.common.file_lock import locked
from fleet.common.progress import Reporter
from fleet.places.queue import CANCELLED, RESUME_SWEEP
from fleet.runs.status import Status
from fleet.runs.tickets import Ticket, ticket_of

_QUEUE_LOST = {
    "state": "stopped",
    "cause": "Its queue ended before its turn, as happens when the machine restarts.",
    "fix": RESUME_SWEEP,
}


def with_ticket(status: Status, ticket: Ticket) -> Status:
    is_new = "launch" not in status.record or bool(status.record.get("abandoned"))
    if ticket.is_waiting:
        ending: dict[str, Any] = {"state": "queued", "cause": None, "fix": None, "ended": None}
    elif is_new or (ticket.ending and ticket.ending["state"] == "failed"):
        ending = ticket.ending or _QUEUE_LOST
    else:
        return status
    kept = {key: it for key, it in status.record.items() if key not in ("diagnosis", "excerpt")}
    return replace(
        status, record=kept | ending | {"run_id": ticket.run_id, "never_started": is_new}
    )


def holding_turn(folder: Path, reporter: Reporter) -> AbstractContextManager[None]:
    """Held while a run is started from its queue, and while it is taken out of it."""
    return locked(f"the turn of {folder}", reporter)


def leave_queue(folder: Path, launched: Callable[[], Status], reporter: Reporter) -> bool:
    """Returns whether the run was still waiting."""
    if not ticket_of(folder):
        return False
    with holding_turn(folder, reporter):
        ticket = ticket_of(folder)
        if not ticket or not ticket.is_waiting or launched().active:
            return False
        ticket.end(**CANCELLED)
        return True
