import json
import shutil

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from fleet.report.bands import mean_and_band
from fleet.runs.differences import changes_between, settings_in
from fleet.runs.outcomes import Outcome, Score
from fleet.runs.ranking import rank
from fleet.runs.tensorboard_files import read_scalars
from tests.support.project import REPOSITORY

RELEASED = REPOSITORY / "tests/promises/845c37d/project/results/ball"
REWARD = "Environment/Cumulative Reward"


def outcome(run_id, config, reward, *, elo=None, finished=True):
    return Outcome(run_id, finished, {"A": Score(100, reward, elo)}, settings_in(config))


def test_seeds_are_one_row_and_only_differences_are_shown():
    config = "behaviors: {A: &a {beta: 1, hyperparameters: {learning_rate: %s}}, B: *a}\n"
    config += "env_settings: {seed: %d}"
    found = rank(
        [
            outcome("slow-1", config % ("1e-4", 1), 1.0),
            outcome("slow-2", config % ("0.0001", 2), 3.0),
            outcome("slow-3", config % ("1.0e-4", 3), -50.0, finished=False),
            outcome("broken", config % ("1", 1), None, finished=False),
            outcome("fast", config % ("3e-4", 1), -2.5),
            Outcome("queued", False, {}, None),
        ]
    )
    assert [(it.settings, it.reward, it.reward_std) for it in found.rows] == [
        ({"learning_rate": 1e-4}, 2.0, 1.4142),
        ({"learning_rate": 3e-4}, -2.5, None),
        ({"learning_rate": 1}, None, None),
    ]
    assert found.rows[0].unfinished == ["slow-3"] and found.not_started == ["queued"]


def test_self_play_is_ranked_by_elo():
    found = rank([outcome("a", "x: 1", 9.0, elo=1100), outcome("b", "x: 2", 0.0, elo=1300)])
    assert found.by == "elo" and [it.reward for it in found.rows] == [1300, 1100]


def test_settings_of_one_name_keep_their_paths_where_they_differ():
    config = "behaviors: {A: {max_steps: %d}, B: {max_steps: %d}}"
    rows = rank([outcome("a", config % (1, 2), 1), outcome("b", config % (3, 4), 0)]).rows
    assert rows[0].settings == {"A.max_steps": 1, "B.max_steps": 2}


def test_results_of_mlagents_learn_are_read_beside_fleets(fleet, project):
    shutil.copytree(RELEASED, project.path / "results/ball")
    stock = shutil.copytree(RELEASED, project.path / "else where/mine")
    shutil.rmtree(stock / "fleet")
    config = yaml.safe_load((stock / "configuration.yaml").read_text())
    config["behaviors"]["BallBalance"]["time_horizon"] = 7
    (stock / "configuration.yaml").write_text(yaml.safe_dump(config))
    *_, (step, reward) = read_scalars(stock / "BallBalance", [REWARD])[REWARD]
    assert f"Step: {step}. " in (RELEASED / "fleet/trainer.log").read_text("utf-8")
    assert f"Mean Reward: {reward:.3f}" in (RELEASED / "fleet/trainer.log").read_text("utf-8")

    for name in (stock, "else where", "else where/mine/"):
        rows = json.loads(fleet("compare", "--json", "ball", name)[1])["rows"]
        (row,) = (it for it in rows if it["settings"] == {"time_horizon": 7})
        assert (len(rows), row["reward"], row["steps"]) == (2, round(reward, 4), step)
    shutil.move(stock, project.path / "results/mine")
    assert "mine" in fleet("compare", "mine")[1]
    assert "no run or group" in fleet("compare", "build")[2]
    assert "BallBalance" in fleet("compare", "mine", "--behavior", "Bal")[2]


@given(st.integers(0, 20_000), st.binary(max_size=12))
def test_damaged_event_file_gives_what_is_whole(tmp_path_factory, at, noise):
    (original,) = RELEASED.glob("*/events.out.tfevents*")
    folder, content = tmp_path_factory.mktemp("events"), original.read_bytes()
    whole = read_scalars(original.parent, [REWARD])[REWARD]
    (folder / original.name).write_bytes(content[:at])
    cut = read_scalars(folder, [REWARD])[REWARD]
    assert cut == whole[: len(cut)]
    (folder / original.name).write_bytes(content[:at] + noise + content[at + len(noise) :])
    assert len(read_scalars(folder, [REWARD])[REWARD]) <= len(whole)


def test_band_spans_the_seeds():
    mean, band = mean_and_band([[(0, 0), (100, 10)], [(0, 2), (50, 4), (100, 20)], []])
    assert (mean[0], mean[-1]) == ((0, 1), (100, 15))
    assert mean[len(mean) // 2] == pytest.approx((50, 4.5))
    assert {(100, 10), (100, 20), (0, 0), (0, 2)} <= set(band)


def test_changes_between_launches_are_named():
    before = {"config": "max_steps: 5.0e+5", "num_envs": 2, "arguments": ["--time-scale=20.0"]}
    after = {"config": "max_steps: 500000", "num_envs": 4, "arguments": ["--resume"]}
    assert changes_between(before, after) == ["time_scale: 20 -> (not set)", "num_envs: 2 -> 4"]
