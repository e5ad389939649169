import json

import pytest

from tests.support.containers import in_trainer

# Decodes the frame that the player sent, as the trainer does.
DESCRIBE_FRAME = """
import json, numpy
from mlagents_envs.rpc_utils import process_pixels
frame = process_pixels(open("%s", "rb").read(), 3)
print(json.dumps([frame.size, len(numpy.unique(frame)), float(frame.min()), float(frame.max())]))
"""


@pytest.mark.parametrize("release", ["1.1.0", pytest.param("0.28.0", marks=pytest.mark.long)])
def test_camera_trains_under_xvfb_on_frames_that_are_not_blank(engine, project, release):
    project.sample(release, steps=300)
    project.train("eyes", "--graphics", "auto", "--num-envs", "2", player="--camera --agents 4")
    run = project.run("eyes")
    assert "Renderer: llvmpipe" in run.player_log(1, 0)
    frame = "results/eyes/fleet/envs/0/0/files/build/first_frame.png"
    size, shades, darkest, brightest = json.loads(
        in_trainer(engine, project, run, DESCRIBE_FRAME % frame)
    )
    assert (size, darkest, brightest) == (84 * 84 * 3, 0, 1) and shades >= 4
    assert b"conv_layers" in (run.path / "BallBalance/checkpoint.pt").read_bytes()


def test_camera_without_graphics_fails_and_says_what_to_do(engine, project):
    project.sample()
    shown = project.train("blind", player="--camera", expect=1).stderr
    assert "failed to start 3 times in a row" in shown
    assert "GraphicsDeviceType is Null" in shown
    assert "Cause: visual-obs-without-graphics" in shown and "--graphics xvfb" in shown
    assert project.run("blind").record["state"] == "failed"
