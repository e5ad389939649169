"""The containers of a plan. The Docker runtime and the Compose file both render these."""

from dataclasses import dataclass, field
from typing import Literal

from fleet.agent.job import MOST_WARDEN_RESTARTS, SAVE_SECONDS, SYSTEMD_CORES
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
    gpus: list[str] = field(default_factory=list)
    gpu_uses: tuple[str, ...] = ("gpu", "compute", "utility")
    # Its weight against other containers when CPUs are short.
    cpu_shares: int = 1024
    published_port: int | None = None
    restarts: int = 0
    cores: bool = False


def images_of(plan: Plan, base: Base) -> dict[str, Stage]:
    request = plan.request
    images = {
        "trainer": trainer_image(base, request.release, plan.lock),
        "player": player_image(base, request.release, plan.lock, request.build, xvfb=plan.xvfb),
    }
    return images if plan.share.has_trainer else {"player": images["player"]}


def images_to_push(plan: Plan, base: Base) -> list[Stage]:
    """With the stage below the game, a host with no internet can follow a rebuild in Unity."""
    *others, player = images_of(plan, base).values()
    return [*others, next(it for it in player.chain() if it.name == "warden"), player]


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
        gpus=list(map(str, plan.trainer_gpus)),
        # Every environment waits for the trainer, so it weighs as much as all of them.
        cpu_shares=1024 * min(max(1, len(plan.share.envs)), 256),
    )


def env_containers(plan: Plan, image: str, link: str) -> list[Container]:
    executable = f"{BUILD_FOLDER}/{plan.request.build.executable}"
    host_cores, screens = Mount("bind", SYSTEMD_CORES, SYSTEMD_CORES, True), plan.graphics_gpus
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
            mounts=[
                Mount("volume", link, "/fleet/link", read_only=True),
                Mount("volume", None, "/scratch"),
                *([host_cores] if plan.host.systemd_cores else []),
            ],
            cpus=plan.settings.env_cpus,
            memory=plan.settings.env_memory,
            stop_seconds=30,
            network=plan.settings.env_network,
            restarts=MOST_WARDEN_RESTARTS,
            cores=True,
            gpus=[str(screens[env % len(screens)])] if screens else [],
            gpu_uses=("gpu", "graphics", "display", "utility"),
        )
        for env in plan.share.envs
    ]


def gateway_container(plan: Plan, image: str, link: str, keys: str) -> Container:
    assert plan.share.link
    return Container(
        name="gateway",
        image=image,
        command=[
            *("python", "-m", "fleet.agent.gateway", "--link", "/fleet/link"),
            *("--keys", "/fleet/keys", *plan.share.gateway_arguments()),
        ],
        user=plan.host.owner,
        mounts=[Mount("volume", link, "/fleet/link"), Mount("bind", keys, "/fleet/keys", True)],
        cpus=None,
        memory=None,
        stop_seconds=5,
        network=True,
        published_port=plan.share.link.port if plan.share.has_trainer else None,
    )
