"""Takes a request through its steps on this machine."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from fleet.common.progress import Reporter
from fleet.places.local.launch import check_run_folder, launch
from fleet.places.local.run import Run
from fleet.plan.plan import HostFacts, Plan, make_plan
from fleet.request.request import Request
from fleet.runtimes.interface import Prepared, Runtime
from fleet.runtimes.machine import free_disk
from fleet.runtimes.registry import choose_runtime


class LocalPlace:
    _prepared: Prepared

    def __init__(self, runtime: str, reporter: Reporter) -> None:
        self._wanted_runtime = runtime
        self._reporter = reporter

    @cached_property
    def _runtime(self) -> Runtime:
        return choose_runtime(self._wanted_runtime, self._reporter)

    def check(self, request: Request) -> None:
        check_run_folder(request, self._reporter)

    def facts(self, request: Request) -> list[HostFacts]:
        return [replace(self._runtime.facts(), free_for_results=free_disk(request.folder))]

    def plans(self, request: Request) -> list[Plan]:
        return [make_plan(request, self.facts(request)[0])]

    def prepare(self, plans: Sequence[Plan]) -> list[Prepared | None]:
        self._prepared = self._runtime.prepare(plans[0])
        return [self._prepared]

    def launch(self, plans: Sequence[Plan]) -> Run:
        launch(plans[0], self._runtime, self._prepared, self._reporter)
        return Run(plans[0].request.folder, self._reporter)
