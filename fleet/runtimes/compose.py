"""Renders a plan as Dockerfiles and a compose.yaml, which need no Fleet to run."""

import secrets
from pathlib import Path

from fleet.agent.job import JOB_FILE, MOST_CONTAINER_RESTARTS
from fleet.agent.scratch import remove_tree
from fleet.common.download_settings import proxy_arguments, settings_files
from fleet.common.errors import InputError
from fleet.common.filesets import File, FileSet, under, write_folder
from fleet.common.ownership import give_to_user, make_folder
from fleet.images.stages import Base, Stage
from fleet.images.templates import fill
from fleet.plan.plan import HostFacts, Plan
from fleet.plan.webhook import notice_files
from fleet.runtimes import containers

_MARK = "trainer.Dockerfile"


def unknown_host(owner: str) -> HostFacts:
    """For rendering on a machine that has no engine to ask."""
    return HostFacts("docker", "unknown", None, None, cards=[], xvfb=True, owner=owner)


def check_target(out: Path, mark: str = _MARK) -> None:
    """It must be empty, or have been rendered before."""
    if out.is_file() or (out.is_dir() and any(out.iterdir()) and not (out / mark).is_file()):
        raise InputError(f"{out} exists and is not empty.", "Give --out a new or empty folder.")


def write_compose(plan: Plan, base: Base, out: Path) -> list[Path]:
    """Returns the files to read first."""
    choices = plan.request.choices
    # Unless told where they are, results go beside compose.yaml, so the folder can be moved whole.
    elsewhere = choices.results_dir is not None or choices.resume
    folder = str(plan.request.folder) if elsewhere else f"./results/{choices.run_id}"
    files = compose_files(plan, base, folder)
    make_folder(out)
    for stale in ("context", "inputs", "secrets", "symbols"):
        remove_tree(out / stale)
    write_folder(files, out)
    secret_job = [out / "inputs" / JOB_FILE] if _has_variables(plan) else []
    for private in [*out.glob("context/settings/*"), *out.glob("secrets/*"), *secret_job]:
        private.chmod(0o600)
    # Left to the engine, the folder would be made for root.
    make_folder(out / folder)
    give_to_user(out)
    return [out / name for name in ("compose.yaml", _MARK, "player.Dockerfile")]


def compose_files(plan: Plan, base: Base, run_folder: str) -> FileSet:
    stages = containers.images_of(plan, base)
    trainer, player = stages["trainer"].tag, stages["player"].tag
    launch, notify, symbols = secrets.token_hex(4), plan.settings.notify, plan.request.build.symbols
    text = fill(
        "compose.yaml",
        trainer=containers.trainer_container(plan, trainer, "link", "./inputs", run_folder),
        envs=containers.env_containers(plan, player, "link", "./symbols" if symbols else None),
        notifier=notify
        and containers.notifier_container(plan, trainer, "link", run_folder, "./secrets"),
        security_options=plan.host.security_options,
        restarts=MOST_CONTAINER_RESTARTS,
        proxies=sorted(proxy_arguments()),
        link_options=containers.LINK_VOLUME,
        tmp_options=containers.TMP_OPTIONS,
        shared_memory=containers.SHARED_MEMORY,
        log_options=containers.LOG_OPTIONS,
    )
    images = {role: {"name": stage.tag, "id": None} for role, stage in stages.items()}
    # The index settings may hold a password.
    ignored = ["/context/settings/variables.json", "/results/", "/secrets/"]
    ignored += [f"/inputs/{JOB_FILE}"] if _has_variables(plan) else []
    files = {
        "compose.yaml": File(text.encode()),
        ".gitignore": File("".join(f"{it}\n" for it in ignored).encode()),
        **under("inputs", plan.input_files(launch, images)),
        **under("secrets", notice_files(notify, launch) if notify else {}),
        **under("symbols", symbols),
        **under("context/settings", settings_files()),
    }
    for role, image in stages.items():
        files[f"{role}.Dockerfile"] = File(_joined_dockerfile(image).encode())
        for stage in image.chain():
            files.update(under("context", stage.context))
    return files


def _has_variables(plan: Plan) -> bool:
    return bool(plan.settings.trainer_env or plan.settings.player_env)


def _joined_dockerfile(image: Stage) -> str:
    return "\n\n".join(stage.dockerfile(joined=True).strip() for stage in image.chain()) + "\n"
