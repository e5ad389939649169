"""Turns a request and what a host offers into the plan of a run. No I/O."""

from dataclasses import asdict, dataclass
from typing import Any

from fleet import __version__
from fleet.agent.job import JOB_FILE, Job
from fleet.errors import HostError, InputError
from fleet.filesets import File, FileSet
from fleet.releases.locks import Lock, find_lock, variants
from fleet.runs.request import Request
from fleet.settings import Settings, flag

START_TIMEOUT = 120.0
HANG_TIMEOUT = 60.0
RESTARTS_IN_PERIOD = 10
RESTART_PERIOD = 60
_CONTAINER_LIMITS = ("env_cpus", "env_memory", "trainer_cpus", "trainer_memory")


@dataclass(frozen=True)
class HostFacts:
    runtime: str
    system: str
    cpus: int | None
    memory: int | None
    gpu: bool
    xvfb: bool
    # Whom the trainer's container runs as, so that the results are the user's.
    owner: str
    engine: str | None = None


@dataclass(frozen=True)
class Plan:
    request: Request
    host: HostFacts
    lock: Lock
    xvfb: bool
    gpu: bool
    warnings: tuple[str, ...]

    @property
    def settings(self) -> Settings:
        return self.request.settings

    def input_files(self, launch: str, images: dict[str, Any]) -> FileSet:
        """Everything that the supervisor reads."""
        job = File(self.job(launch, images).to_json().encode())
        return {**self.request.inputs.files, JOB_FILE: job}

    def job(self, launch: str, images: dict[str, Any]) -> Job:
        request, settings, choices = self.request, self.settings, self.request.choices
        originals = {"force": choices.force, "results_dir": choices.results_dir or "results"}
        return Job(
            run_id=choices.run_id,
            launch=launch,
            arguments=request.arguments,
            links=request.layout.links,
            original_settings={"checkpoint_settings": originals},
            original_paths=request.inputs.originals,
            may_exist=choices.resume or choices.force,
            num_envs=choices.num_envs,
            xvfb=self.xvfb,
            start_timeout=settings.start_timeout or choices.timeout_wait or START_TIMEOUT,
            hang_timeout=settings.hang_timeout or choices.timeout_wait or HANG_TIMEOUT,
            max_lifetime_restarts=_given(choices.max_lifetime_restarts, -1),
            restarts_rate_limit_n=_given(choices.restarts_rate_limit_n, RESTARTS_IN_PERIOD),
            restarts_rate_limit_period_s=_given(
                choices.restarts_rate_limit_period_s, RESTART_PERIOD
            ),
            game_files_bytes=settings.keep_files,
            about={"plan": self._summary(), "images": images, "host": asdict(self.host)},
        )

    def _summary(self) -> dict[str, Any]:
        request = self.request
        return {
            "fleet": __version__,
            "release": request.release.name,
            "python_package": self.lock.mlagents,
            "variant": self.lock.variant,
            "runtime": self.host.runtime,
            "graphics": "xvfb" if self.xvfb else "none",
            "gpu": self.gpu,
            "build": str(request.executable),
            "num_envs": request.choices.num_envs,
            "arguments": request.arguments,
            "settings": asdict(self.settings),
        }


def make_plan(request: Request, host: HostFacts) -> Plan:
    warnings = list(request.notes)
    _check_limits(request.settings, host, warnings)
    xvfb = _wants_xvfb(request, host, warnings)
    lock = _choose_lock(request, host, warnings)
    gpu = host.gpu and lock.variant == "cuda" and request.choices.device != "cpu"
    return Plan(request, host, lock, xvfb, gpu, tuple(warnings))


def _given(value: int | None, default: int) -> int:
    return default if value is None else value


def _check_limits(settings: Settings, host: HostFacts, warnings: list[str]) -> None:
    limits = [name for name in _CONTAINER_LIMITS if getattr(settings, name)]
    if host.runtime == "process":
        if limits:
            names = ", ".join(map(flag, limits))
            warnings.append(f"Ignoring {names}: the process runtime cannot set limits.")
        return
    for name in ("env_cpus", "trainer_cpus"):
        if name in limits and host.cpus and getattr(settings, name) > host.cpus:
            raise InputError(
                f"{flag(name)} asks for more than the engine's {host.cpus} CPUs.",
                f"Give at most {host.cpus}.",
            )


def _wants_xvfb(request: Request, host: HostFacts, warnings: list[str]) -> bool:
    graphics = request.settings.graphics
    if graphics == "xvfb" and request.choices.no_graphics:
        raise InputError(
            "--graphics xvfb and --no-graphics (or no_graphics in the config) conflict.",
            "Keep --graphics xvfb if the agents have cameras; else keep --no-graphics.",
        )
    if graphics == "none" or request.choices.no_graphics:
        return False
    if not host.xvfb:
        install = "On Debian or Ubuntu: apt install xvfb libgl1 libglx-mesa0 libgl1-mesa-dri"
        if graphics == "xvfb":
            raise HostError("This machine has no Xvfb, which --graphics xvfb needs.", install)
        warnings.append(f"No Xvfb here, so players get -nographics and no cameras. {install}")
    return host.xvfb


def _choose_lock(request: Request, host: HostFacts, warnings: list[str]) -> Lock:
    variant, device = request.settings.variant, request.choices.device or ""
    if device.startswith("cuda"):
        lock = find_lock(request.release, "cuda")
        if variant == "cpu":
            raise InputError("--variant cpu cannot train on a CUDA device.", "Drop one of the two.")
        if not host.gpu:
            raise HostError(
                f"The torch device is {device}, but the {host.runtime} runtime finds no GPU.",
                "Check `nvidia-smi` and, for Docker, the NVIDIA Container Toolkit; or use the CPU.",
            )
        return lock
    if variant == "auto":
        variant = "cuda" if host.gpu and device != "cpu" else "cpu"
        if variant not in variants(request.release.trainer):
            warnings.append(f"mlagents {request.release.trainer} has no CUDA lock: using the CPU.")
            variant = "cpu"
    elif variant == "cuda" and not host.gpu:
        warnings.append("There is no GPU here, so the CUDA variant will train on the CPU.")
    return find_lock(request.release, variant)
