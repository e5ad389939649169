"""Times what happens around a lost player, with the stand-in in containers on this machine."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import yaml
from results import Figure
from trainings import wait_until

from fleet.agent.run_folder import RunFolder, read_json
from fleet.releases.catalogue import find_release
from fleet.runtimes.engine import connect
from fleet.sample.build import CONFIG, write_sample

START_DELAY, START_TIMEOUT = 10, 20
FAULTS = ["SEGV", "KILL", "STOP", "TERM", "SEGV", "KILL"]
# Prints the time just before the signal.
SIGNAL = (
    "pid=$(grep -lsa 'mlagents-por[t]' /proc/[0-9]*/cmdline | cut -d/ -f3);"
    " date +%s.%N; kill -{} $pid"
)


class Run:
    def __init__(self, scratch: Path, release: str) -> None:
        """Teams swap every few seconds. No update comes, since players would wait for it."""
        self._scratch = scratch
        self.folder = RunFolder(scratch / "results/ppo")
        build = write_sample(scratch / "build", find_release(release)).parent
        config = yaml.safe_load((build / CONFIG).read_text())
        behavior = config.get("default") or config["behaviors"]["BallBalance"]
        behavior.get("hyperparameters", behavior)["buffer_size"] = 10**8
        behavior.update(max_steps=10**8, self_play={"team_change": 500}, time_horizon=8)
        (scratch / CONFIG).write_text(yaml.safe_dump(config))

    def fleet(self, *words: str) -> None:
        subprocess.run(
            [sys.executable, "-m", "fleet", *words], cwd=self._scratch, capture_output=True
        )

    def train(self, *words: str) -> None:
        self.fleet("train", CONFIG, "--env=build", "--no-graphics", "--runtime=docker", *words)

    def times(self, kind: str, **wanted: Any) -> list[float]:
        events = map(json.loads, self.folder.events.read_text().split("\n")[:-1])
        wanted["kind"] = kind
        fitting = (event for event in events if wanted.items() <= event.items())
        return [datetime.fromisoformat(event["time"]).timestamp() for event in fitting]


def through_faults(run: Run) -> tuple[float, float]:
    """The longest time to notice a death, and the longest pause of a healthy player."""
    player = f"--teams 2 --step-wait-ms 20 --start-delay {START_DELAY} --log-waits 0.02".split()
    run.train(
        "--num-envs=4", "--hang-timeout=10", "--crash-limit=0", "--detach", "--env-args", *player
    )
    try:
        launch = read_json(run.folder.record)["launch"]
        victim = connect()[0].containers.get(f"fleet-ppo-{launch}-env-0")
        wait_until(lambda: read_json(run.folder.progress).get("behaviors"))
        time.sleep(10)
        began, notices = time.time(), []
        for attempt, fault in enumerate(FAULTS, 1):
            output: Any = victim.exec_run(["sh", "-c", SIGNAL.format(fault)])[1]
            wait_until(lambda: run.times("player_running", env=0, attempt=attempt))  # noqa: B023
            if fault != "STOP":
                notices.append(run.times("player_lost")[-1] - float(output))
        logs = "".join((run.folder.attempt(env, 0) / "Player.log").read_text() for env in (1, 2, 3))
    finally:
        run.fleet("stop", "ppo")
    waits = re.findall(r"Waited (\S+) s from (\S+)", logs)
    return max(notices), max(float(wait) for wait, since in waits if float(since) > began)


def never_working(run: Run) -> float:
    """How long after its deadline a run of frozen players ends."""
    frozen = ["--env-args", "--fault=freeze", "--fault-step=0"]
    run.train("--num-envs=4", f"--start-timeout={START_TIMEOUT}", "--force", *frozen)
    return time.time() - run.times("run_running")[-1] - START_TIMEOUT


def recovery(scratch: Path) -> Iterator[Figure]:
    figures = []
    for release in ("1.1.0", "0.16.1"):
        run = Run(scratch / release, release)
        figures.append((*through_faults(run), never_working(run)))
        run.fleet("rm", "ppo")
    notice, pause, overrun = map(max, zip(*figures, strict=True))
    yield Figure("notice_s", [notice], at_most=0.5)
    yield Figure("healthy_pause_s", [pause], at_most=1)
    yield Figure("never_works_s", [overrun], at_most=15)
