"""Copies a run's models for Unity into a folder, also while it trains and after it was killed."""

import hashlib
import json
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from fleet.agent.run_folder import KEPT_MODELS, SAVE_REQUEST
from fleet.common.errors import FleetError, InputError
from fleet.common.ownership import give_to_user, make_folder
from fleet.common.progress import Reporter
from fleet.places.interface import Run
from fleet.places.remote.fetching import local_path
from fleet.runs.copy_mark import refuse_incomplete
from fleet.runs.status import Status
from fleet.runs.tail import MOST_AT_ONCE, Tail

_SAVE_SECONDS = 120
_MOST_READINGS = 8


@dataclass(frozen=True)
class ExportedModel:
    behavior: str
    path: str
    # `best` or `latest`.
    kind: str
    # None where it is not known.
    step: int | None
    # The best model's mean reward, or its ELO.
    score: float | None


def export_models(run: Run, to: Path, *, best: bool, reporter: Reporter) -> list[ExportedModel]:
    """Each replaces the file of its name in one step. Unity's .meta beside that is not touched."""
    if to.resolve().is_relative_to(run.folder):
        raise InputError(f"{to} is inside the run's own folder.", "Give --to another folder.")
    if not run.status().host:
        refuse_incomplete(run.folder)
    await_save(run, reporter)
    for _ in range(_MOST_READINGS):
        kept = run.read(KEPT_MODELS, 0)
        chosen = _best(_parsed(kept)) if best else _latest(run, _parsed(kept), reporter)
        contents = [_read_whole(run, it.path) for it in chosen]
        if run.read(KEPT_MODELS, 0) == kept:
            break
    if not chosen or not all(contents):
        raise _no_model(run.status(), best)
    make_folder(to)
    return [_written(it, content, to) for it, content in zip(chosen, contents, strict=True)]


def await_save(run: Run, reporter: Reporter) -> None:
    """Only of a live training. The user's own trainer, or an older Fleet's, would not answer."""
    status = run.status()
    if (
        status.state != "running"
        or status.is_inference
        or "keeping_best_seconds" not in status.progress
    ):
        return
    with reporter.step("Asking the trainer for its present model"):
        run.ask_to_save()
        deadline = time.monotonic() + _SAVE_SECONDS
        while run.size(SAVE_REQUEST) and run.status().active:
            if time.monotonic() > deadline:
                reporter.warn(
                    "The trainer is in a long update. Taking the model that it saved last."
                )
                return
            time.sleep(0.2)


def _parsed(content: bytes) -> dict[str, Any]:
    with suppress(ValueError, TypeError):
        return dict(json.loads(content))
    return {}


def _best(kept: dict[str, Any]) -> list[ExportedModel]:
    """Here and in `_latest`, each path is relative to the run's folder."""
    return [
        ExportedModel(name, it["file"], "best", it["step"], it["score"])
        for name, it in kept.get("best", {}).items()
    ]


def _latest(run: Run, kept: dict[str, Any], reporter: Reporter) -> list[ExportedModel]:
    tops = {PurePosixPath(it).stem: it for it in reversed(run.status().models)}
    found = {name: ExportedModel(name, it, "latest", None, None) for name, it in tops.items()}
    for name, it in kept.get("latest", {}).items():
        top = _read_whole(run, tops[name]) if name in tops else b""
        # Otherwise mlagents-learn itself has gone on with the run since.
        if not top or hashlib.sha256(top).hexdigest() == it["newer_than"]:
            found[name] = ExportedModel(name, it["file"], "latest", it["step"], None)
    for model in (it for it in _best(kept) if it.behavior not in found):
        reporter.warn(f"{model.behavior} has no checkpoint, so this is its best model so far.")
        found[model.behavior] = model
    return [found[name] for name in sorted(found)]


def _read_whole(run: Run, name: str) -> bytes:
    """A file that takes several reads may be replaced between them, so it is read until equal."""
    local_path(run.folder, name)  # Refuses a name that leads out of the run's folder.
    before = None
    for _ in range(_MOST_READINGS):
        content = b"".join(iter(Tail(run.read, name).read, b""))
        if content == before or (len(content) < MOST_AT_ONCE and len(content) == run.size(name)):
            return content
        before = content
    raise FleetError(f"{name} changed each time that it was read.", "Try again.")


def _written(model: ExportedModel, content: bytes, folder: Path) -> ExportedModel:
    target = local_path(folder, PurePosixPath(model.path).name)
    draft = target.with_name(f".{target.name}.tmp")  # Unity imports no such file.
    try:
        draft.write_bytes(content)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    give_to_user(target)
    return ExportedModel(
        model.behavior, str(target.absolute()), model.kind, model.step, model.score
    )


def _no_model(status: Status, best: bool) -> InputError:
    cause = f"{status.run_id} has no {'best model' if best else 'model'}"
    if status.active:
        return InputError(f"{cause} yet.", "Try again once its agents have finished an episode.")
    if best and status.models:
        return InputError(f"{cause}: no episode ended, or none was kept.", "Leave out --best.")
    return InputError(f"{cause}.", "`fleet status` says how it ended.")
