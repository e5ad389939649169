"""Writes a demonstration file that fits the stand-in. Usage: record_demo.py PATH"""

import sys

from mlagents.trainers.demo_loader import write_demo
from mlagents_envs.communicator_objects.agent_info_action_pair_pb2 import AgentInfoActionPairProto
from mlagents_envs.communicator_objects.brain_parameters_pb2 import BrainParametersProto
from mlagents_envs.communicator_objects.demonstration_meta_pb2 import DemonstrationMetaProto

STEPS = 100

brain = BrainParametersProto(brain_name="BallBalance")
brain.action_spec.num_continuous_actions = 2
pairs = [AgentInfoActionPairProto() for _ in range(STEPS)]
for step, pair in enumerate(pairs):
    pair.agent_info.observations.add(shape=[6]).float_data.data.extend([step / STEPS] * 6)
    pair.action_info.continuous_actions.extend([-step / STEPS] * 2)
write_demo(sys.argv[1], DemonstrationMetaProto(api_version=1, number_steps=STEPS), brain, pairs)
