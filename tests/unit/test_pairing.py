"""Which trainer and graphics a build gets, and the pairs that are broken."""

import pytest

from fleet.builds.facts import BuildFacts
from fleet.checks.choosing import choose_release
from fleet.checks.pairing import check_pairing
from fleet.releases.catalogue import catalogue
from fleet.releases.locks import trainers
from tests.support.builds import BALL, CAMERA, data_of, set_package, set_scene


@pytest.mark.parametrize("trainer", trainers())
def test_build_gets_its_own_trainer_with_nothing_to_say(check, project, trainer):
    project.sample(trainer, folder=trainer)
    found = check(build=trainer)
    assert found["findings"] == []
    # These share their Unity package with the next, which has their fixes.
    assert found["python_package"] == {"0.18.0": "0.18.1", "0.21.0": "0.21.1"}.get(trainer, trainer)


def test_every_known_package_gets_a_trainer_that_works_with_it():
    for release in filter(lambda it: it.python_package, catalogue()):
        facts = BuildFacts(unity_package=release.unity_package, camera_sensors=1)
        chosen = choose_release(facts, lambda _: True)[0]
        found = check_pairing(facts, chosen.trainer, allowed=False)
        assert not [it for it in found if it.is_error or it.id == "image-layout-mismatch"], release


def test_unknown_newer_package_gets_the_nearest_release(check, project):
    set_package(project.sample(), "3.0.0", "5.2.0-pre.1")
    found = check()
    assert (found["python_package"], found["ids"]) == ("1.1.0", {"unknown-package": "warning"})


def test_config_of_a_later_format_gets_a_trainer_that_reads_it(check, project):
    config = project.config()
    project.sample("0.16.1", folder="old")
    project.write_config(config)
    found = check(build="old")
    assert found["python_package"] == "0.17.0" and found["ids"]["other-trainer"] == "warning"
    assert "may not import" in found["findings"][0]["cause"]


def test_config_of_the_old_format_never_gets_a_trainer_whose_actions_are_lost(check, project):
    project.sample("0.16.1", folder="old")
    assert check()["ids"] == {"config-format-mismatch": "error"}


@pytest.mark.parametrize(
    ("package", "trainer", "problem", "severity"),
    [
        ("1.7.2-preview", "0.22.0", "zero-actions", "error"),
        ("3.0.0", "0.16.1", "zero-actions", "error"),
        ("1.0.8", "0.28.0", "trainer-refused", "error"),
        ("2.3.0-exp.3", "1.1.0", "image-layout-mismatch", "warning"),
        ("3.0.0-exp.1", "0.30.0", "image-layout-mismatch", "warning"),
        ("1.9.1-preview", "0.28.0", "model-not-importable", "warning"),
        ("2.0.1", "0.24.0", "missing-capabilities", "warning"),
    ],
)
def test_broken_pairs(package, trainer, problem, severity):
    def found(allowed):
        each = check_pairing(BuildFacts(unity_package=package), trainer, allowed=allowed)
        return {it.id: it.severity for it in each}

    assert (found(False)[problem], found(True)[problem]) == (severity, "warning")


def test_train_refuses_a_silently_broken_pair_unless_it_is_allowed(fleet, check, project):
    project.sample("0.16.1", folder="old")
    code, _, err = fleet("train", "trainer.yaml", "--env", "build", "--release", "0.16.1")
    assert code == 2 and "every action arrives as zero" in err and "--allow-mismatch" in err
    assert check("--release", "0.16.1", "--allow-mismatch")["ok"]


@pytest.mark.parametrize(
    ("scene", "boot", "words", "graphics", "warned"),
    [
        ([BALL], "a=1", [], "none", []),
        ([BALL, CAMERA], "a=1", [], "xvfb", []),
        ([], "a=1", [], "xvfb", []),
        ([BALL], "a=1", ["--graphics", "xvfb"], "xvfb", []),
        ([BALL, CAMERA], "a=1", ["--no-graphics"], "none", ["visual-obs-without-graphics"]),
        ([BALL, CAMERA], "headless=", [], "none", ["server-build-cameras"]),
    ],
)
def test_graphics_follow_the_scenes(
    check, project, monkeypatch, scene, boot, words, graphics, warned
):
    executable = project.sample()
    set_scene(executable, *scene)
    (data_of(executable) / "boot.config").write_text(f"{boot}\n")
    (project.path / "Xvfb").touch(0o755)
    monkeypatch.setenv("PATH", str(project.path), prepend=":")
    found = check(*words)
    assert (found["graphics"], found["ids"]) == (graphics, dict.fromkeys(warned, "warning"))
