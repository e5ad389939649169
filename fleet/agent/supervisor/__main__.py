"""Runs one job to its end. SIGINT or SIGTERM stops it early, with the model saved."""

from __future__ import annotations

import argparse
import asyncio
import shutil
import signal
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from fleet.agent import wire
from fleet.agent.job import EXIT_CODES, SAVE_SECONDS, Job
from fleet.agent.run_folder import RunFolder, now
from fleet.agent.supervisor.journal import Failure, Journal, Refusal
from fleet.agent.supervisor.pool import Pool
from fleet.agent.supervisor.slot import Shared
from fleet.agent.supervisor.trainer_process import TrainerProcess, lay_out_work
from fleet.agent.supervisor.wording import trainer_failure

_TICK_SECONDS = 0.1
_PROGRESS_SECONDS = 0.5
_HELD_UP_SECONDS = 5


class Supervisor:
    def __init__(self, job: Job, journal: Journal, stop_asked: threading.Event) -> None:
        self._run = Shared(job, journal)
        self._pool = Pool(self._run)
        self._stop_asked = stop_asked

    async def supervise(self, inputs: Path, link: Path, work: Path) -> str:
        """Returns the state in which the run ended."""
        run, pool = self._run, self._pool
        lay_out_work(work, run.job, inputs, run.journal.folder)
        # Only the wardens' socket is in the shared folder.
        public, private = link / wire.WARDENS_SOCKET, work / "trainer.sock"
        backlog = run.job.num_envs + 100
        servers = [
            await asyncio.start_unix_server(pool.serve_warden, str(public), backlog=backlog),
            await asyncio.start_unix_server(pool.serve_trainer, str(private), backlog=backlog),
        ]
        public.chmod(0o666)
        trainer = TrainerProcess(work, private, link, run.journal.folder.trainer_log)
        try:
            await self._watch(trainer)
        finally:
            code = trainer.kill()
        was_stopping, run.stopping = run.stopping, True
        await pool.finish()
        for server in servers:
            server.close()
        self._write_progress()
        self._copy_last_logs()
        # Before its first step a trainer has nothing to save, so any end counts as a stop.
        stopped = code == EXIT_CODES["stopped"] or (was_stopping and not pool.training)
        if code and not stopped and not run.failure:
            log = run.journal.folder.trainer_log
            run.failure = trainer_failure(code, log, trainer.out_of_memory)
        if code and run.failure:
            run.journal.set_state("failed", ended=now(), **asdict(run.failure))
            return "failed"
        state = "stopped" if code else "finished"
        run.journal.set_state(state, ended=now())
        return state

    async def _watch(self, trainer: TrainerProcess) -> None:
        run = self._run
        save_deadline = float("inf")
        last_tick = last_progress = time.monotonic()
        while trainer.code is None:
            if time.monotonic() - last_tick > _HELD_UP_SECONDS:
                self._pool.forgive_silence()
            last_tick = time.monotonic()
            self._pool.tick()
            if (self._stop_asked.is_set() or run.failure) and not run.stopping:
                run.stopping, save_deadline = True, last_tick + SAVE_SECONDS
                run.journal.set_state("stopping")
                trainer.interrupt()
                self._pool.stop_workers()
            if last_tick > save_deadline:
                run.failure = run.failure or Failure(
                    f"The trainer did not save within {SAVE_SECONDS} s, and was killed.",
                    "Continue from the last checkpoint with --resume.",
                )
                return
            if last_tick - last_progress > _PROGRESS_SECONDS:
                last_progress = last_tick
                self._write_progress()
            await asyncio.sleep(_TICK_SECONDS)

    def _write_progress(self) -> None:
        envs = [slot.summary() for slot in self._pool.slots]
        self._run.journal.progress(**self._pool.training, envs=envs)

    def _copy_last_logs(self) -> None:
        """To where mlagents-learn leaves them, in the releases that have that folder."""
        folder = self._run.journal.folder
        for slot in self._pool.slots:
            if slot.attempt is not None:
                with suppress(OSError):
                    shutil.copyfile(
                        folder.attempt(slot.env, slot.attempt) / "Player.log",
                        folder.path / "run_logs" / f"Player-{slot.env}.log",
                    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=Path, required=True, help="the folder with job.json")
    parser.add_argument("--run", type=Path, required=True, help="the run folder")
    parser.add_argument("--link", type=Path, required=True, help="the folder for the sockets")
    given = parser.parse_args()
    stop_asked = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop_asked.set())
    job = Job.load(given.inputs)
    try:
        supervisor = Supervisor(job, Journal(RunFolder(given.run), job), stop_asked)
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
        return EXIT_CODES["refused"]
    with tempfile.TemporaryDirectory() as work:
        return EXIT_CODES[asyncio.run(supervisor.supervise(given.inputs, given.link, Path(work)))]


if __name__ == "__main__":
    sys.exit(main())
