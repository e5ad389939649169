"""Adds up what the trainer and the environments use of their machines."""

from __future__ import annotations

import math
import threading
import time
from typing import Any

from fleet.agent.job import Job
from fleet.agent.usage import Meter, gpu_use


class Usage:
    def __init__(self, job: Job) -> None:
        plan = job.about.get("plan", {})
        self._has_gpus = bool(plan.get("gpus"))
        # A container sees only its own cards, under other numbers.
        self._cards = [] if job.sees_only_its_gpus else plan.get("gpus", [])
        # By warden. None stands for the trainer.
        self._readings: dict[int | None, dict[str, float]] = {}
        self._gpus: list[dict[str, float]] = []
        self._cpu_seconds = self._peak_memory = 0.0
        self._began = self._summed_at = time.monotonic()
        threading.Thread(target=self._measure, daemon=True).start()

    def note(self, warden: int, reading: object) -> None:
        """A warden is not trusted. None means that it has gone."""
        values = [reading.get(it) for it in ("cpus", "memory")] if isinstance(reading, dict) else []
        numbers = [it for it in values if isinstance(it, (int, float)) and 0 <= it < math.inf]
        cpus, memory = numbers if len(numbers) == 2 else (0, 0)
        self._readings[warden] = {"cpus": cpus, "memory": memory}

    def summary(self) -> dict[str, Any]:
        readings, gpus, time_now = list(self._readings.values()), self._gpus, time.monotonic()
        cpus, memory = (sum(it[key] for it in readings) for key in ("cpus", "memory"))
        self._cpu_seconds += cpus * (time_now - self._summed_at)
        self._summed_at, self._peak_memory = time_now, max(self._peak_memory, memory)
        return {
            "cpus": round(cpus, 2),
            "memory": int(memory),
            "gpu_percent": round(sum(it["percent"] for it in gpus) / len(gpus)) if gpus else None,
            "gpu_memory": sum(it["memory"] for it in gpus) if gpus else None,
            "mean_cpus": round(self._cpu_seconds / max(1, time_now - self._began), 2),
            "peak_memory": int(self._peak_memory),
        }

    def _measure(self) -> None:
        meter = Meter()
        while True:
            reading = meter.reading()
            if reading:
                self._readings[None] = reading
                self._gpus = gpu_use(self._cards) if self._has_gpus else []
            time.sleep(2)
