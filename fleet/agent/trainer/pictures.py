"""Keeps a picture of what each camera sensor sees, and warns of one that sees nothing."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy
from mlagents import trainers
from PIL import Image

from fleet.agent.job import TrainerStart
from fleet.agent.run_folder import PICTURES
from fleet.agent.trainer.progress import Progress

# A scene may begin in the dark, so a sensor is blank only after so many looks, half a second apart.
_LOOKS = 10
_MOST_SENSORS = 16
_ONE_SHADE = 1.5 / 255


@dataclass
class _Sensor:
    number: int
    looks: int = 0
    has_seen: bool = False


class Pictures:
    def __init__(self, start: TrainerStart, progress: Progress) -> None:
        self._folder, self._progress = Path(start.run_folder), progress
        self._sensors: dict[tuple[str, int], _Sensor] = {}

    def look(self, manager: Any) -> None:
        for behavior, index, batch in _latest_pictures(manager):
            if len(self._sensors) < _MOST_SENSORS:
                self._sensors.setdefault((behavior, index), _Sensor(len(self._sensors)))
            sensor = self._sensors.get((behavior, index))
            if sensor and not sensor.has_seen:
                self._judge(sensor, batch, {"behavior": behavior, "sensor": index})

    def _judge(self, sensor: _Sensor, batch: Any, facts: dict[str, Any]) -> None:
        contrasts = (batch.max(axis=(1, 2)) - batch.min(axis=(1, 2))).max(axis=1)
        sensor.looks += 1
        sensor.has_seen = bool(contrasts.max() > _ONE_SHADE)
        if sensor.has_seen or sensor.looks == 1:
            name = f"{PICTURES}/{sensor.number}.png"
            with suppress(OSError):
                (self._folder / PICTURES).mkdir(exist_ok=True)
                (self._folder / name).write_bytes(_png(batch[contrasts.argmax()]))
                self._progress.event("picture_kept", file=name, blank=not sensor.has_seen, **facts)
        elif sensor.looks == _LOOKS:
            self._progress.event("pictures_blank", **facts)


def _latest_pictures(manager: Any) -> Iterator[tuple[str, int, Any]]:
    """For each sensor, one environment's batch: agents, rows, columns, channels."""
    steps = (worker.previous_step.current_all_step_result for worker in manager.env_workers)
    latest = {
        team.partition("?")[0]: decisions
        for step in steps
        for team, (decisions, _) in step.items()
        if len(decisions)
    }
    channels_first = not trainers.__version__.startswith("0.")
    for behavior, decisions in latest.items():
        for index, batch in enumerate(decisions.obs):
            if batch.ndim == 4:
                batch = batch.transpose(0, 2, 3, 1) if channels_first else batch
                # A camera gives grey or RGB, perhaps stacked. Other counts are those of grids.
                if batch.shape[3] == 1 or batch.shape[3] % 3 == 0:
                    yield behavior, index, batch[..., -3:]


def _png(picture: Any) -> bytes:
    shades = numpy.rint(numpy.nan_to_num(picture).clip(0, 1) * 255).astype(numpy.uint8)
    content = io.BytesIO()
    Image.fromarray(shades[..., 0] if shades.shape[2] == 1 else shades).save(content, "PNG")
    return content.getvalue()
