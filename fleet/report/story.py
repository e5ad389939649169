"""Reads from a run folder what the report tells."""

import base64
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from fleet.agent.run_folder import BACKTRACE, CORE, LOGS, PICTURES, RunFolder, last_lines
from fleet.runs.differences import changes_between
from fleet.runs.status import Status

Line = dict[str, Any]
Point = tuple[float, float]

_TAIL_LINES = 25
_BACKTRACE_LINES = 30
_MOST_MARKS = 30
_MOST_CONFIGS = 20
_MOST_PICTURES, _LARGEST_PICTURE = 24, 1 << 20
_CONNECTED = re.compile(r"with package version (\S+) and communication version (\S+)")


@dataclass
class Life:
    """One attempt. Times are seconds from the launch."""

    attempt: int
    began: float
    playing: float | None = None
    ended: float | None = None
    # Why it was lost, if it was.
    reason: str | None = None
    text: str = "still running"


@dataclass
class Loss:
    """Players that were lost in the same way."""

    first: Line
    count: int = 0
    places: list[tuple[int, int]] = field(default_factory=list)


class Story:
    """The last launch's events. The plots also cover the launches that it resumed."""

    def __init__(self, status: Status) -> None:
        self._folder = RunFolder(Path(status.folder))
        self._record = record = status.record
        self._offsets = record.get("offsets", {})
        self._began = _clock(record["started"])
        self.events = list(self._lines(self._folder.events, self._offsets))
        self._history = list(self._lines(self._folder.history, status.training_offsets))
        times = [line["at"] for line in [*self.events[-1:], *self._history[-1:]]]
        ended = record.get("ended")
        self.seconds = max(1.0, _clock(ended) - self._began if ended else max(times, default=0))

    def of_kind(self, *kinds: str) -> list[Line]:
        return [event for event in self.events if event.get("kind") in kinds]

    def by_step(self, key: str) -> dict[str, list[Point]]:
        """Curves by step. Steps that were trained again after a resume replace the earlier ones."""
        curves: dict[str, list[Point]] = defaultdict(list)
        for line in (line for line in self._history if line.get(key) is not None):
            curve = curves[line["name"]]
            while curve and curve[-1][0] >= line["step"]:
                curve.pop()
            curve.append((line["step"], line[key]))
        return curves

    def by_time(self, key: str, unit: float = 1) -> dict[str, list[Point]]:
        """One curve, for a value of the whole run."""
        lines = (it for it in self._history if it["at"] >= 0 and it.get(key) is not None)
        return {key: [(it["at"], it[key] / unit) for it in lines]}

    def lesson_marks(self) -> list[tuple[float, str, str]]:
        """The step at which each lesson after the first began, with its number and its title."""
        began: dict[tuple[str, int], float] = {}
        for line in self._history:
            for parameter, number in line.get("lessons", {}).items():
                began.setdefault((parameter, number), line["step"])
        marks = [(at, str(it[1]), f"{it[0]}: lesson {it[1]}") for it, at in began.items() if it[1]]
        return marks[-_MOST_MARKS:]

    def pictures(self) -> list[tuple[Line, str]]:
        """The latest from each camera sensor, in base64."""
        latest = {Path(it["file"]).name: it for it in self.of_kind("picture_kept")}
        found = []
        for name, event in list(latest.items())[:_MOST_PICTURES]:
            path = self._folder.path / PICTURES / name
            if path.is_file() and path.stat().st_size <= _LARGEST_PICTURE:
                found.append((event, base64.b64encode(path.read_bytes()).decode()))
        return found

    def configs(self) -> list[tuple[Line, str, list[str]]]:
        """Each launch that kept its config, and how it differs from the launch before it."""
        launches = [it for it in [*self._record["earlier"], self._record] if it.get("plan")]
        pairs = list(zip([None, *launches], launches, strict=False))[-_MOST_CONFIGS:]
        return [
            (
                it,
                it["plan"]["config"],
                changes_between(before["plan"], it["plan"]) if before else [],
            )
            for before, it in pairs
            if it["plan"].get("config") and not it["plan"].get("command")
        ]

    def speeds(self) -> dict[str, list[Point]]:
        """Steps per second, averaged over several lines since no step is counted in an update."""
        lines: dict[str, list[Line]] = defaultdict(list)
        for line in (line for line in self._history if line["at"] >= 0):
            lines[line["name"]].append(line)
        curves: dict[str, list[Point]] = defaultdict(list)
        for name, own in lines.items():
            for index, line in enumerate(own):
                before = own[max(0, index - max(3, len(own) // 100))]
                if line["at"] > before["at"]:
                    steps = max(0, line["step"] - before["step"])
                    curves[name].append((line["at"], steps / (line["at"] - before["at"])))
        return curves

    def lives(self) -> dict[int, list[Life]]:
        found: dict[tuple[int, int], Life] = {}
        for event in self.events:
            key, kind = (event["env"], event["attempt"]), event["kind"]
            if kind == "player_starting":
                found[key] = Life(event["attempt"], event["at"])
            elif kind == "player_running" and key in found:
                found[key].playing = event["at"]
            elif kind in ("player_lost", "player_closed") and key in found:
                life = found[key]
                life.ended, life.text = event["at"], event["text"]
                life.reason = event["reason"] if kind == "player_lost" else None
            elif kind == "run_running" or "cause" in event:  # Its supervisor may have been killed.
                for life in (life for life in found.values() if life.ended is None):
                    life.ended, life.text = event["at"], "was lost with its supervisor"
        envs: dict[int, list[Life]] = defaultdict(list)
        for (env, _), life in sorted(found.items()):
            envs[env].append(life)
        return envs

    def losses(self) -> list[Loss]:
        """Crashes by their signature, and the rest by their reason. The commonest first."""
        groups: dict[object, Loss] = {}
        lost_at = {(it["env"], it["attempt"]): it["at"] for it in self.of_kind("player_lost")}
        for event in self.of_kind("evidence_kept"):
            # The evidence comes seconds after the loss.
            event = event | {"at": lost_at.get((event["env"], event["attempt"]), event["at"])}
            key = event["signature"] or (event["reason"], event["signal"], event["exit_code"])
            loss = groups.setdefault(key, Loss(event))
            loss.count += 1
            loss.places.append((event["env"], event["attempt"]))
        return sorted(groups.values(), key=lambda loss: -loss.count)

    def with_core(self, loss: Loss) -> list[tuple[int, int]]:
        return [place for place in loss.places if (self._folder.attempt(*place) / CORE).is_file()]

    def evidence(self, loss: Loss) -> dict[str, list[str]]:
        """The backtrace and the ends of the logs of its first attempt."""
        folder = self._folder.attempt(*loss.places[0])
        texts = {name: last_lines(folder / name, _TAIL_LINES) for name in LOGS}
        with suppress(OSError):
            stack = (folder / BACKTRACE).read_text("utf-8", "replace").partition("All threads:")[0]
            frames = stack[max(0, stack.rfind("\n#0 ")) :].strip().splitlines()
            texts = {BACKTRACE: frames[:_BACKTRACE_LINES], **texts}
        return {name: lines for name, lines in texts.items() if lines}

    def trainer_log_end(self) -> list[str]:
        return last_lines(self._folder.trainer_log, _TAIL_LINES)

    def versions(self) -> dict[str, str]:
        """As the trainer and the player gave them."""
        started = self.of_kind("trainer_started")
        versions = dict(started[-1]["versions"]) if started else {}
        with suppress(OSError), self._folder.trainer_log.open("rb") as log:
            log.seek(self._offsets.get("trainer.log", 0))
            if found := _CONNECTED.search(log.read(1 << 18).decode(errors="replace")):
                versions |= {"The player's package": found[1], "The player's API": found[2]}
        return versions

    def speedups(self) -> tuple[list[str], dict[str, str]] | None:
        """The levers that ran, and why each other one did not. None if the trainer never said."""
        chosen = self.of_kind("speedups")
        if not chosen:
            return None
        dropped = {it["lever"]: it["text"] for it in self.of_kind("speedup_dropped")}
        return [it for it in chosen[-1]["used"] if it not in dropped], chosen[-1][
            "unused"
        ] | dropped

    def _lines(self, path: Path, offsets: dict[str, int]) -> Iterator[Line]:
        with suppress(FileNotFoundError), path.open("rb") as file:
            file.seek(offsets.get(path.name, 0))
            for text in file:
                with suppress(ValueError, LookupError, TypeError):  # A kill may have cut it.
                    line = json.loads(text)
                    yield line | {"at": _clock(line["time"]) - self._began}


def _clock(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()
