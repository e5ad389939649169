"""Connects to the Docker engine of this machine, or says why that cannot be done."""

import os
import shutil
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
from fleet.runtimes.gpus import find_cards
from fleet.runtimes.interface import Unusable
from fleet.runtimes.machine import core_pattern, free_disk, odd_cpu_ids

PARALLEL_CALLS = 8
_FIRST_ANSWER_SECONDS = 15
_ANSWER_SECONDS = 600
_OR_PROCESS = " On Linux, --runtime process needs no engine."
_BROKEN = (DockerException, requests.RequestException, urllib3.exceptions.HTTPError)


class EngineUnwell(Unusable):
    """There is an engine, but it is slow or failing, so no other runtime may take its place."""


def connect() -> tuple[docker.DockerClient, dict[str, Any]]:
    """Returns the client and the engine's description of itself."""
    _require_local(os.environ.get("DOCKER_HOST", ""))
    try:
        client = docker.from_env(timeout=_FIRST_ANSWER_SECONDS, max_pool_size=PARALLEL_CALLS)
        info: dict[str, Any] = client.info()
    except (*_BROKEN, OSError, ValueError, ImportError) as error:
        raise _why_unreachable(error) from None
    _require_local(client.api.base_url)
    if (info.get("OSType"), info.get("Architecture")) != ("linux", "x86_64"):
        raise Unusable(
            f"the Docker engine is {info.get('OSType')} on {info.get('Architecture')}",
            "Unity's Linux player needs Linux on x86-64. On Windows, switch to Linux containers.",
        )
    client.api.timeout = _ANSWER_SECONDS
    return client, info


def describe(info: dict[str, Any]) -> HostFacts:
    # In a rootless engine, and in Docker Desktop's file sharing, root stands for the user.
    maps_root = "rootless" in str(info.get("SecurityOptions")) or (
        "Docker Desktop" in info["OperatingSystem"] and "WSL" not in info["KernelVersion"]
    )
    has_toolkit = "nvidia" in info.get("Runtimes", {}) or shutil.which("nvidia-container-cli")
    cards = find_cards()
    # Docker Desktop's engine is in a machine of its own.
    is_here = "Docker Desktop" not in info["OperatingSystem"]
    pattern = core_pattern() if is_here else None
    return HostFacts(
        runtime="docker",
        system=f"{info['OperatingSystem']}, Linux {info['KernelVersion']}",
        cpus=info["NCPU"],
        memory=info["MemTotal"],
        cards=cards if has_toolkit else [],
        xvfb=True,
        owner="0:0" if maps_root else "{}:{}".format(*owner()),
        engine=f"Docker {info['ServerVersion']}",
        systemd_cores="systemd-coredump" in (pattern or "") and os.path.isdir(SYSTEMD_CORES),
        unusable_cards=0 if has_toolkit else len(cards),
        core_pattern=pattern,
        odd_cpu_ids=odd_cpu_ids() if is_here else None,
        free_for_software=free_disk(Path(info["DockerRootDir"])) if is_here else None,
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
    if "PermissionError" in text or "Access is denied" in text:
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
