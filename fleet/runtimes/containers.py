"""The containers of a plan. The Docker runtime and the Compose file both render these."""

from dataclasses import dataclass
from typing import Literal

from fleet.agent.job import MOST_WARDEN_RESTARTS, SAVE_SECONDS
from fleet.images.recipes import BUILD_FOLDER, PLAYER_UID, player_image, trainer_image
from fleet.images.stages import Base, Stage
from fleet.runs.plan import Plan

# The sockets live in memory, in a volume that every container of the run mounts.
LINK_VOLUME = {"type": "tmpfs", "device": "tmpfs", "o": "size=1m,mode=1777"}
TMP_OPTIONS = "rw,exec,nosuid,nodev,size=512m,mode=1777"
LOG_OPTIONS = {"max-size": "10m"}


@dataclass(frozen=True)
class Mount:
    type: Literal["bind", "volume"]
    # None makes a volume that belongs to the one container.
    source: str | None
    target: str
    read_only: bool = False


@dataclass(frozen=True)
class Container:
    """Each also has a read-only root, an init, no capabilities and no way to gain any."""

    name: str
    image: str
    command: list[str]
    user: str
    mounts: list[Mount]
    cpus: float | None
    memory: int | None
    stop_seconds: int
    network: bool = False
    gpu: bool = False
    restarts: int = 0
    cores: bool = False


def images_of(plan: Plan, base: Base) -> dict[str, Stage]:
    request = plan.request
    return {
        "trainer": trainer_image(base, request.release, plan.lock),
        "player": player_image(base, request.release, plan.lock, request.build, xvfb=plan.xvfb),
    }


def trainer_container(plan: Plan, image: str, link: str, inputs: str, folder: str) -> Container:
    return Container(
        name="trainer",
        image=image,
        command=[
            *("python", "-m", "fleet.agent.supervisor", "--inputs", "/fleet/inputs"),
            *("--run", "/fleet/run", "--link", "/fleet/link"),
        ],
        user=plan.host.owner,
        mounts=[
            Mount("volume", link, "/fleet/link"),
            Mount("bind", inputs, "/fleet/inputs", read_only=True),
            Mount("bind", folder, "/fleet/run"),
        ],
        cpus=plan.settings.trainer_cpus,
        memory=plan.settings.trainer_memory,
        stop_seconds=SAVE_SECONDS,
        gpu=plan.gpu,
    )


def env_containers(plan: Plan, image: str, link: str) -> list[Container]:
    executable = f"{BUILD_FOLDER}/{plan.request.build.executable}"
    return [
        Container(
            name=f"env-{env}",
            image=image,
            command=[
                *("python", "-m", "fleet.agent.warden", "--env", str(env), "--link", "/fleet/link"),
                *("--scratch", "/scratch", "--executable", executable),
            ],
            user=f"{PLAYER_UID}:{PLAYER_UID}",
            # Scratch is on disk: in memory, a core would count against the player's limit.
            mounts=[Mount("volume", link, "/fleet/link", True), Mount("volume", None, "/scratch")],
            cpus=plan.settings.env_cpus,
            memory=plan.settings.env_memory,
            stop_seconds=30,
            network=plan.settings.env_network,
            restarts=MOST_WARDEN_RESTARTS,
            cores=True,
        )
        for env in range(plan.request.choices.num_envs)
    ]
