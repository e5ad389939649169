import pytest

from fleet.cli.output import Output
from fleet.images.graphics_packages import OPENGL, VULKAN, missing_packages
from fleet.images.stages import Base
from fleet.plan.checks import check_plan
from fleet.plan.plan import make_plan
from fleet.request.read import read_request
from fleet.runtimes.containers import images_of
from fleet.settings.table import Settings
from tests.support.builds import BALL, CAMERA, bundle_scenes, set_scene, use_hdrp
from tests.unit.test_plans import HOST


@pytest.mark.parametrize(
    ("hdrp", "apis", "words", "vulkan"),
    [
        (False, (21, 17), [], False),
        (False, (21,), [], True),
        (True, (17, 21), [], True),
        (True, (17,), [], False),
        (False, (17, 21), ["-force-vulkan"], True),
    ],
)
def test_vulkan_is_given_to_builds_that_cannot_do_without(
    fleet, project, hdrp, apis, words, vulkan
):
    executable = project.path / "build/BallBalance.x86_64"
    set_scene(executable, BALL, CAMERA, apis=apis)
    if hdrp:
        use_hdrp(executable)
    plan = make_plan(read_request(Settings(), ["--env=build"], words or None, Output()), HOST)
    stages = [it.name for it in images_of(plan, Base("debian"))["player"].chain()]
    assert ("vulkan" in stages, plan.job("", {}).vulkan) == (vulkan, vulkan)
    warned = "hdrp-needs-vulkan" in [it.id for it in check_plan(plan)]
    assert warned == (hdrp and not vulkan)


def test_pipeline_and_apis_are_read_from_a_packed_build(inspect, project):
    executable = project.path / "build/BallBalance.x86_64"
    assert inspect()["render_pipeline"] == "built-in"
    set_scene(executable, BALL, apis=(21, 17))
    bundle_scenes(executable, "lz4")
    use_hdrp(executable)
    found = inspect()
    assert (found["render_pipeline"], found["graphics_apis"]) == ("hdrp", ["vulkan", "opengl"])


def test_machine_with_xvfb_still_gets_the_libraries_that_it_lacks(tmp_path):
    for package in set(OPENGL) - {"libxi6"}:
        (tmp_path / OPENGL[package]).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / OPENGL[package]).touch()
    assert missing_packages(vulkan=False, root=tmp_path) == ["libxi6"]
    assert set(missing_packages(vulkan=True, root=tmp_path)) == {"libxi6", *VULKAN}
