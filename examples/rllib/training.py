"""What the PPO and IMPALA examples share."""

import argparse
from pathlib import Path
from typing import Any

from fleet import envs
from fleet.envs import rllib

CHECKPOINT = Path("checkpoint").absolute()


def train(config: Any) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--behavior", action="append", help="as in Unity (BallBalance)")
    parser.add_argument("--steps", type=int, default=300_000, help="of all agents together")
    given = parser.parse_args()
    algorithm = (
        config.environment(rllib.MultiAgentEnv, env_config=rllib.env_config())
        # Each runner takes one player. They mostly wait for it, so they need no whole CPU.
        .env_runners(num_env_runners=envs.count(), num_cpus_per_env_runner=0.5)
        .multi_agent(
            policies=set(given.behavior or ["BallBalance"]),
            policy_mapping_fn=rllib.behavior_of,
            count_steps_by="agent_steps",
        )
        .build_algo()
    )
    if envs.resuming() and CHECKPOINT.exists():
        algorithm.restore_from_path(CHECKPOINT)
    steps = 0
    try:
        while steps < given.steps:
            whole = algorithm.train()
            result, learners = whole.get("env_runners", {}), whole.get("learners", {}).values()
            steps = int(sum(result.get("num_module_steps_sampled_lifetime", {}).values())) or steps
            loss = sum(it.get("total_loss", 0) for it in learners)
            print(f"Step {steps}: loss {loss:.4g}")
            if algorithm.iteration % 10 == 0:
                algorithm.save_to_path(CHECKPOINT)
                envs.note_checkpoint(steps)
    except KeyboardInterrupt:  # fleet stop
        pass
    algorithm.save_to_path(CHECKPOINT)
    algorithm.stop()
