"""Writes down every trajectory that the trainer is given."""

import json
import sys

if "fleet.agent.trainer" in sys.orig_argv:
    from mlagents.trainers.agent_processor import AgentManagerQueue

    put = AgentManagerQueue.put

    def mates_of(step):
        """Fleet's faster trainer has steps of its own."""
        return step.mates if hasattr(step, "mates") else step.group_status

    def spying_put(queue, item):
        # Self-play passes trajectories on through a queue that has no team in its name.
        if hasattr(item, "to_agentbuffer") and "?team=" in queue.behavior_id:
            memory = item.steps[0].memory
            line = {
                "agent": item.agent_id,
                "seen": [it.obs[0].tolist() for it in item.steps] + [item.next_obs[0].tolist()],
                "done": bool(item.done_reached),
                "interrupted": bool(item.interrupted),
                "last_reward": float(item.steps[-1].reward + item.steps[-1].group_reward),
                "remembers": memory is not None and bool(memory.any()),
                "mates": max(len(mates_of(it)) for it in item.steps),
            }
            with open("/fleet/run/trajectories.jsonl", "a") as file:
                file.write(json.dumps(line) + "\n")
        put(queue, item)

    AgentManagerQueue.put = spying_put
