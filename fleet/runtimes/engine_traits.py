"""How a container engine differs from plain Docker, read from its own description. No I/O."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Traits:
    info: dict[str, Any]

    @property
    def is_x86_64(self) -> bool:
        return self.info.get("Architecture") in ("x86_64", "amd64")

    @property
    def is_podman(self) -> bool:
        return "BuildahVersion" in self.info

    @property
    def name(self) -> str:
        return "Podman" if self.is_podman else "Docker"

    @property
    def is_rootless(self) -> bool:
        return "rootless" in str(self.info.get("SecurityOptions"))

    @property
    def is_desktop(self) -> bool:
        """Then the engine is in a virtual machine of its own."""
        return "Docker Desktop" in self.info["OperatingSystem"]

    @property
    def is_snap(self) -> bool:
        # Its data can be moved, but it always sees the snap's base as its system.
        is_in_core = self.info["OperatingSystem"].startswith("Ubuntu Core")
        return bool(is_in_core or self.info["DockerRootDir"].startswith("/var/snap/docker/"))

    @property
    def root_is_the_user(self) -> bool:
        """Whether files that a container's root writes belong to the user."""
        return self.is_rootless or (self.is_desktop and "WSL" not in self.info["KernelVersion"])

    @property
    def has_containerd_store(self) -> bool:
        return "containerd" in str(self.info.get("DriverStatus"))

    @property
    def image_folders(self) -> list[str]:
        """The system's containerd keeps images in its own folder, whatever Docker's is."""
        has_system_store = self.has_containerd_store and not (self.is_rootless or self.is_snap)
        return [self.info["DockerRootDir"], *(["/var/lib/containerd"] if has_system_store else [])]

    @property
    def has_limits(self) -> bool:
        has_own_cgroups = self.info.get("CgroupVersion") == "2" and self.info.get("MemoryLimit")
        return not self.is_rootless or bool(has_own_cgroups)

    @property
    def has_nvidia_runtime(self) -> bool:
        return "nvidia" in (self.info.get("Runtimes") or {})

    @property
    def security_options(self) -> list[str]:
        """The snap's AppArmor profile lets no container start with this option."""
        return [] if self.is_snap else ["no-new-privileges"]
