"""Images as chains of stages. Each stage is one template, tagged by a hash of its inputs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from fleet.common.filesets import FileSet, fingerprint, under
from fleet.images.templates import fill

REPOSITORY = "mlagents-fleet"


@dataclass(frozen=True)
class Base:
    """The operating system image. The id ties tags to its content, where that is known."""

    tag: str
    id: str = ""


# No image has this name. Images that were built on another machine are tagged as if built on it,
# so that a host can tell their tags without having their base.
PUSHED = Base(f"{REPOSITORY}/pushed")


@dataclass(frozen=True, eq=False)
class Stage:
    name: str
    title: str
    template: str
    sources: Mapping[str, "Stage | Base"]
    files: FileSet = field(default_factory=dict)
    values: Mapping[str, object] = field(default_factory=dict)
    # Such a stage is given the user's index settings, so it is removed after use.
    downloads: bool = False

    @cached_property
    def tag(self) -> str:
        bases = [source.id for source in self.sources.values() if isinstance(source, Base)]
        return f"{REPOSITORY}/{self.name}:{fingerprint(self.files, self.dockerfile(), *bases)}"

    @property
    def context(self) -> FileSet:
        return under(self.name, self.files)

    def dockerfile(self, *, joined: bool = False) -> str:
        """Names earlier stages by tag, or by stage name when all are joined in one file."""
        sources = {
            role: source.name if joined and isinstance(source, Stage) else source.tag
            for role, source in self.sources.items()
        }
        return fill(self.template, name=self.name, **sources, **self.values)

    def earlier(self) -> list["Stage"]:
        return [source for source in self.sources.values() if isinstance(source, Stage)]

    def chain(self) -> list["Stage"]:
        """Every stage that leads here, in build order, this one last."""
        return [*(stage for source in self.earlier() for stage in source.chain()), self]
