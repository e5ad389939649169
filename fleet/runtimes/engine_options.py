"""Turns a container of the plan into the options that its engine takes."""

from typing import Any

from docker import APIClient, types

from fleet.runtimes import containers
from fleet.runtimes.containers import Container
from fleet.runtimes.engine_traits import Traits


def confined(engine: Traits) -> dict[str, Any]:
    return {
        "read_only": True,
        "init": True,
        "cap_drop": ["ALL"],
        "security_opt": engine.security_options,
        "tmpfs": {"/tmp": containers.TMP_OPTIONS},
        "shm_size": containers.SHARED_MEMORY,
    }


def create_options(
    api: APIClient, engine: Traits, container: Container, restarts: int
) -> dict[str, Any]:
    """The arguments of `create_container`, but for its name and labels."""
    port, cores = container.published_port, -container.cores
    restart: Any = {"Name": "on-failure", "MaximumRetryCount": restarts} if restarts else None
    gpu_options, variables = _gpus(engine, container)
    host_config = api.create_host_config(
        **confined(engine),
        **_limits(engine, container),
        **gpu_options,
        port_bindings={port: ("0.0.0.0", port)} if port else None,
        mounts=[types.Mount(m.target, m.source, m.type, m.read_only) for m in container.mounts],
        network_mode=container.network,
        ulimits=[types.Ulimit(name="core", soft=cores, hard=cores)],
        restart_policy=restart,
        log_config=types.LogConfig(type="json-file", config=containers.LOG_OPTIONS),
    )
    return {
        "image": container.image,
        "command": container.command,
        "user": container.user,
        "environment": variables,
        "ports": [port] if port else None,
        "stop_timeout": container.stop_seconds,
        "use_config_proxy": False,
        "host_config": host_config,
    }


def _limits(engine: Traits, container: Container) -> dict[str, Any]:
    if not engine.has_limits:
        return {}
    return {
        "nano_cpus": int(container.cpus * 1e9) if container.cpus else None,
        # Before systemd 252 a user may not weigh CPUs, and Podman would refuse to start.
        "cpu_shares": None if engine.is_rootless else container.cpu_shares,
        "mem_limit": container.memory,
        "memswap_limit": container.memory,
    }


def _gpus(engine: Traits, container: Container) -> tuple[dict[str, Any], dict[str, str]]:
    """The options of the host config, and the container's variables."""
    cards, uses = container.gpus, list(container.gpu_uses)
    if not cards:
        return {}, {}
    if engine.is_podman:
        names = [f"nvidia.com/gpu={it}" for it in cards]
        return {"device_requests": [types.DeviceRequest(driver="cdi", device_ids=names)]}, {}
    # A device request brings no Vulkan driver before Docker 29.2, and nothing under the snap.
    if engine.has_nvidia_runtime and (engine.is_snap or "graphics" in uses):
        return {"runtime": "nvidia"}, {
            "NVIDIA_VISIBLE_DEVICES": ",".join(cards),
            "NVIDIA_DRIVER_CAPABILITIES": ",".join(it for it in uses if it != "gpu"),
        }
    return {"device_requests": [types.DeviceRequest(device_ids=cards, capabilities=[uses])]}, {}
