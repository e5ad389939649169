"""What is known of a build. None stands for what could not be read."""

from dataclasses import dataclass, field

LINUX = ("linux-x86_64", "linux-universal")


@dataclass(frozen=True)
class Behavior:
    name: str
    teams: list[int]
    # Default, HeuristicOnly or InferenceOnly. Only the first talks to a trainer.
    type: str
    vector_observations: int
    continuous_actions: int
    discrete_branches: list[int]


@dataclass(frozen=True)
class BuildFacts:
    platform: str | None = None
    unity_version: str | None = None
    backend: str | None = None
    has_ml_agents: bool | None = None
    unity_package: str | None = None
    communicator_api: str | None = None
    server: bool | None = None
    development: bool | None = None
    behaviors: list[Behavior] = field(default_factory=list)
    # How many the scenes and prefabs have; and whether the game's scripts could make more.
    camera_sensors: int | None = None
    scripts_name_cameras: bool = False
    libraries: list[str] = field(default_factory=list)
    glibc: str | None = None
    # built-in, urp or hdrp; and such as opengl and vulkan, in the order that the player tries them.
    render_pipeline: str | None = None
    graphics_apis: list[str] = field(default_factory=list)

    @property
    def needs_vulkan(self) -> bool:
        """Others are not given it: many list it first, and Mesa's OpenGL is the safer choice."""
        if self.graphics_apis and "vulkan" not in self.graphics_apis:
            return False
        return self.render_pipeline == "hdrp" or self.graphics_apis == ["vulkan"]

    @property
    def surely_has_no_cameras(self) -> bool:
        return bool(self.behaviors) and self.camera_sensors == 0 and not self.scripts_name_cameras
