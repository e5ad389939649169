"""The runs of one user, and the commands that start them."""

import json
import shutil

from tests.real.random_operations.expected import CHECKPOINT, ONNX, ExpectedRun
from tests.support.project import ENDLESS, wait_until

# Enough for one update.
FEW_STEPS = 300


class User:
    def __init__(self, project, engine, disk, random):
        self.project, self.engine, self.disk, self.random = project, engine, disk, random
        self.runs = []
        project.sample()

    @property
    def live(self):
        return [run for run in self.runs if run.state == "running"]

    def new_run(self):
        run_id = f"run-{self.random.getrandbits(32):08x}"
        self.runs.append(ExpectedRun(run_id, self.project.run(run_id)))
        return self.runs[-1]

    def delete(self, run):
        self.runs.remove(run)
        shutil.rmtree(run.path, ignore_errors=True)

    def train_words(self, run, *words, steps=None, hidden_units=None, rate=1e-4, player=""):
        """Writes trainer.yaml too. Each launch has a new seed, so that a fresh policy differs."""
        config = self.project.config()
        behavior = config["behaviors"]["BallBalance"]
        behavior["max_steps"] = steps or run.step + FEW_STEPS
        behavior["hyperparameters"]["learning_rate"] = rate
        behavior["network_settings"]["hidden_units"] = hidden_units or run.hidden_units
        self.project.write_config(config)
        seed = str(self.random.randrange(10**6))
        return self.project.train_words(run.id, "--seed", seed, *words, player=player)

    def train(self, run, *words, expect=0, **options):
        return self.project.fleet(*self.train_words(run, *words, **options), expect=expect)

    def train_to_the_end(self, run, *words, **options):
        done = self.train(run, "--json", *words, **options)
        run.becomes("finished")
        assert json.loads(done.stdout)["behaviors"][0]["step"] >= FEW_STEPS
        assert {ONNX, CHECKPOINT} <= run.models.keys()
        return done

    def leave_training(self, run, *words):
        """Returns once it has saved a later checkpoint. A slow player spares the CPUs."""
        saves = len(run.files.events("checkpoint_saved"))
        often = ("--detach", "--checkpoint-every", "1")
        self.train(run, *often, *words, steps=ENDLESS, player="--step-wait-ms 20")
        run.becomes("running")

        def has_saved():
            events = run.files.events("checkpoint_saved")[saves:]
            return any(it["steps"]["BallBalance"] > run.step for it in events)

        wait_until(has_saved, "the run saves a checkpoint")

    def status(self, run_id, *words):
        return self.project.json("status", run_id, *words)

    def shown_step(self, run_id):
        status = self.status(run_id)
        assert status["state"] == "running", status
        return max((it["step"] for it in status["behaviors"]), default=0)

    def check_every_run(self):
        listed = {it["run_id"]: it for it in self.project.json("status")}
        for run in self.runs:
            run.check(listed[run.id])
