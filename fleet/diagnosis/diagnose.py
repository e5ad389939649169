"""Weighs what was found in the logs, and names one cause."""

import zlib
from dataclasses import dataclass, field, replace
from typing import Any

from fleet.common.errors import InputError
from fleet.diagnosis.exit_codes import decoded
from fleet.diagnosis.logs import Log, Sources
from fleet.diagnosis.scanning import Scan, Sighting
from fleet.diagnosis.signatures import Clue, Pattern, Signature, load_signatures

_MOST_EVIDENCE = 5
Found = dict[Pattern, Sighting]


@dataclass(frozen=True)
class Diagnosis:
    cause: str
    explanation: str
    fix: str
    # Each has `file`, `line` and `text`; a harmless one also `why`.
    evidence: list[dict[str, Any]] = field(default_factory=list)
    harmless: list[dict[str, Any]] = field(default_factory=list)


def diagnose(sources: Sources) -> Diagnosis:
    signatures = load_signatures()
    files = [_scan(log, signatures.patterns) for log in sources.logs]
    named = {name: _sightings(clue, files) for name, clue in signatures.named.items()}
    saved = _clean_end(files, signatures.named)
    is_healthy = sources.state != "failed" and (sources.state is not None or saved is not None)
    verdict = None
    for signature in signatures.causes:
        if (signature.even_if_finished or not is_healthy) and (shown := _fit(signature, files)):
            meanings = dict.fromkeys(filter(None, (decoded(it.text) for it in shown)))
            says = " ".join([signature.says, *meanings])
            verdict = Diagnosis(signature.id, says, signature.fix, list(map(_as_json, shown)))
            break
    verdict = verdict or (
        _healthy(sources.state, saved) if is_healthy else _unknown(named, sources)
    )
    blamed = {(it["file"], it["line"], it["text"]) for it in verdict.evidence}
    harmless = [
        _as_json(shown[0]) | {"why": signature.says}
        for signature in signatures.harmless
        if (shown := _fit(signature, files))
        and (shown[0].file, shown[0].line, shown[0].text) not in blamed
    ]
    return replace(verdict, harmless=harmless)


def _scan(log: Log, patterns: set[Pattern]) -> Found:
    try:
        with log.open() as stream:
            found = Scan(log.name, stream, patterns).sightings
    except (EOFError, zlib.error) as error:
        raise InputError(f"{log.name} is damaged: {error}.", "Unpack what is left of it.") from None
    return {key: replace(it, line=it.line + log.lines_before) for key, it in found.items()}


def _sightings(clue: Clue, files: list[Found]) -> list[Sighting]:
    return [found[pattern] for found in files for pattern in clue if pattern in found]


def _fit(signature: Signature, files: list[Found]) -> list[Sighting]:
    """The log lines that match the signature. Empty if it does not match."""
    if any(_sightings(clue, files) for clue in signature.unless):
        return []
    shown: dict[object, Sighting] = {}
    for clues in signature.when:
        each = [_sightings(clue, files) for clue in clues]
        for sightings in each if all(each) else []:
            for sighting in sightings[: _MOST_EVIDENCE // len(each)]:
                shown.setdefault(sighting.text, sighting)
    return list(shown.values())[:_MOST_EVIDENCE]


def _clean_end(files: list[Found], named: dict[str, Clue]) -> Sighting | None:
    """The last save, if every trainer's log ends in one, with no error since its last step.

    A model is also saved when a run is interrupted or fails, so the save alone proves nothing.
    """
    saves = []
    for found in files:
        step, saved, *trouble = (
            max(_sightings(named[name], [found]), default=None)
            for name in ("step", "saved", "interrupted", "traceback")
        )
        since = step.position if step else -1
        is_trainers = step or saved or any(trouble)
        if is_trainers and (
            not saved or saved.position < since or any(it and it.position > since for it in trouble)
        ):
            return None
        saves += [saved] if saved else []
    return saves[0] if saves else None


def _healthy(state: str | None, saved: Sighting | None) -> Diagnosis:
    says = {"running": "The run is going.", "stopped": "The run was stopped on request."}
    return Diagnosis(
        "none",
        says.get(state or "", "The run ended well, and saved its model."),
        "There is nothing to fix.",
        [_as_json(saved)] if saved else [],
    )


def _unknown(named: dict[str, list[Sighting]], sources: Sources) -> Diagnosis:
    shown = sorted(named["error"] or named["interrupted"], reverse=True)[:_MOST_EVIDENCE]
    if not sources.logs:
        says = "There is no log here."
    elif named["error"]:
        says = "Fleet does not know this fault. The last errors are shown."
    elif named["interrupted"]:
        says = "Training was interrupted with no error: by Ctrl-C, or the Unity player quit."
    else:
        says = "These logs show neither an error nor a finished run."
    fix = "Give the trainer's whole output and the Player logs together."
    if sources.state == "failed":
        fix = "Read the end of fleet/trainer.log, and of the players' logs in fleet/envs."
    return Diagnosis("unknown", says, fix, list(map(_as_json, shown)))


def _as_json(sighting: Sighting) -> dict[str, Any]:
    return {"file": sighting.file, "line": sighting.line, "text": sighting.text}
