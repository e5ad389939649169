"""Stock mlagents-learn, except that it sleeps while it waits for a step, where it would spin.

It runs on the trainer's Python, so that the CPU time measured is that of its work.
"""

from typing import Any

from mlagents.trainers import learn
from mlagents.trainers.subprocess_env_manager import SubprocessEnvManager

step = SubprocessEnvManager._step


def patient_step(manager: Any) -> Any:
    manager._queue_steps()
    manager.step_queue._reader.poll(None)
    return step(manager)


SubprocessEnvManager._step = patient_step
learn.main()
