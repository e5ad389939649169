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
        end, struck, calm_until = first.seen + SECONDS, 0, 0.0
        for moment in range(GAP // 2, SECONDS, GAP) if faults else []:
            if first.seen + moment < calm_until:
                continue
            time.sleep(max(0, first.seen + moment - time.monotonic()))
            # A fault during one of its restarts ends stock's run, which would flatter Fleet.
            if training.reach(training.summaries[-1].step + 1).seen > end:
                break
            strike(training, faults[struck % len(faults)])
            struck, calm_until = struck + 1, time.monotonic() + GAP / 2
        time.sleep(max(0, end - time.monotonic()))
        training.reach(training.summaries[-1].step + 1)  # A run that died gives no figure.
        taken = max(it.step for it in training.summaries if it.seen <= end) - first.step
        print(f"{taken} steps through {struck} faults", flush=True)
        return taken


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
