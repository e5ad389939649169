"""Steps in four minutes, with a fault every 20 s. Each strikes the player that is oldest."""

import signal
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import psutil
from results import Figure, interleaved, ratios
from trainings import Job, Training

SECONDS, GAP = 240, 20
FAULTS = [signal.SIGSEGV, signal.SIGSTOP, signal.SIGSEGV]
PLAYER = "--step-wait-ms 20 --start-delay 10"
WORDS = [
    *("--num-envs=4", "--no-graphics", "--timeout-wait=15"),
    *("--max-lifetime-restarts=-1", "--restarts-rate-limit-n=-1"),
]


def strike(training: Training, fault: signal.Signals) -> None:
    containers = {it.attrs["State"]["Pid"]: it for it in training.containers()}
    players = []
    for top in containers or [training.process.pid]:
        for process in psutil.Process(top).children(recursive=True):
            with suppress(psutil.Error):
                if "--mlagents-port" in process.cmdline() and process.status() != "stopped":
                    players.append((process.create_time(), process.pid, top))
    if not players:
        return
    _, pid, top = min(players)
    if containers:  # Its player is another user, and has another number in there.
        inner = (
            Path(f"/proc/{pid}/status").read_text().partition("NSpid:")[2].split("\n")[0].split()
        )
        containers[top].exec_run(["sh", "-c", f"kill -{fault.value} {inner[-1]}"])
    else:
        psutil.Process(pid).send_signal(fault)


def steps(starting: AbstractContextManager[Training], faults: list[signal.Signals]) -> float:
    with starting as training:
        first = training.reach(1)
        for number, moment in enumerate(range(GAP // 2, SECONDS, GAP) if faults else []):
            time.sleep(max(0, first.seen + moment - time.monotonic()))
            if training.process.poll() is None:
                strike(training, faults[number % len(faults)])
        time.sleep(max(0, first.seen + SECONDS - time.monotonic()))
        if training.process.poll() is not None:
            last = training.summaries[-1].seen - first.seen
            print(f"A run ended {last:.0f} s in: {training.printed[-1].strip()}", flush=True)
        return training.summaries[-1].step - first.step


def goodput(scratch: Path) -> Iterator[Figure]:
    job = Job(scratch, 500)
    measures = {
        "stock": lambda: steps(job.stock(*WORDS, player=PLAYER), FAULTS),
        "fleet": lambda: steps(job.fleet(*WORDS, player=PLAYER), FAULTS),
        "no_faults": lambda: steps(job.fleet(*WORDS, player=PLAYER), []),
    }
    found = interleaved(measures, rounds=2)
    yield Figure("goodput_faults", ratios(found["fleet"], found["stock"]), at_least=2, beside=found)
    yield Figure("goodput_share", ratios(found["fleet"], found["no_faults"]), at_least=0.75)
