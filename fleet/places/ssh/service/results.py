"""Serves a run folder to the laptop, and takes one from it."""

from typing import Any

from fleet.agent.results import Results
from fleet.agent.run_folder import RECORD_NAME
from fleet.common.codec import decode
from fleet.common.filesets import File, write_folder
from fleet.places.ssh.service.session import Session


def listing(session: Session, run_id: str) -> dict[str, Any]:
    return Results(session.folder(run_id)).listing()


def digest(session: Session, run_id: str, name: str, size: int) -> str | None:
    return Results(session.folder(run_id)).digest(name, size)


def pieces_of(session: Session, run_id: str, batch: list[Any]) -> tuple[list[Any], bytes]:
    return Results(session.folder(run_id)).pieces_of(batch)


def note_collected(session: Session, run_id: str, state: str) -> None:
    Results(session.folder(run_id)).note_collected(state)


def restore(session: Session, run_id: str, files: dict[str, Any]) -> None:
    """The record goes last, so that a copy that was cut short is made again."""
    sent = decode(dict[str, File], files, session.blobs)
    order = sorted(sent, key=lambda name: name == RECORD_NAME)
    write_folder({name: sent[name] for name in order}, session.folder(run_id))
