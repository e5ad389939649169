import secrets

import pytest

from fleet.common.errors import HostError
from fleet.images.builder import ImageBuilder
from fleet.images.recipes import trainer_image
from fleet.images.stages import Stage
from fleet.releases.catalogue import find_release
from fleet.releases.locks import Lock
from tests.support.containers import Silent, run_in

BUILD = ("build", "--env", "build", "--no-graphics", "--runtime", "docker")


@pytest.mark.long
def test_build_reuses_all_that_did_not_change_and_prune_takes_only_its_own(engine, project):
    build = project.sample().parent
    first = project.json(*BUILD)
    assert project.json(*BUILD) == {"images": first["images"], "built": [], "unmatched": []}

    # From here on the project lists its images by itself, so prune can reach no others.
    (project.state / "images").unlink()
    (build / "BallBalance_Data/level0").write_text(secrets.token_hex())
    second = project.json(*BUILD)
    changed = second["images"]["player"]["name"]
    assert second["built"] == [changed]
    assert project.json("prune")["removed"] == []
    own_cache = {"FLEET_CACHE_DIR": str(project.state / "cache")}
    assert project.json("prune", "--all", **own_cache)["removed"] == [changed]
    assert engine.images.list(changed) == []
    assert engine.images.get(first["images"]["player"]["name"])


def test_release_can_be_built_before_there_is_a_build(engine, project):
    images = project.json("build", "--release", "1.1.0", "--graphics", "none")["images"]
    assert "ml-agents: 1.1.0" in run_in(
        engine,
        images["trainer"]["name"],
        ["python", "-c", "from mlagents.trainers import learn; print(learn.get_version_string())"],
        project.path,
    )


def test_images_keep_no_download_settings(engine, project):
    project.sample()
    for image in project.json(*BUILD)["images"].values():
        listing = run_in(engine, image["name"], ["sh", "-c", "ls /; env"], project.path)
        assert not any(word in listing for word in ("settings", "install", "PIP_", "CA_BUNDLE"))


@pytest.mark.long
def test_trainer_that_cannot_export_is_not_an_image(engine):
    builder = ImageBuilder(engine, Silent())
    working = trainer_image(builder.base(), find_release("1.1.0"), Lock("1.1.0", "cpu"))

    class WithoutOnnx(Stage):
        def dockerfile(self, joined=False):
            return (
                f"FROM {self.sources['parent'].tag}\n"
                "RUN rm -r /opt/fleet/env/lib/python3.10/site-packages/onnx\n"
                "RUN python /opt/fleet/verify_trainer.py\n"
            )

    broken = WithoutOnnx("test-broken", "", "", working.sources)
    with pytest.raises(HostError, match="onnx"):
        builder.ensure(broken)
    assert builder.image_id(broken.tag) is None
