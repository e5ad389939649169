"""An HDRP build gets Vulkan. A real Vulkan program, vkcube, stands in for its renderer."""

import shutil

import pytest

from tests.support.builds import use_hdrp
from tests.support.containers import run_in, tools_image

pytestmark = pytest.mark.long
WRAPPER = """#!/bin/sh
here=$(dirname "$0")
"$here/vkcube" --c 20 && echo "drew with $1"
exec "$here/BallBalance.real" "$@"
"""


@pytest.mark.parametrize("runtime", ["docker", "process"])
def test_a_vulkan_program_draws_where_the_player_runs(engine, project, run_id, runtime):
    executable = project.sample()
    use_hdrp(executable)
    fetch = ["cp", "/usr/bin/vkcube", "."]
    run_in(engine, tools_image(engine, "vulkan-tools"), fetch, executable.parent)
    shutil.move(executable, executable.with_suffix(".real"))
    executable.write_text(WRAPPER)
    executable.chmod(0o755)
    project.train(run_id, "--graphics", "xvfb", "--runtime", runtime)

    printed = (project.run(run_id).attempt(0, 0) / "output.log").read_text()
    assert "llvmpipe" in printed and "drew with -force-vulkan" in printed


@pytest.mark.parametrize("runtime", ["docker", "process"])
def test_deep_check_needs_no_build_and_names_both_renderers(engine, project, runtime):
    found = project.json("check", "--deep", "--runtime", runtime)
    trials = {it["name"]: it for it in found["trials"]}
    assert found["ok"] and trials["cuda"]["ok"] is None and trials["crash-dump"]["ok"]
    assert "torch 2." in trials["trainer"]["text"]
    for api in ("opengl", "vulkan"):
        assert trials[api]["ok"] and "llvmpipe" in trials[api]["text"]
    assert not (project.path / "results").exists()
