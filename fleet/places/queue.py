"""Runs that have been checked and built, and are to take turns in one place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fleet.builds.contents import BuildContents
from fleet.common.filesets import FileSet
from fleet.plan.plan import Plan
from fleet.runtimes.interface import Prepared

RESUME_SWEEP = "Repeat the sweep with --resume."
CANCELLED = {"state": "stopped", "cause": "It was stopped before its turn.", "fix": RESUME_SWEEP}


@dataclass(frozen=True)
class Turn:
    plan: Plan
    prepared: Prepared

    def with_request(self, **changes: object) -> "Turn":
        request = replace(self.plan.request, **changes)  # type: ignore[arg-type]
        return replace(self, plan=replace(self.plan, request=request))


@dataclass(frozen=True)
class Queue:
    # The runs share their build, whose list of files may be long. So their plans leave it out.
    build: BuildContents
    bare_turns: list[Turn]
    # None leaves it to a scheduler.
    at_once: int | None
    # The ids of the group's runs that are going already, and count toward `at_once`.
    going: list[str]

    @classmethod
    def of(cls, turns: Sequence[Turn], at_once: int | None, going: list[str]) -> "Queue":
        bare = [it.with_request(build=BuildContents("", {})) for it in turns]
        return cls(turns[0].plan.request.build, bare, at_once, going)

    @property
    def turns(self) -> list[Turn]:
        return [it.with_request(build=self.build) for it in self.bare_turns]

    @property
    def inputs(self) -> FileSet:
        """The trainer's inputs of all runs, by digest."""
        files = (it.plan.request.inputs.files.values() for it in self.bare_turns)
        return {file.digest: file for own in files for file in own}
