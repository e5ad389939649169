"""Steps one environment until it is stopped, and keeps notes in its own folder."""

from pathlib import Path

from fleet import envs


def note(text):
    with Path("notes.txt").open("a") as notes:
        print(text, file=notes)


note(f"started, resuming {envs.resuming()}")
env = envs.connect(on_new_player=lambda: note("new player"))
try:
    while True:
        env.step()
        deciding, ending = env.get_steps("BallBalance?team=0")
        if not len(deciding):
            cut = ending.max_step if hasattr(ending, "max_step") else ending.interrupted
            note(f"{sum(cut)} interrupted")
finally:
    note("saved")
