import pytest

from fleet.agent.previous import copy_aside, set_aside
from fleet.agent.publishing import settle
from fleet.agent.run_folder import RunFolder
from tests.support.models import digests

TRAINED = [
    "Ball.onnx",
    "Ball/checkpoint.pt",
    "Ball/events.out.tfevents.1",
    "fleet/resume/state.json",
]
OTHERS = ["notes.txt", "seed-1/Ball.onnx", "seed-1/Ball/checkpoint.pt", "fleet/trainer.log"]


def write(folder, names, text):
    for name in names:
        (folder.path / name).parent.mkdir(parents=True, exist_ok=True)
        (folder.path / name).write_text(text)


@pytest.fixture
def folder(tmp_path):
    made = RunFolder(tmp_path)
    write(made, [*TRAINED, *OTHERS], "first")
    return made


def test_only_the_trainers_files_are_set_aside_one_generation_deep(folder):
    assert set_aside(folder)
    assert set(digests(folder.path)) == {*OTHERS, *(f"fleet/previous/{it}" for it in TRAINED)}
    write(folder, ["Ball/events.out.tfevents.2"], "a start that saved nothing")
    assert not set_aside(folder) and set(digests(folder.previous)) == set(TRAINED)
    write(folder, ["work/model.zip"], "second")
    assert set_aside(folder)
    assert set(digests(folder.previous)) == {"work/model.zip", "Ball/events.out.tfevents.2"}


def test_move_that_a_kill_interrupted_is_completed(folder):
    (folder.own / ".moving").mkdir()
    (folder.path / "Ball").rename(folder.own / ".moving/Ball")
    settle(folder)
    assert set(digests(folder.previous)) == set(TRAINED) and not folder.models()


def test_copy_leaves_the_models_in_place(folder):
    before = digests(folder.path)
    copy_aside(folder)
    assert digests(folder.path, leaving_out=["fleet/previous/"]) == before
    assert digests(folder.previous) == {name: before[name] for name in TRAINED}
