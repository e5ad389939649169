"""A spec, merged with fleet.yaml. It gives the request of each run that the spec asks for."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from fleet.common.errors import InputError
from fleet.common.findings import refuse_errors
from fleet.common.progress import Reporter
from fleet.releases import options
from fleet.request.assignments import read_assignments
from fleet.request.read import ReadOnce, read_request
from fleet.request.remembering import Given, given_in
from fleet.request.request import Evaluation, Request
from fleet.request.spec import RunSpec
from fleet.settings import values
from fleet.settings.merging import merged_settings
from fleet.settings.table import Settings, converted, flag
from fleet.settings.variables import with_values


@dataclass(frozen=True)
class Arguments:
    settings: Settings
    for_trainer: list[str]
    env_args: list[str] | None
    command: list[str]
    seeds: list[int]
    # What `--set` gives.
    changes: dict[str, str]
    given: Given
    # For a run that resumes: the plan of its last launch, as run.json has it.
    last_plan: dict[str, Any] | None = None
    evaluation: Evaluation | None = None
    read_once: ReadOnce = field(default_factory=ReadOnce, compare=False)

    @classmethod
    def of(cls, spec: RunSpec) -> "Arguments":
        for name in ("arguments", "command", "env_args"):
            if isinstance(getattr(spec, name), str):
                raise InputError(f"{name} is one text.", "Give a list of words.")
        hosts = [spec.host] if isinstance(spec.host, str) else list(spec.host or ())
        if hosts and spec.local:
            raise InputError("--host and --local conflict.", "Keep one of the two.")
        settings = merged_settings(vars(spec), hosts, spec.settings)
        settings = replace(
            settings,
            trainer_env=with_values(settings.trainer_env, flag("trainer_env")),
            player_env=with_values(settings.player_env, flag("player_env")),
        )
        seeds = spec.seeds if isinstance(spec.seeds, str) else ",".join(map(str, spec.seeds))
        return cls(
            replace(settings, hosts=()) if spec.local else settings,
            spec.trainer_words(),
            None if spec.env_args is None else list(map(str, spec.env_args)),
            list(map(str, spec.command)),
            converted(values.seeds, seeds, flag("seeds")) if seeds else [],
            read_assignments(spec.set),
            _given_in(spec),
        )

    def request(
        self,
        reporter: Reporter,
        more: Sequence[str] = (),
        *,
        to_run: bool = True,
        afresh: bool = False,
    ) -> Request:
        words, command = [*self.for_trainer, *more], self.command
        request = read_request(
            self.settings,
            words,
            self.env_args,
            reporter,
            to_run=to_run,
            afresh=afresh,
            command=command,
            changes=self.changes,
            read_once=self.read_once,
        )
        given = self.given | {"set": self.changes}
        if "seed" in (glanced := options.glance(more)):
            given["trainer"] = given.get("trainer", {}) | {"seed": glanced["seed"]}
        return replace(request, given=given, evaluation=self.evaluation)

    def sound_request(self, reporter: Reporter, *, to_run: bool) -> Request:
        request = self.request(reporter, to_run=to_run)
        refuse_errors(request.findings)
        return request

    def requests(self, reporter: Reporter) -> list[Request]:
        """One for each seed. Their runs share a folder, which one TensorBoard can show."""
        request = self.request(reporter)
        if not self.seeds:
            return [request]
        refuse_second_seed(request)
        if len(self.seeds) > 1 and self.settings.link_port and len(self.settings.hosts) > 1:
            raise InputError("Several runs cannot share one --link-port.", "Start them one by one.")
        group = request.choices.run_id
        each = ([f"--run-id={group}/seed-{seed}", f"--seed={seed}"] for seed in self.seeds)
        return [self.request(reporter, words) for words in each]


def refuse_second_seed(request: Request) -> None:
    """For a request that was read without the words of --seeds."""
    has_seed = any(word.startswith("--seed=") for word in request.arguments)
    if has_seed or "seed" in request.player_options:
        raise InputError("--seeds and --seed conflict.", "Keep one of the two.")


def _given_in(spec: RunSpec) -> Given:
    try:
        return given_in(spec)
    except InputError:  # Reading the request will refuse the same words, with all other findings.
        return {}
