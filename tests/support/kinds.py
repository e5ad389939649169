"""The kinds of training that people run: the stand-in's arguments, and a behaviour's settings."""

import random
from typing import NamedTuple

SAC = {
    "trainer_type": "sac",
    "hyperparameters": {
        "batch_size": 32,
        "buffer_size": 1000,
        "steps_per_update": 20,
        "learning_rate_schedule": "linear",
        "save_replay_buffer": True,
    },
}
POCA = {"trainer_type": "poca"}
SELF_PLAY = {"self_play": {"save_steps": 300, "team_change": 700, "swap_steps": 200, "window": 3}}
LSTM = {"network_settings": {"memory": {"memory_size": 16, "sequence_length": 8}}}
NORMALIZED = {"network_settings": {"normalize": True}}
SMALL = {"network_settings": {"hidden_units": 32}}
CURIOSITY = {"reward_signals": {"extrinsic": {}, "curiosity": {"strength": 0.1, **SMALL}}}
RND = {"reward_signals": {"extrinsic": {}, "rnd": {"strength": 0.1, **NORMALIZED}}}
DEMO = {"demo_path": "one.demo"}
GAIL = {
    "reward_signals": {"extrinsic": {}, "gail": {**DEMO, "use_actions": True, "use_vail": True}}
}
CLONING = {"behavioral_cloning": {**DEMO, "strength": 0.5}}


class Kind(NamedTuple):
    player: str = ""
    changes: tuple = ()
    steps: int = 2000

    def write(self, project, release="1.1.0"):
        project.sample(release, steps=self.steps)
        config = project.config()
        behavior = config["behaviors"]["BallBalance"]
        behavior.update(summary_freq=self.steps // 4, threaded=False)
        for change in self.changes:
            behavior = _merged(behavior, change)
        names = ["BallBalance", *(["BallBalance2"] if "--behaviors 2" in self.player else [])]
        project.write_config({"behaviors": dict.fromkeys(names, behavior)})


KINDS = {
    "continuous": Kind("", (NORMALIZED,)),
    "discrete": Kind("--discrete --masks"),
    "hybrid": Kind("--hybrid --masks --more-actions 3", (NORMALIZED,)),
    "sensors": Kind("--sensors --agents 4", (NORMALIZED,), 1000),
    "camera": Kind("--camera 36 --agents 4", (), 1000),
    "lstm": Kind("--hybrid --masks", (LSTM, NORMALIZED)),
    "shared-critic": Kind("--discrete", (LSTM, {"hyperparameters": {"shared_critic": True}})),
    "curiosity": Kind("--hybrid", (CURIOSITY,)),
    "rnd": Kind("", (RND,)),
    "gail-and-cloning": Kind("", (GAIL, CLONING)),
    "sac": Kind("", (SAC, NORMALIZED)),
    "sac-hybrid-lstm": Kind("--hybrid --masks", (SAC, LSTM, CURIOSITY)),
    "sac-gail": Kind("", (SAC, GAIL)),
    "poca": Kind("--groups --dropouts --hybrid --masks", (POCA, NORMALIZED)),
    "poca-lstm": Kind("--groups --dropouts --staggered", (POCA, LSTM)),
    "poca-self-play": Kind("--groups --dropouts --teams 2 --discrete", (POCA, SELF_PLAY)),
    "self-play": Kind("--teams 2 --staggered", (SELF_PLAY, NORMALIZED, LSTM)),
    "behaviors": Kind("--behaviors 2 --staggered", (NORMALIZED,)),
    # Past 65,535 steps, numpy 1.23 gives another type when it divides by the count.
    "long": Kind(
        "--agents 48",
        (
            NORMALIZED,
            {"time_horizon": 1000, "hyperparameters": {"batch_size": 512, "buffer_size": 8192}},
        ),
        80_000,
    ),
}


def random_kind(seed):
    rng = random.Random(seed)

    def sometimes(*options):
        return [option for option in options if rng.random() < 0.4]

    trainer = rng.choice([{}, {}, SAC, POCA])
    player = [
        rng.choice(["", "--discrete --masks", "--hybrid"]),
        f"--agents {rng.choice([4, 8, 12])}",
    ]
    player += sometimes("--staggered", "--groups --dropouts", "--teams 2", "--more-observations 50")
    numbers = {
        "time_horizon": rng.choice([5, 16, 33, 1000]),
        "network_settings": {
            "hidden_units": rng.choice([20, 64, 100]),
            "num_layers": rng.randint(1, 3),
        },
        "hyperparameters": {
            "batch_size": rng.choice([24, 50, 128]),
            "learning_rate": rng.choice([3e-4, 1e-3]),
            "learning_rate_schedule": rng.choice(["linear", "constant"]),
        },
    }
    changes = [trainer, numbers, *sometimes(NORMALIZED, LSTM, rng.choice([CURIOSITY, RND]))]
    changes += [SELF_PLAY] if "--teams 2" in player else []
    # A group's lists of mates are ragged, and ML-Agents cannot save those.
    changes += [{"hyperparameters": {"save_replay_buffer": False}}] if trainer is SAC else []
    return Kind(" ".join(player), tuple(changes))


def _merged(settings, change):
    if not (isinstance(settings, dict) and isinstance(change, dict)):
        return change
    return settings | {key: _merged(settings.get(key), value) for key, value in change.items()}
