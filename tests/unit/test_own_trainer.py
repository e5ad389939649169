import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleet.cli.output import Output
from fleet.common.errors import InputError
from fleet.releases.locks import Lock, releases_with, variants
from fleet.request.own_trainer import with_requirements
from fleet.request.read import read_request
from fleet.settings.table import Settings
from tests.support.marks import not_on_windows
from tests.support.project import REPOSITORY

EXPERIMENT = """
ball:
  run: IMPALA
  config: {num_sgd_iter: 2, model: {use_lstm: true}}
"""
REUSE = "rllib-lstm-batch-reuse"


def test_code_travels_without_secrets_builds_or_results(project, monkeypatch):
    project.sample(folder="Builds/Linux")
    monkeypatch.chdir(project.path)
    names = ["train.py", "lib/a.py", ".env", "fleet.yaml", "out/old/x", "env/pyvenv.cfg", ".git/x"]
    for path in map(Path, [*names, "Builds/Windows/UnityPlayer.dll"]):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    words = ["--env=Builds/Linux", "--results-dir=out", "--seed=3", "--time-scale=5"]
    request = read_request(Settings(), words, ["-x"], Output(), command=["python", "train.py"])
    assert set(request.inputs.files) == {"code/train.py", "code/lib/a.py", "code/trainer.yaml"}
    assert request.player_options == {"seed": 3, "time_scale": 5, "env_args": ["-x"]}


def test_requirements_are_read_as_pip_reads_them(tmp_path):
    (tmp_path / "base.txt").write_text("rich>=13 ; python_version>'3'\n")
    (tmp_path / "requirements.txt").write_text(
        "# tools\r\n-r base.txt\r\n\r\nmlagents_envs==1.1.0\r\n"
        "tqdm==4.1 \\\r\n  --hash=sha256:00\r\n"
        "-e ./lib  # ours\r\nx @ git+https://example.com/x@v1#subdirectory=y\r\n",
        encoding="utf-16",
        newline="",
    )
    assert with_requirements(Settings(code=str(tmp_path), pip=("wandb",))).pip == (
        *("rich>=13 ; python_version>'3'", "tqdm==4.1", str(tmp_path / "lib")),
        *("git+https://example.com/x@v1#subdirectory=y", "wandb"),
    )


@given(st.lists(st.sampled_from(["-r ", "requirements.txt", "a", "\n", "\\", "#", " ", "-", "\0"])))
def test_any_requirements_are_read_or_refused(tmp_path_factory, words):
    path = tmp_path_factory.getbasetemp() / "requirements.txt"
    path.write_text("".join(words))
    try:
        found = with_requirements(Settings(requirements=str(path))).pip
    except InputError as refusal:
        assert refusal.fix
    else:
        assert all(it and not it.startswith("-") for it in found)


@pytest.mark.parametrize("extra", ["envs", "rllib"])
def test_extras_replace_only_pettingzoo_in_every_variant(extra):
    for release in releases_with(extra):
        for variant in variants(release):
            plain = Lock(release, variant).parts("trainer")
            parts = Lock(release, variant, extra=extra).parts("trainer")
            assert dict(plain.versions.items() - parts.versions.items()) == {"pettingzoo": "1.15.0"}
            names = [it["name"] for it in parts.pip + parts.own]
            assert len(names) == len(set(names)) and "gymnasium" in names


def findings(fleet, *words):
    found = json.loads(fleet("check", "--json", "--env=build", *words)[1])["findings"]
    return {it["id"]: it["severity"] for it in found}


@pytest.mark.parametrize(
    ("ray", "fails"),
    [
        *[(it, True) for it in ["==1.1.0", "[rllib]<1.4", "<=1.3.0", "~=1.2.0", "==0.8.*"]],
        *[(it, False) for it in ["", "==1.4.0", ">=1.0", "~=1.2", "==1.*", "<3"]],
    ],
)
def test_check_refuses_impala_with_a_reused_lstm_batch_on_old_rays(fleet, project, ray, fails):
    (project.path / "config.yaml").write_text(EXPERIMENT)
    found = findings(fleet, f"--pip=ray{ray}", "--", "rllib", "train", "-f", "config.yaml")
    assert found.get(REUSE) == ("error" if fails else None)


def test_the_combination_is_also_seen_in_a_script_or_a_lone_config(fleet, project):
    script = (REPOSITORY / "examples/rllib/impala.py").read_text()
    (project.path / "requirements.txt").write_text("ray[rllib]==1.2.0")
    for old, new in [
        ("", ""),
        ("num_epochs=2", "num_epochs=1"),
        ("True", "False"),
        ("IMPALAC", "C"),
    ]:
        (project.path / "train.py").write_text(script.replace(old, new))
        assert (REUSE in findings(fleet, "--", "python", "train.py")) == (not old)
    (project.path / "config.yaml").write_text(EXPERIMENT)
    assert findings(fleet, "config.yaml", "--pip=ray==1.1.0")[REUSE] == "error"


@not_on_windows
@pytest.mark.parametrize(
    ("code", "last", "stopping", "meant"),
    [
        (0, "", True, 4),
        (-2, "", True, 4),
        (1, "KeyboardInterrupt", True, 4),
        (1, "OSError: no space", True, 1),
        (4, "", False, 1),
        (-9, "", False, -9),
    ],
)
def test_only_a_stop_that_was_asked_for_counts_as_one(code, last, stopping, meant):
    from fleet.agent.supervisor.trainer_process import as_trainers_code

    assert as_trainers_code(code, [last], stopping=stopping) == meant
