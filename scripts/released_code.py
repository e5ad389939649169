"""Runs the `fleet` command of an earlier commit."""

import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]


def short_name(commit: str) -> str:
    words = ["git", "rev-parse", "--short=7", f"{commit}^{{commit}}"]
    return subprocess.check_output(words, cwd=REPOSITORY, text=True).strip()


def unpack(commit: str, folder: Path) -> Path:
    folder.mkdir(parents=True)
    archive = subprocess.check_output(["git", "archive", commit], cwd=REPOSITORY)
    subprocess.run(["tar", "--extract", "--directory", folder], input=archive, check=True)
    return folder


@dataclass(frozen=True)
class ReleasedFleet:
    code: Path
    project: Path
    variables: Mapping[str, str]

    def __post_init__(self) -> None:
        imported = self._python("-c", "import fleet; print(fleet.__file__)").strip()
        if not Path(imported).is_relative_to(self.code):
            raise RuntimeError(f"Python imports {imported}, not the code in {self.code}.")

    def __call__(self, *words: str, expect: int = 0) -> str:
        """Returns what it printed to stdout."""
        return self._python("-m", "fleet", *words, expect=expect)

    def _python(self, *words: str, expect: int = 0) -> str:
        done = subprocess.run(
            [sys.executable, *words],
            cwd=self.project,
            env={**self.variables, "PYTHONPATH": str(self.code)},
            capture_output=True,
            text=True,
        )
        if done.returncode != expect:
            raise RuntimeError(f"{words} exited with {done.returncode}:\n{done.stderr}")
        return done.stdout
