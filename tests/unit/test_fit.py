import pytest

from fleet.agent.trainer.fit import policy_changes

ENCODER = "network_body.observation_encoder.processors"


def policy(inputs=8, units=64, layers=2, actions=2, normalize=False, camera=None):
    """The shapes of a torch policy of mlagents 1.x."""
    first = inputs + (units if camera else 0)
    body = "network_body._body_endoder.seq_layers"
    shapes = {f"{body}.{2 * it}.weight": (units, units if it else first) for it in range(layers)}
    shapes["action_model._continuous_distribution.mu.weight"] = (actions, units)
    shapes["action_model._continuous_distribution.log_sigma"] = (1, actions)
    if normalize:
        shapes[f"{ENCODER}.1.normalizer.running_mean"] = (inputs,)
    if camera:
        shapes[f"{ENCODER}.0.conv_layers.0.weight"] = (16, 3, 8, 8)
        shapes[f"{ENCODER}.0.dense.0.weight"] = (units, camera)
    return shapes


@pytest.mark.parametrize(
    ("before", "after", "changes"),
    [
        ({}, {}, []),
        ({}, {"units": 32}, ["network (hidden_units was 64, and is 32)"]),
        ({"actions": 1}, {"actions": 1, "units": 32}, ["network (hidden_units was 64, and is 32)"]),
        ({}, {"layers": 3}, ["network"]),
        ({}, {"normalize": True}, ["network"]),
        ({}, {"inputs": 9}, ["observations (8 inputs then, 9 now)"]),
        ({}, {"actions": 3}, ["actions"]),
        ({}, {"actions": 3, "layers": 1}, ["actions", "network"]),
        ({"camera": 2592}, {"camera": 1152}, ["observations"]),
        ({"camera": 9}, {"camera": 9, "units": 32}, ["network (hidden_units was 64, and is 32)"]),
    ],
)
def test_change_is_named(before, after, changes):
    assert policy_changes(policy(**before), policy(**after)) == changes
