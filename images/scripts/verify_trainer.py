"""Trains for a moment against a scripted player, and fails unless a model is exported.

Broken installs of ML-Agents often import and train, and fail only at the first save.
"""

from __future__ import annotations

import importlib.util
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml
from mlagents.trainers import __version__, learn
from mlagents_envs import environment
from mlagents_envs.communicator_objects.unity_output_pb2 import UnityOutputProto

BEHAVIOR = "Check?team=0"
EPISODE_STEPS = 10
SIZES = {"batch_size": 16, "buffer_size": 32}
RUN = {"max_steps": 64, "summary_freq": 1000, "time_horizon": 8, "threaded": False}
# Before 0.17 no setting has a default.
CONFIG_0_16 = {
    "default": {
        **SIZES,
        **RUN,
        "trainer": "ppo",
        "beta": 0.005,
        "epsilon": 0.2,
        "lambd": 0.95,
        "num_epoch": 1,
        "learning_rate": 0.0003,
        "hidden_units": 8,
        "num_layers": 1,
        "normalize": False,
        "use_recurrent": False,
        "memory_size": 8,
        "sequence_length": 8,
        "reward_signals": {"extrinsic": {"gamma": 0.99, "strength": 1.0}},
    }
}
CONFIG = {"behaviors": {"Check": {"trainer_type": "ppo", "hyperparameters": SIZES, **RUN}}}


class ScriptedPlayer:
    """Stands where the gRPC communicator would."""

    def __init__(self, *_: object) -> None:
        self._steps = 0

    def initialize(self, *_: object) -> Any:
        output = UnityOutputProto()
        greeting = output.rl_initialization_output
        greeting.communication_version = environment.UnityEnvironment.API_VERSION
        greeting.capabilities.baseRLCapabilities = True
        return output

    def exchange(self, *_: object) -> Any:
        output = UnityOutputProto()
        if self._steps == 0:
            brain = output.rl_initialization_output.brain_parameters.add(brain_name=BEHAVIOR)
            suffix = "_deprecated" if hasattr(brain, "action_spec") else ""
            getattr(brain, "vector_action_size" + suffix).append(2)
            setattr(brain, "vector_action_space_type" + suffix, 1)
        self._steps += 1
        for done in [True, False] if self._steps % EPISODE_STEPS == 0 else [False]:
            agent = output.rl_output.agentInfos[BEHAVIOR].value.add(id=1, reward=0.1, done=done)
            agent.observations.add(shape=[2]).float_data.data.extend([self._steps % 3, 1.0])
        return output

    def close(self) -> None:
        pass


def main() -> None:
    environment.RpcCommunicator = ScriptedPlayer
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        config = CONFIG_0_16 if __version__.startswith("0.16.") else CONFIG
        Path("check.yaml").write_text(yaml.safe_dump(config))
        sys.argv = ["mlagents-learn", "check.yaml"]
        learn.main()
        models = [*Path().rglob("Check.onnx"), *Path().rglob("Check.nn")]
        if not any(model.stat().st_size for model in models):
            sys.exit(f"mlagents {__version__} trained, but exported no model.")
        if models[0].suffix == ".onnx" and importlib.util.find_spec("onnx"):
            importlib.import_module("onnx").checker.check_model(str(models[0]))
        print(f"mlagents {__version__} trained and exported {models[0].name}")


if __name__ == "__main__":
    main()
