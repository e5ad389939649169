"""What the user wants of the trainer's software, beyond a release's lock."""

import re
from dataclasses import dataclass, field

from fleet.common.filesets import FileSet


@dataclass(frozen=True)
class Overrides:
    from_snapshot: bool = False
    python: str | None = None
    # By package. None where it is there, but in a version that cannot be told.
    pins: dict[str, str | None] = field(default_factory=dict)
    # Where a package came from, or which build it was, if an index cannot give the same.
    origins: dict[str, str] = field(default_factory=dict)
    base_image: str | None = None
    # Of the snapshot, or of the sources. None leaves it to the build.
    mlagents: str | None = None
    requirements: list[str] = field(default_factory=list)
    wheels: FileSet = field(default_factory=dict)
    # Notes on what could not be reproduced, each saying what is used instead.
    unmatched: list[str] = field(default_factory=list)

    def requirement(self, name: str) -> str | None:
        """What is asked of that package, such as `ray[rllib]<2`."""
        return next(
            (it for it in self.requirements if re.match(rf"{name}(?![\w.-])", it, re.I)), None
        )

    @property
    def change_packages(self) -> bool:
        return bool(self.from_snapshot or self.requirements or self.wheels)

    @property
    def may_change_settings(self) -> bool:
        """Whether the trainer may know settings that its release does not."""
        return bool(self.requirements or self.wheels)
