"""Finds the agents' behaviours and cameras in a build's scenes and prefabs.

Scripts can change all of this at run time, so it is used only for warnings.
"""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache

from fleet.builds.facts import Behavior
from fleet.builds.serialized import (
    MONO_BEHAVIOUR,
    MONO_SCRIPT,
    UNREADABLE,
    Cursor,
    Read,
    SerializedFile,
)

SCENE_FILE = re.compile(r"level\d+|.*\.assets")
_TYPES = ("Default", "HeuristicOnly", "InferenceOnly")
_CAMERA = re.compile(r"(Camera|RenderTexture)\w*Sensor")


@dataclass
class Scenes:
    behaviors: dict[str, Behavior] = field(default_factory=dict)
    cameras: int = 0
    # False if a file could not be read, or the time ran out.
    complete: bool = True

    def add(self, behavior: Behavior) -> None:
        known = self.behaviors.get(behavior.name, behavior)
        trained = known if known.type == "Default" else behavior
        teams = sorted({*known.teams, *behavior.teams})
        self.behaviors[behavior.name] = replace(trained, teams=teams)


def read_scenes(files: Mapping[str, Read], seconds: float) -> Scenes:
    """`seconds` is of CPU time, so that a busy machine gives the same answer."""
    scenes, deadline = Scenes(complete="level0" in files), time.process_time() + seconds

    @cache
    def opened(name: str) -> SerializedFile:
        return SerializedFile(files[name])

    @cache
    def script_name(name: str, number: int) -> str:
        if name not in files or number not in opened(name).objects[MONO_SCRIPT]:
            return ""
        return opened(name).content(opened(name).objects[MONO_SCRIPT][number], 512).counted_text()

    def scripts_in(name: str) -> Iterator[tuple[str, tuple[int, int]]]:
        file = opened(name)
        for place in sorted(file.objects[MONO_BEHAVIOUR].values()):
            if time.process_time() > deadline:
                raise TimeoutError
            holder, number = file.content(place, 28).take("<16xiq")
            yield script_name([name, *file.externals][holder], number), place

    # Scenes first, since time may run out.
    for name in sorted(filter(SCENE_FILE.fullmatch, files), key=lambda it: ("." in it, it)):
        try:
            for script, place in scripts_in(name):
                scenes.cameras += bool(_CAMERA.search(script))
                if script == "BehaviorParameters":
                    behavior = _behavior(opened(name).content(place, 1 << 16).data)
                    if behavior and behavior.name:
                        scenes.add(behavior)
        except UNREADABLE:
            scenes.complete = False
        except TimeoutError:
            return replace(scenes, complete=False)
    return scenes


def _behavior(data: bytes) -> Behavior | None:
    """Type trees are stripped from builds, so the fields are known only by their order."""
    for has_action_spec in (True, False):  # From package 1.7.
        with suppress(*UNREADABLE):
            return _behavior_laid_out(Cursor(data, 28), has_action_spec)
    return None


def _behavior_laid_out(cursor: Cursor, has_action_spec: bool) -> Behavior:
    cursor.counted_text()
    observations, stacked = cursor.number(), cursor.number()
    continuous, branches = (cursor.number(), cursor.numbers()) if has_action_spec else (0, [])
    old_sizes = cursor.numbers()
    for _ in range(cursor.count()):
        cursor.counted_text()
    is_continuous = (False, True)[cursor.count()]
    if not (has_action_spec and cursor.number()):  # Whether the old sizes have been carried over.
        continuous, branches = (sum(old_sizes), []) if is_continuous else (0, old_sizes)
    cursor.take("16x")
    kind, name, team = _TYPES[cursor.count()], cursor.counted_text(), cursor.number()
    if not 4 <= len(cursor.data) - cursor.position <= 32 or not name.isprintable():
        raise ValueError("another layout")
    return Behavior(name, [team], kind, observations * stacked, continuous, branches)
