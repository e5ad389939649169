"""mlagents-learn with some levers, in ways that a run cannot ask for.

Usage: learn_with_levers.py wrong|gpu ARGUMENTS. With `wrong`, each graph is made to err slightly.
With `gpu`, the GPU's lever runs on the CPU, and each minibatch prints what would have crossed over.
"""

import sys
from pathlib import Path

import torch
from mlagents.trainers import learn
from mlagents.trainers.ppo.optimizer_torch import TorchPPOOptimizer
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

sys.path.insert(0, str(Path(__file__).parents[2]))
from fleet.agent.trainer.speedups import (
    action_graph,
    adam,
    discrete_actions,
    forward_graph,
    gpu_batches,
    minibatches,
    recording,
    update_graph,
    value_graph,
)
from fleet.agent.trainer.speedups.account import Lever


def install_wrong_graphs():
    trace, step = forward_graph.ForwardGraph._trace, adam.AdamStep.__call__

    def wrong_trace(own, inputs):
        graph = trace(own, inputs)
        return lambda *given: tuple(it * 1.000001 for it in graph(*given))

    discrete_actions.install()  # The update graph needs it.
    forward_graph.ForwardGraph._trace = wrong_trace
    adam.AdamStep.__call__ = lambda own, gradients, rate: step(own, gradients, rate * 1.001)
    for module in (action_graph, value_graph, update_graph):
        module.install(Lever(module.__name__.rpartition(".")[2], lambda *_, **__: None))


class Crossings(TorchDispatchMode):
    reads = uploads = 0

    def __torch_dispatch__(self, function, _types, arguments=(), named=None):
        self.reads += function is torch.ops.aten._local_scalar_dense.default
        self.uploads += function is torch.ops.aten.lift_fresh.default
        return function(*arguments, **(named or {}))


def install_counted_gpu_lever():
    gpu_batches.install()
    update, step = TorchPPOOptimizer.update, torch.optim.Adam.step

    def counted_update(*arguments):
        with Crossings() as seen:
            statistics = update(*arguments)
        print(f"Crossings: {seen.reads} {seen.uploads}")
        return statistics

    def uncounted_step(own):
        with _disable_current_modes():  # It reads only its counts, which are on the CPU.
            step(own)

    TorchPPOOptimizer.update, torch.optim.Adam.step = counted_update, uncounted_step


recording.install()
minibatches.install(lambda: None)
{"wrong": install_wrong_graphs, "gpu": install_counted_gpu_lever}[sys.argv.pop(1)]()
learn.main()
