"""Turns a folder or a git ref into wheels, which the cache keeps."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import parse_qs

from fleet.agent.capture.interpreter import without_login
from fleet.common.errors import HostError, InputError
from fleet.common.file_lock import locked
from fleet.common.filesets import File, FileSet, fingerprint, write_folder
from fleet.common.locations import cache_dir
from fleet.common.progress import Reporter
from fleet.software.freezes import split_ref
from fleet.software.project_files import project_files
from fleet.software.pypi import Unsolvable, build_wheel

ML_AGENTS_FOLDERS = ["ml-agents", "ml-agents-envs"]
ML_AGENTS_REPOSITORY = "https://github.com/Unity-Technologies/ml-agents"
_GIT_SECONDS = 900
_COMMIT = re.compile(r"[0-9a-f]{40}")


def is_source(given: str) -> bool:
    """Whether it names a folder, a wheel or a git URL, rather than a package on the index."""
    is_path = re.match(r"[.~/\\]|[A-Za-z]:[/\\]|[\w.-]+[/\\]", given)
    return bool(is_path or given.startswith("git+") or given.endswith(".whl"))


def wheels_of(given: str, reporter: Reporter) -> FileSet:
    """Of a wheel, a project's folder, or git+URL[@REF][#subdirectory=FOLDER]."""
    if given.startswith("git+"):
        url, _, fragment = given[4:].partition("#")
        inner = parse_qs(fragment).get("subdirectory", [""])[0]
        return _built(_checkout(*split_ref(url), [inner], reporter) / inner, reporter)
    path = Path(os.path.expanduser(given))
    if path.suffix == ".whl" and path.is_file():
        return {path.name: File(path.absolute())}
    return _built(path, reporter)


def ml_agents_wheels(given: str, reporter: Reporter) -> FileSet:
    """Of a checkout, of URL[@REF], or of a ref of Unity's own repository."""
    root = Path(os.path.expanduser(given))
    if re.match(r"(git\+)?\w+://|(git\+)?git@", given):
        url, ref = split_ref(given.removeprefix("git+").partition("#")[0])
        root = _checkout(url, ref, ML_AGENTS_FOLDERS, reporter)
    elif re.fullmatch(r"@?\w[\w.-]*|@.+", given) and not root.exists():
        root = _checkout(ML_AGENTS_REPOSITORY, given.lstrip("@"), ML_AGENTS_FOLDERS, reporter)
    elif (root / "mlagents").is_dir():
        root = root.resolve().parent
    if not all((root / it).is_dir() for it in ML_AGENTS_FOLDERS):
        raise InputError(
            f"{without_login(given)} has no {' and '.join(ML_AGENTS_FOLDERS)} folders.",
            "Give a checkout of the ML-Agents repository, or git+URL@REF.",
        )
    return {k: v for it in ML_AGENTS_FOLDERS for k, v in _built(root / it, reporter).items()}


def _built(project: Path, reporter: Reporter) -> FileSet:
    if not any((project / it).is_file() for it in ("setup.py", "pyproject.toml")):
        raise InputError(f"There is no setup.py or pyproject.toml in {project}.", "Check the path.")
    files = dict(project_files(project, "Build its wheel yourself, and give --pip that."))
    folder = cache_dir() / "software" / f"wheel-{fingerprint(files)}"
    with locked(folder.name, reporter):
        if not any(folder.glob("*.whl")):
            title = f"Building {project.resolve().name}"
            # In a copy, since a build writes into its source.
            with reporter.step(title), tempfile.TemporaryDirectory() as scratch:
                write_folder(files, Path(scratch))
                try:
                    build_wheel(Path(scratch), folder)
                except Unsolvable as problem:
                    cause = f"{title} failed: {str(problem)[-600:]}"
                    raise InputError(cause, "Check that pip can install it.") from None
    os.utime(folder)  # For `fleet prune`.
    wheels = {path.name: File(path) for path in folder.glob("*.whl")}
    if not all(name.endswith("-any.whl") for name in wheels):
        raise InputError(
            f"{project} has compiled parts, which would be built for this machine.",
            "Build a wheel for the trainer's Python on Linux, and give --pip that.",
        )
    return wheels


def _checkout(url: str, ref: str | None, folders: list[str], reporter: Reporter) -> Path:
    """Checks out only these folders. A commit is fetched once, and a branch each time."""
    shown, ref = without_login(url), ref or "HEAD"
    if any(".." in Path(it).parts or it.startswith(("/", "-")) for it in [*folders, ref, url[:1]]):
        raise InputError(f"{shown}@{ref[:80]} is no place in a repository.", "Check it.")
    if not shutil.which("git"):
        raise HostError(f"There is no git here to fetch {shown} with.", "Install git.")
    folder = cache_dir() / "software" / f"git-{fingerprint({}, shown, ref, *folders)}"
    steps = [
        ["init", "--quiet"],
        ["sparse-checkout", "set", *folders] if all(folders) else ["sparse-checkout", "disable"],
        # The address may hold a token, so it is not written into the repository's config.
        [
            "-c",
            f"remote.origin.url={url}",
            "fetch",
            "--depth=1",
            "--filter=blob:none",
            "origin",
            ref,
        ],
        ["-c", f"remote.origin.url={url}", "checkout", "--force", "--quiet", "FETCH_HEAD"],
    ]
    whole = folder / ".git" / "whole"
    with locked(folder.name, reporter):
        if not (whole.exists() and _COMMIT.fullmatch(ref)):
            folder.mkdir(parents=True, exist_ok=True)
            with reporter.step(f"Fetching {shown}@{ref}"):
                problem = next(filter(None, (_git(folder, it) for it in steps)), None)
            if problem and not whole.exists():
                raise HostError(
                    f"Cannot fetch {shown}@{ref}: {problem}",
                    "Check the address and the network. A commit must be given in full.",
                )
            if problem:
                reporter.warn(f"Using the copy of {shown}@{ref} from before: {problem}")
            whole.touch()
    os.utime(folder)
    return folder


def _git(folder: Path, words: list[str]) -> str | None:
    """What went wrong, if anything did."""
    quiet = {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file"}
    try:
        done = subprocess.run(
            ["git", "-c", "core.autocrlf=false", *words],
            cwd=folder,
            env=os.environ | quiet | {"GIT_LFS_SKIP_SMUDGE": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return "it took over 15 minutes."
    said = re.findall(r"(?m)^(?:fatal|error): (.*)", done.stderr.decode(errors="replace"))
    problem = re.sub(r"://[^/\s]*@", "://", said[0] if said else "git failed.")
    return problem if done.returncode else None
