import shutil
import subprocess
import sys

from tests.support.project import REPOSITORY


def test_results_folder_does_not_change_how_imports_are_sorted(tmp_path):
    shutil.copy(REPOSITORY / "pyproject.toml", tmp_path)
    shutil.copytree(REPOSITORY / "benchmarks", tmp_path / "benchmarks")
    (tmp_path / "results/demo").mkdir(parents=True)
    command = [sys.executable, "-m", "ruff", "check", "--no-cache", "--select", "I", "benchmarks"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
