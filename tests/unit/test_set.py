"""`--set` finds its place in the trainer config, and is checked as the file is."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from fleet import api
from fleet.checks.config_file import ConfigFile
from fleet.request.arguments import Arguments
from fleet.request.assignments import alternatives, as_text, read_assignments, value_of
from fleet.request.config_changes import with_changes
from tests.support.containers import Silent

CONFIG = """
behaviors:
  Walker: &shared
    trainer_type: ppo
    hyperparameters: {learning_rate: 0.1}
    reward_signals: {extrinsic: {}, curiosity: {strength: 0.5}}
  Twin: *shared
  Goalie.v2:
    trainer_type: sac
    self_play: {window: 5}
environment_parameters: {gravity: 9.8}
"""
ALL = ("Walker", "Twin", "Goalie.v2")


def changed(word, text=CONFIG, release="1.1.0"):
    before = yaml.safe_load(text)
    config = with_changes(ConfigFile(values=before), read_assignments([word]), release, ["Built"])
    assert before == yaml.safe_load(text)
    return config


@pytest.mark.parametrize(
    ("key", "places"),
    [
        ("learning_rate", [f"behaviors/{it}/hyperparameters/learning_rate" for it in ALL]),
        ("max_steps", [f"behaviors/{it}/max_steps" for it in ALL]),
        ("hidden_units", [f"behaviors/{it}/network_settings/hidden_units" for it in ALL]),
        ("gamma", [f"behaviors/{it}/reward_signals/extrinsic/gamma" for it in ALL]),
        ("tau", ["behaviors/Goalie.v2/hyperparameters/tau"]),
        ("window", ["behaviors/Goalie.v2/self_play/window"]),
        ("Walker.max_steps", ["behaviors/Walker/max_steps"]),
        ("Walker.beta", ["behaviors/Walker/hyperparameters/beta"]),
        ("behaviors.Twin.max_steps", ["behaviors/Twin/max_steps"]),
        ("Goalie.v2.self_play.window", ["behaviors/Goalie.v2/self_play/window"]),
        ("Built.max_steps", ["behaviors/Built/max_steps"]),
        ("environment_parameters.mass", ["environment_parameters/mass"]),
        ("gravity", ["environment_parameters/gravity"]),
        ("time_scale", ["engine_settings/time_scale"]),
    ],
)
def test_key_finds_its_places(key, places):
    assert ["/".join(it) for it in changed(f"{key}=7").changed] == places


def test_alias_does_not_carry_a_change_to_another_behavior():
    behaviors = changed("Walker.learning_rate=0.5").values["behaviors"]
    rates = [behaviors[it]["hyperparameters"]["learning_rate"] for it in ("Walker", "Twin")]
    assert rates == [0.5, 0.1]


def test_with_no_behaviors_the_defaults_are_set():
    expected = {"trainer_type": "ppo", "hyperparameters": {"beta": 0.5}}
    assert changed("beta=0.5", "{}").values == {"default_settings": expected}


def test_old_format_is_flat():
    text = "default: {max_steps: 1, reward_signals: {extrinsic: {gamma: 1}}}\nBall: {max_steps: 2}"
    assert list(changed("max_steps=5", text, "0.16.1").changed) == [
        ("default", "max_steps"),
        ("Ball", "max_steps"),
    ]
    assert list(changed("gamma=0.5", text, "0.16.1").changed) == [
        ("default", "reward_signals", "extrinsic", "gamma")
    ]


@pytest.mark.parametrize(
    ("words", "cause", "fix"),
    [
        (["lerning_rate=1"], "--set lerning_rate: mlagents 1.1.0 has no setting", "learning_rate"),
        (["learning_rate=fast"], "--set learning_rate: learning_rate cannot be 'fast'", "number"),
        (["trainer_type=dqn"], "--set trainer_type: trainer_type cannot be", "ppo"),
        (["tau=0.1"], "--set tau: mlagents 1.1.0 has no setting tau", "trainer_type sac"),
        (["Walker.max_steps=5"], "Walker is neither a behaviour", "BallBalance"),
        (["window=5"], "belongs under self_play", "self_play.window"),
        (["reward_signals.gail.strength=1"], "--set reward_signals.gail.strength: gail", "Add"),
        (["run_id=x"], "cannot change run_id", "flag"),
        (["num_envs=2", "--num-envs", "3"], "would do nothing", "one of the two"),
        (["max_steps=[1"], "--set max_steps is not valid YAML", "bracket"),
        (["max_steps=" + "[" * 900], "32 levels", ""),
        (["max_steps"], "has no value", "KEY=VALUE"),
        (["a..b=1"], "cannot take the key", "KEY=VALUE"),
        (["beta=1", "--set", "beta=2"], "twice", "one of the two"),
    ],
)
def test_wrong_key_or_value_is_refused(fleet, words, cause, fix):
    code, out, err = fleet("train", "trainer.yaml", "--env", "build", "--set", *words)
    assert code == 2 and cause in err and fix in err and not out


def test_trainer_gets_the_changed_config(fleet):
    spec = api.RunSpec("trainer.yaml", env="build", set={"max_steps": 9, "normalize": False})
    request = Arguments.of(spec).request(Silent())
    staged = yaml.safe_load(request.inputs.files["trainer.yaml"].source)
    behavior = staged["behaviors"]["BallBalance"]
    assert (behavior["max_steps"], behavior["network_settings"]["normalize"]) == (9, False)
    assert yaml.safe_load(request.config) == staged


NUMBERS = st.integers() | st.floats(allow_nan=False) | st.booleans() | st.none()
VALUES = NUMBERS | st.lists(NUMBERS | st.text("ab, ]'\"é", max_size=5), max_size=3)


@given(st.lists(VALUES, min_size=1, max_size=4))
def test_values_survive_being_typed_and_split(values):
    texts = alternatives("key", ",".join(map(as_text, values)))
    assert [value_of("key", text) for text in texts] == values
