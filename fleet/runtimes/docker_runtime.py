"""Runs a plan as containers on this machine's Docker engine."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from docker import types
from docker.errors import APIError, NotFound

from fleet.images import ledger
from fleet.images.builder import ImageBuilder
from fleet.images.stages import Base
from fleet.reporting import Reporter
from fleet.runs.names import slug
from fleet.runs.plan import HostFacts, Plan
from fleet.runs.records import Record
from fleet.runtimes import containers
from fleet.runtimes.containers import Container
from fleet.runtimes.engine import PARALLEL_CALLS, connect, describe, engine_errors
from fleet.runtimes.interface import Prepared

RUN_LABEL = "org.mlagents-fleet.run"
LAUNCH_LABEL = "org.mlagents-fleet.launch"
_CONFLICT = 409


class DockerRuntime:
    def __init__(self, reporter: Reporter) -> None:
        self._client, self._info = connect()
        self._api = self._client.api
        self._builder = ImageBuilder(self._client, reporter)

    def facts(self) -> HostFacts:
        return describe(self._info)

    @engine_errors()
    def base(self, chosen: str | None) -> Base:
        return self._builder.base(chosen)

    @engine_errors()
    def prepare(self, plan: Plan) -> Prepared:
        base = self.base(plan.settings.base_image)
        stages = containers.images_of(plan, base)
        images = {
            role: {"name": it.tag, "id": self._builder.ensure(it)} for role, it in stages.items()
        }
        uses = [base.tag, *(stage.tag for image in stages.values() for stage in image.chain())]
        return Prepared(images, uses, self._builder.built)

    @engine_errors()
    def start(self, plan: Plan, prepared: Prepared, record: Record) -> None:
        link, images = _name(record, "link"), prepared.images
        self._api.create_volume(link, "local", containers.LINK_VOLUME, _labels(record))
        places = (link, str(record.inputs), record.folder)
        self._start(containers.trainer_container(plan, images["trainer"]["name"], *places), record)
        envs = containers.env_containers(plan, images["player"]["name"], link)
        with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
            list(pool.map(lambda container: self._start(container, record), envs))

    @engine_errors()
    def is_alive(self, record: Record) -> bool:
        return bool(self._trainer_state(record).get("Running"))

    @engine_errors()
    def interrupt(self, record: Record) -> None:
        try:
            self._api.kill(_name(record, "trainer"), "SIGINT")
        except APIError:
            if self.is_alive(record):
                raise

    @engine_errors()
    def last_words(self, record: Record) -> str:
        state = self._trainer_state(record)
        if not state:
            return "Its container was removed."
        if state["OOMKilled"]:
            return "Its container ran out of memory: raise --trainer-memory."
        if state["ExitCode"] > 128:
            return f"Its container was killed, or the engine stopped (status {state['ExitCode']})."
        output = self._api.logs(_name(record, "trainer"), tail=3).decode(errors="replace")
        return f"It exited with {state['ExitCode']}: {output.strip()}"

    @engine_errors()
    def remove(self, record: Record) -> None:
        ours = self._api.containers(all=True, filters={"label": f"{LAUNCH_LABEL}={record.launch}"})
        with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
            list(pool.map(self._remove_container, [container["Id"] for container in ours]))
        with suppress(NotFound):
            self._api.remove_volume(_name(record, "link"))

    @engine_errors()
    def prune(self, unused_since: float, spared: Collection[str]) -> list[str]:
        removed = []
        for tag, used in ledger.last_used().items():
            if used < unused_since and tag not in spared:
                try:
                    self._api.remove_image(tag)
                    removed.append(tag)
                except NotFound:
                    pass
                except APIError:
                    continue  # A container still has it.
                ledger.forget(tag)
        return removed

    def _start(self, container: Container, record: Record) -> None:
        made = self._api.create_container(
            container.image,
            container.command,
            name=_name(record, container.name),
            user=container.user,
            labels=_labels(record),
            stop_timeout=container.stop_seconds,
            use_config_proxy=False,
            host_config=self._host_config(container),
        )
        self._api.start(made["Id"])

    def _host_config(self, container: Container) -> types.HostConfig:
        gpus = types.DeviceRequest(count=-1, capabilities=[["gpu"]])
        restart: Any = {"Name": "on-failure", "MaximumRetryCount": container.restarts}
        return self._api.create_host_config(
            read_only=True,
            init=True,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            tmpfs={"/tmp": containers.TMP_OPTIONS},
            mounts=[types.Mount(m.target, m.source, m.type, m.read_only) for m in container.mounts],
            network_mode="bridge" if container.network else "none",
            nano_cpus=int(container.cpus * 1e9) if container.cpus else None,
            mem_limit=container.memory,
            memswap_limit=container.memory,
            ulimits=[types.Ulimit(name="core", soft=-container.cores, hard=-container.cores)],
            restart_policy=restart if container.restarts else None,
            device_requests=[gpus] if container.gpu else None,
            log_config=types.LogConfig(type="json-file", config=containers.LOG_OPTIONS),
        )

    def _trainer_state(self, record: Record) -> dict[str, Any]:
        try:
            return dict(self._api.inspect_container(_name(record, "trainer"))["State"])
        except NotFound:
            return {}

    def _remove_container(self, container: str) -> None:
        with suppress(NotFound):
            try:
                self._api.remove_container(container, v=True, force=True)
            except APIError as error:
                if error.status_code != _CONFLICT:
                    raise
                # Someone else is removing it.
                self._api.wait(container, timeout=120, condition="removed")


def _name(record: Record, part: str) -> str:
    return f"fleet-{slug(record.run_id)}-{record.launch}-{part}"


def _labels(record: Record) -> dict[str, str]:
    return {RUN_LABEL: record.run_id, LAUNCH_LABEL: record.launch}
