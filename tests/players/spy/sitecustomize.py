"""Writes down every trajectory that the trainer is given."""

import json
import sys

if "fleet.agent.trainer" in sys.orig_argv:
    from mlagents.trainers.agent_processor import AgentManagerQueue
    from mlagents.trainers.trajectory import Trajectory

    put = AgentManagerQueue.put

    def spying_put(queue, item):
        # Self-play passes trajectories on through a queue that has no team in its name.
        if isinstance(item, Trajectory) and "?team=" in queue.behavior_id:
            memory = item.steps[0].memory
            line = {
                "agent": item.agent_id,
                "seen": [it.obs[0].tolist() for it in item.steps] + [item.next_obs[0].tolist()],
                "done": bool(item.done_reached),
                "interrupted": bool(item.interrupted),
                "last_reward": float(item.steps[-1].reward + item.steps[-1].group_reward),
                "remembers": memory is not None and bool(memory.any()),
                "mates": max(len(it.group_status) for it in item.steps),
            }
            with open("/fleet/run/trajectories.jsonl", "a") as file:
                file.write(json.dumps(line) + "\n")
        put(queue, item)

    AgentManagerQueue.put = spying_put
