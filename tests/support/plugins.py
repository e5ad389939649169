"""A trainer plugin that needs a package of its own."""

PLUGIN = """
import humanize
from mlagents.trainers.ppo.optimizer_torch import PPOSettings
from mlagents.trainers.ppo.trainer import PPOTrainer

class Loud(PPOTrainer):
    def _update_policy(self):
        print("The plugin updates, at", humanize.intcomma(1000))
        return super()._update_policy()

def types():
    return {"loud": Loud}, {"loud": PPOSettings}
"""
SETUP = """
from mlagents.plugins import ML_AGENTS_TRAINER_TYPE
from setuptools import setup

entry_points = {ML_AGENTS_TRAINER_TYPE: ["loud=loud:types"]}
setup(name="loud", py_modules=["loud"], install_requires=["humanize"], entry_points=entry_points)
"""


def write_plugin(project):
    (project.path / "plugin").mkdir()
    (project.path / "plugin/loud.py").write_text(PLUGIN)
    (project.path / "plugin/setup.py").write_text(SETUP)
    project.sample(trainer_type="loud")
