"""Plays a run's model for some episodes, in a run of its own that is then removed."""

import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from fleet.agent.run_folder import VIDEO
from fleet.api.arguments import arguments_of, with_results_dir
from fleet.api.played_model import PlayedModel
from fleet.api.progress import Callback, CallbackReporter
from fleet.api.starting import make_ready
from fleet.common.errors import FleetError, InputError, as_fleet_errors
from fleet.common.ownership import give_to_user, make_folder
from fleet.common.progress import Reporter
from fleet.places.interface import Run
from fleet.places.registry import place_for
from fleet.request.arguments import Arguments
from fleet.request.request import Evaluation
from fleet.request.spec import PathName, RunSpec
from fleet.runs.status import Status
from fleet.runs.tail import Tail
from fleet.settings import values
from fleet.settings.table import converted

EPISODES, MOST_EPISODES = 100, 1_000_000
_VIDEO_SIZE = {"width": 1280, "height": 720}
# The game's time follows the clock, so that the video plays at the game's own speed.
_REAL_TIME = {"time_scale": 1.0, "capture_frame_rate": 0, "target_frame_rate": 30}


@dataclass(frozen=True)
class EvaluatedBehavior:
    name: str
    episodes: int
    mean_reward: float | None
    std_reward: float | None
    # In decisions.
    mean_length: float | None
    mean_group_reward: float | None

    def __getitem__(self, key: str) -> Any:
        return vars(self)[key]


@dataclass(frozen=True)
class EvaluationResult:
    """The keys of `fleet eval --json`."""

    run_id: str
    # `best` or `latest`.
    model: str
    # False if the time ran out first.
    complete: bool
    behaviors: list[EvaluatedBehavior]
    lessons: list[dict[str, Any]]
    video: str | None

    def __getitem__(self, key: str) -> Any:
        return vars(self)[key]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Trial:
    """What `fleet eval` takes beside the flags of `fleet train`."""

    best: bool = False
    episodes: int | str = EPISODES
    lesson: int | str | None = None
    video: PathName | None = None
    timeout: float | str = "1h"


@as_fleet_errors()
def evaluate(
    run_id: str,
    *,
    best: bool = False,
    episodes: int = EPISODES,
    lesson: int | None = None,
    video: PathName | None = None,
    timeout: float | str = "1h",
    progress: Callback = None,
    **flags: Any,
) -> EvaluationResult:
    """`flags` are keywords of `RunSpec`. They replace those with which the run was trained."""
    trial = Trial(best, episodes, lesson, video, timeout)
    return evaluate_run(run_id, trial, RunSpec(**flags), CallbackReporter(progress))


def evaluate_run(run_id: str, trial: Trial, spec: RunSpec, reporter: Reporter) -> EvaluationResult:
    wanted = _checked(trial)
    timeout = converted(values.seconds, str(trial.timeout), "--timeout")
    model = PlayedModel.find(run_id, with_results_dir(arguments_of(spec)), reporter)
    with tempfile.TemporaryDirectory(prefix="fleet-eval-") as results:
        own_id = f"eval-{secrets.token_hex(4)}"
        model.copy_to(Path(results), own_id, best=trial.best)
        arguments = _arguments(model, spec, wanted, timeout, Path(results), own_id)
        with _playing(arguments, model, reporter) as run:
            status = _await_end(run, wanted.episodes, reporter)
            video = _save_video(run, status, Path(trial.video)) if trial.video else None
    behaviors = [EvaluatedBehavior(**it) for it in status.progress.get("evaluation", [])]
    complete = bool(behaviors) and all(it.episodes >= wanted.episodes for it in behaviors)
    if not complete:
        reporter.warn(
            "The time ran out before all episodes had ended, so short ones count for more. "
            "--timeout gives it longer."
        )
    kind = "best" if trial.best else "latest"
    return EvaluationResult(run_id, kind, complete, behaviors, status.lessons, video)


def _checked(trial: Trial) -> Evaluation:
    episodes = converted(values.whole_number(1, MOST_EPISODES), str(trial.episodes), "--episodes")
    lesson = trial.lesson
    lesson = None if lesson is None else converted(values.whole_number(0), str(lesson), "--lesson")
    if trial.video and (Path(trial.video).suffix.lower() != ".mp4" or Path(trial.video).is_dir()):
        raise InputError(
            f"Cannot write a video to {trial.video}.", "Name a file that ends in .mp4."
        )
    if trial.video:
        make_folder(Path(trial.video).parent)
    return Evaluation(episodes, lesson, list(_VIDEO_SIZE.values()) if trial.video else None)


def _arguments(
    model: PlayedModel,
    spec: RunSpec,
    wanted: Evaluation,
    timeout: float,
    results: Path,
    run_id: str,
) -> Arguments:
    arguments = model.arguments(spec, results, (_VIDEO_SIZE | _REAL_TIME) if wanted.video else {})
    chosen = arguments.given.get("trainer", {})
    if wanted.video:
        wanted = replace(wanted, video=[chosen.get(name, it) for name, it in _VIDEO_SIZE.items()])
    settings = arguments.settings
    num_envs = 1 if wanted.video else min(model.num_envs, wanted.episodes)
    settings = replace(
        settings,
        num_envs=settings.num_envs if spec.num_envs else num_envs,
        hosts=tuple(replace(it, envs=None) for it in settings.hosts[:1]),
        graphics="xvfb" if wanted.video and settings.graphics == "auto" else settings.graphics,
        notify=None,
        spares=0,
        stop_after=timeout,
        stop_at_reward=None,
    )
    words = [f"--run-id={run_id}", f"--results-dir={results}", "--resume", "--inference"]
    return replace(
        arguments,
        settings=settings,
        for_trainer=[*arguments.for_trainer, *words],
        evaluation=wanted,
    )


@contextmanager
def _playing(arguments: Arguments, model: PlayedModel, reporter: Reporter) -> Iterator[Run]:
    with place_for(arguments.settings, reporter) as place:
        (ready,) = make_ready(arguments, place, reporter)
        request = ready.plans[0].request
        if model.build_hash not in (None, request.build.sha256):
            reporter.warn("This is not the build that the model was last trained with.")
        run = place.open(request.choices.run_id, request.folder)
        try:
            place.launch(ready.plans, ready.prepared)
            yield run
        finally:
            with suppress(FleetError):  # If its host is away, it ends there by its own timeout.
                if left := run.found():
                    if left.active:
                        run.kill()
                    run.remove(force=True)


def _await_end(run: Run, episodes: int, reporter: Reporter) -> Status:
    with reporter.step(f"Playing {episodes:,} episodes"):
        while (status := run.status()).active:
            counts = (it["episodes"] for it in status.progress.get("evaluation", []))
            reporter.detail(f"{min(counts, default=0):,} have ended")
            time.sleep(0.3)
    if status.state != "finished":
        record = status.record
        found = record.get("diagnosis") or {}
        is_known = found.get("cause") not in (None, "unknown")
        lines = [record.get("cause") or "It was stopped.", *record.get("excerpt", [])]
        cause = "\n  ".join([f"The evaluation did not finish. {lines[0]}", *lines[1:]])
        if status.state == "refused":
            raise InputError(cause, "Give --env the build that the model was trained with.")
        fix = f"{found['explanation']} {found['fix']}" if is_known else "Mend that, and try again."
        raise FleetError(cause, fix)
    return status


def _save_video(run: Run, status: Status, target: Path) -> str:
    """That of the last Unity player to leave one."""
    attempts = range(status.envs[0]["attempt"] or 0, -1, -1)
    names = (status.launch_file(f"fleet/envs/0/{it}/{VIDEO}") for it in attempts)
    if not (name := next(filter(run.size, names), None)):
        raise FleetError("No video was recorded.", "Check that the build is not a server build.")
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        with Path(scratch, VIDEO).open("wb") as draft:
            draft.writelines(iter(Tail(run.read, name).read, b""))
        shutil.move(draft.name, target)
    give_to_user(target)
    return str(target.absolute())
