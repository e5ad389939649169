"""Connects to the Docker engine of this machine, or says why that cannot be done."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import docker
import requests
import urllib3
from docker.errors import APIError, DockerException

from fleet.agent.job import SYSTEMD_CORES
from fleet.common.errors import HostError
from fleet.common.ownership import owner
from fleet.plan.plan import HostFacts
from fleet.runtimes.engine_traits import Traits
from fleet.runtimes.gpus import find_cards, has_cdi_names
from fleet.runtimes.interface import Unusable
from fleet.runtimes.machine import core_pattern, free_disk, odd_cpu_ids

PARALLEL_CALLS = 8
_FIRST_ANSWER_SECONDS = 15
_ANSWER_SECONDS = 600
_OR_PROCESS = " --runtime process needs no engine." if sys.platform == "linux" else ""
_BROKEN = (DockerException, requests.RequestException, urllib3.exceptions.HTTPError)


class EngineUnwell(Unusable):
    """There is an engine, but it is slow or failing, so no other runtime may take its place."""


def connect(
    address: str | None = None, *, only_builds: bool = False
) -> tuple[docker.DockerClient, dict[str, Any]]:
    """Returns the client and the engine's description of itself.

    An engine on another kind of CPU can build by emulation, which is no way to train.
    """
    _require_local(address or os.environ.get("DOCKER_HOST", ""))
    options: dict[str, Any] = {"timeout": _FIRST_ANSWER_SECONDS, "max_pool_size": PARALLEL_CALLS}
    try:
        client = docker.DockerClient(address, **options) if address else docker.from_env(**options)
        info: dict[str, Any] = client.info()
    except (*_BROKEN, OSError, ValueError, ImportError) as error:
        raise _why_unreachable(error) from None
    _require_local(client.api.base_url)
    if info.get("OSType") != "linux":
        raise Unusable(
            f"the Docker engine is set to {info.get('OSType')} containers",
            "Switch Docker Desktop to Linux containers.",
        )
    if not (only_builds or Traits(info).is_x86_64):
        raise Unusable(
            f"this machine is {info.get('Architecture')}, and Unity's Linux player needs x86-64",
            "Add --host with an x86-64 Linux machine, or use --runtime kubernetes.",
        )
    client.api.timeout = _ANSWER_SECONDS
    return client, info


def describe(engine: Traits, runtime: str) -> HostFacts:
    info, cards, is_here = engine.info, find_cards(), not engine.is_desktop
    if engine.is_podman:
        has_toolkit = has_cdi_names()
    else:
        has_toolkit = engine.has_nvidia_runtime or bool(shutil.which("nvidia-container-cli"))
    pattern = core_pattern() if is_here else None
    free = [it for it in map(free_disk, map(Path, engine.image_folders)) if it is not None]
    return HostFacts(
        runtime=runtime,
        system=f"{info['OperatingSystem']}, Linux {info['KernelVersion']}",
        cpus=info["NCPU"],
        memory=info["MemTotal"],
        cards=cards if has_toolkit else [],
        xvfb=True,
        owner="0:0" if engine.root_is_the_user else "{}:{}".format(*owner()),
        engine=f"{engine.name} {info['ServerVersion']}",
        systemd_cores="systemd-coredump" in (pattern or "") and os.path.isdir(SYSTEMD_CORES),
        unusable_cards=0 if has_toolkit else len(cards),
        core_pattern=pattern,
        odd_cpu_ids=odd_cpu_ids() if is_here else None,
        free_for_software=min(free, default=None) if is_here else None,
        has_limits=engine.has_limits,
        # That store keeps each layer both packed and unpacked.
        software_copies=2 if engine.has_containerd_store else 1,
        is_rootless=engine.is_rootless,
        security_options=tuple(engine.security_options),
    )


@contextmanager
def engine_errors() -> Iterator[None]:
    try:
        yield
    except APIError as error:
        raise HostError(
            f"The Docker engine refused: {error.explanation}",
            "Check `docker info` and its free disk space, and try again.",
        ) from None
    except _BROKEN as error:
        raise HostError(
            f"The Docker engine stopped answering ({type(error).__name__}).",
            "Start it again; `fleet status` then shows how your runs stand.",
        ) from None


def _require_local(address: str) -> None:
    parts = urlsplit(address)
    is_far = parts.scheme in ("tcp", "http", "https") and parts.hostname not in (
        *("localhost", "127.0.0.1", "::1"),
    )
    if is_far or parts.scheme == "ssh" or parts.hostname == "ssh":
        raise Unusable(
            "the Docker engine in use is on another machine, which cannot see the results folder",
            "Unset DOCKER_HOST or choose a local Docker context, or run Fleet on that machine.",
        )


def _why_unreachable(error: Exception) -> Unusable:
    text = str(error)
    if "Access is denied" in text:
        return Unusable(
            "Docker Desktop refuses this user", "Join the group docker-users, and sign in again."
        )
    if "PermissionError" in text:
        return Unusable(
            "the Docker socket refuses this user",
            "Run `sudo usermod -aG docker $USER` and log in again." + _OR_PROCESS,
        )
    if "timed out" in text:
        return EngineUnwell(
            f"the Docker engine did not answer within {_FIRST_ANSWER_SECONDS} s",
            "Try again when it is less busy, or restart Docker." + _OR_PROCESS,
        )
    if "Server Error" in text:
        return EngineUnwell(
            "the Docker engine answers with an error",
            "See what `docker info` says, and restart Docker if need be." + _OR_PROCESS,
        )
    return Unusable(
        "no Docker engine is running",
        "Install Docker (on a host: `fleet provision`), or start it." + _OR_PROCESS,
    )
