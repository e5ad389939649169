"""Takes a request to a cluster: checks it, pushes the images, and starts the run."""

import secrets
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from functools import cache, cached_property
from pathlib import Path

from fleet.agent.run_folder import RECORD_NAME
from fleet.common.errors import FleetError, HostError
from fleet.common.filesets import fingerprint
from fleet.common.progress import Reporter
from fleet.common.versions import version_key
from fleet.places.interface import Place, Run
from fleet.places.kubernetes.api import Address, Manifest, Namespace
from fleet.places.kubernetes.images import build_and_push, local_docker
from fleet.places.kubernetes.manifests import Manifests, fit_in_secret
from fleet.places.kubernetes.names import (
    LAUNCH,
    MANAGED,
    NEVER_STARTED,
    QUEUED,
    ROLE,
    RUN_ID,
    STARTING,
    name_of,
)
from fleet.places.kubernetes.objects import CLAIM
from fleet.places.kubernetes.obstacles import failure_of, is_running
from fleet.places.kubernetes.parts import put_in_lane
from fleet.places.kubernetes.planning import cluster_plan
from fleet.places.kubernetes.run import KubernetesRun
from fleet.places.kubernetes.volume import SessionLost
from fleet.places.local.launch import check_not_running
from fleet.places.queue import Queue
from fleet.places.remote import pieces
from fleet.places.remote.conflicts import check_far_run, is_newer_here, results_so_far
from fleet.plan.plan import HostFacts, Plan
from fleet.request.request import Request
from fleet.runs.entries import RunEntry, entry_of
from fleet.runs.names import checked_run_id
from fleet.runs.status import Status
from fleet.runtimes.interface import Prepared
from fleet.settings.table import Settings

# For sidecars, and for replacing a pod only once it has ended.
_OLDEST = (1, 29)
_AT_ONCE = 8
_TRY_AGAIN = "Check the limits that you gave, and that pods may write to the volume."


class KubernetesPlace(Place):
    is_scheduled = True

    def __init__(self, address: Address, settings: Settings, reporter: Reporter) -> None:
        self.name = "Kubernetes"
        self._address = address
        self._results = settings.results
        self._reporter = reporter
        self._runs: dict[Path, KubernetesRun] = {}
        # Connects when first called. Its runs share the connection.
        self._space = cache(lambda: Namespace(address))
        self._docker = cache(lambda: local_docker(reporter))

    @cached_property
    def _version(self) -> str:
        version = self._space().version()
        if version_key(version.lstrip("v")) < _OLDEST:
            raise HostError(f"The cluster runs Kubernetes {version}.", "Fleet needs 1.29 or later.")
        return version

    def check(self, request: Request) -> None:
        run = self._run(request)
        if volume := run.objects.abandoned_start():
            run.objects.delete_volume() if volume == "new" else run.objects.clear()
        if not run.entry:
            check_not_running(request, self._reporter)
        pattern, place = request.layout.checkpoint_pattern, run.objects.space.name
        check_far_run(
            request,
            lambda: self._there(request),
            place,
            lambda: run.volume.call("has", pattern=pattern),
        )

    def facts(self, request: Request) -> list[HostFacts]:
        return [self.plan(request)[0].host]

    def plan(self, request: Request) -> list[Plan]:
        plan = cluster_plan(request)
        self._docker()
        return [replace(plan, host=replace(plan.host, system=f"Kubernetes {self._version}"))]

    def prepare(self, plans: Sequence[Plan]) -> list[Prepared | None]:
        return [build_and_push(plans[0], self._docker(), self._reporter)]

    def software_key(self, plan: Plan) -> object:
        inputs = plan.request.inputs.files
        return super().software_key(plan), None if fit_in_secret(inputs) else fingerprint(inputs)

    def launch(self, plans: Sequence[Plan], prepared: Sequence[Prepared | None]) -> Run:
        assert prepared[0]
        plan, launch = plans[0], secrets.token_hex(4)
        run, manifests = self._run(plan.request), Manifests(plan, prepared[0].images, launch)
        with (
            self._starting(run, plan.request, manifests, launch) as had_volume,
            self._reporter.step(f"Starting the trainer and {plan.share.envs_in_words}"),
        ):
            self._create(run, manifests.trainer(), manifests.others(), had_volume=had_volume)
            self._await_pods(run, plan, launch)
        return run

    def enqueue(self, queue: Queue) -> list[Run]:
        """Each run is one pod, so that the cluster never starts only a part of one."""
        runs: list[Run] = []
        with self._reporter.step("Giving the runs to the cluster"):
            for index, turn in enumerate(queue.turns, len(queue.going)):
                launch, request = secrets.token_hex(4), turn.plan.request
                run = self._run(request)
                manifests = Manifests(turn.plan, turn.prepared.images, launch, one_pod=True)
                trainer = manifests.trainer()
                if queue.at_once:
                    group = name_of(run.run_id.rpartition("/")[0])
                    put_in_lane(trainer, f"{group}-{index % queue.at_once}")
                with self._starting(run, request, manifests, launch) as had_volume:
                    trainer["metadata"]["annotations"][QUEUED] = "kept" if had_volume else "new"
                    self._create(run, trainer, manifests.others(), had_volume=had_volume)
                runs.append(run)
        return runs

    @contextmanager
    def _starting(
        self, run: KubernetesRun, request: Request, manifests: Manifests, launch: str
    ) -> Iterator[bool]:
        """Readies the run's volume, and yields whether it had results. A failure undoes it all."""
        self.check(request)
        objects, there, claim = run.objects, self._there(request), manifests.volume()
        is_sent = is_newer_here(request, there, objects.space.name)
        had_volume = bool(there and not there.has_never_started)
        if there:
            claim["metadata"]["annotations"][NEVER_STARTED] = None
            objects.space.change(CLAIM, claim["metadata"]["name"], {"metadata": claim["metadata"]})
        else:
            objects.wait(lambda: not objects.space.get(CLAIM, claim["metadata"]["name"]), 60)
            objects.space.create(claim)
        earlier, address = entry_of(run.folder), asdict(objects.space.address)
        try:
            if is_sent:
                self._upload(run, request)
            run.volume.close()
            objects.clear()
            RunEntry(run.run_id, str(run.folder), launch, "kubernetes", cluster=address).save()
            yield had_volume
        except BaseException:
            with suppress(FleetError):
                self._undo(run, launch, had_volume=had_volume)
            earlier.save() if earlier else run.forget()
            raise

    def open(self, run_id: str, folder: Path) -> KubernetesRun:
        run = KubernetesRun(run_id, self._address, folder, self._reporter, self._space)
        return self._runs.setdefault(folder, run)

    def runs(self) -> list[Run]:
        claims = self._space().find(CLAIM, MANAGED)
        run_ids = [checked_run_id(it["metadata"]["annotations"][RUN_ID]) for it in claims]
        return [self.open(it, (self._results / it).resolve()) for it in run_ids]

    def statuses(self, runs: Sequence[Run]) -> list[Status | None]:
        """Reading a run that has ended takes a pod, which is removed again at once."""

        def found(run: Run) -> Status | None:
            own = self.open(run.run_id, run.folder)
            if (status := own.found()) and not status.active:
                own.close()
            return status

        with ThreadPoolExecutor(_AT_ONCE) as pool:
            return list(pool.map(found, runs))

    def close(self) -> None:
        for run in self._runs.values():
            run.close()

    def _run(self, request: Request) -> KubernetesRun:
        return self.open(request.choices.run_id, request.folder)

    def _there(self, request: Request) -> Status | None:
        """Reading the volume takes a pod, so only --resume, --force and a live run do it."""
        run, choices = self._run(request), request.choices
        if choices.resume or choices.force or run.objects.live_trainer():
            return run.found()
        claim = run.objects.claim()
        never_started = claim and NEVER_STARTED in claim["metadata"]["annotations"]
        return Status("", {"never_started": never_started}) if claim else None

    def _upload(self, run: KubernetesRun, request: Request) -> None:
        """The record goes last, so that a copy that was cut short is made again."""
        files = results_so_far(request)
        with self._reporter.step("Sending the run's results so far"):
            run.volume.reach()
            for name in sorted(files, key=lambda it: it == RECORD_NAME):
                with files[name].open() as content:
                    for offset, length in pieces.spans(0, files[name].size):
                        run.volume.ask("write", content.read(length), name=name, offset=offset)

    def _create(
        self, run: KubernetesRun, trainer: Manifest, others: list[Manifest], *, had_volume: bool
    ) -> None:
        """The trainer's Job owns the rest, so they go when it does."""
        space = run.objects.space
        trainer["spec"]["suspend"] = True
        trainer["metadata"]["annotations"][STARTING] = "kept" if had_volume else "new"
        made = space.create(trainer)["metadata"]
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": made["name"], "uid": made["uid"]}
        for manifest in others:
            manifest["metadata"]["ownerReferences"] = [owner]
            space.create(manifest)
        started = {"metadata": {"annotations": {STARTING: None}}, "spec": {"suspend": False}}
        space.change("Job", made["name"], started)

    def _await_pods(self, run: KubernetesRun, plan: Plan, launch: str) -> None:
        objects, wanted = run.objects, len(plan.share.wardens) + plan.settings.ray_nodes

        def have_started() -> bool:
            pods = [it for it in objects.pods() if it["metadata"]["labels"][ROLE] != "reader"]
            pods = [it for it in pods if "deletionTimestamp" not in it["metadata"]]
            is_over = not objects.live_trainer()
            if failed := next(filter(None, map(failure_of, pods)), None):
                raise HostError(f"A pod of the run failed as it started: {failed}", _TRY_AGAIN)
            if not is_over and sum(map(is_running, pods)) < wanted:
                return False
            with suppress(SessionLost):
                if (
                    run.volume.reach()
                    and run.volume.ask("overview")[0]["record"].get("launch") == launch
                ):
                    return True
                if is_over:
                    raise HostError(
                        f"The run's supervisor did not start. {run.last_words()}", _TRY_AGAIN
                    )
            return False

        objects.wait(have_started, plan.settings.pending_timeout)

    def _undo(self, run: KubernetesRun, launch: str, *, had_volume: bool) -> None:
        job = run.objects.trainer()
        if job and job["metadata"]["annotations"][LAUNCH] != launch:
            return  # Another command has started this run.
        run.volume.close()
        run.objects.clear() if had_volume else run.objects.delete_volume()
