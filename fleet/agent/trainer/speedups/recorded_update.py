"""One run of an optimiser's own `update`, recorded to be replayed on other minibatches."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any, Callable

import torch
from torch.utils._python_dispatch import _disable_current_modes

from fleet.agent.trainer.speedups.adam import AdamStep
from fleet.agent.trainer.speedups.checking import Weights, undone
from fleet.agent.trainer.speedups.entities import entities
from fleet.agent.trainer.speedups.patching import replaced
from fleet.agent.trainer.speedups.tape import Tape
from fleet.agent.trainer.speedups.tensor_batches import TensorBatch, tensors_of

# Settings that decay, and the type in which torch applies each when it is a Python number.
_DECAYING = {
    "decay_learning_rate": torch.float64,
    "decay_epsilon": torch.float64,
    "decay_beta": torch.float32,
}


class Learner:
    """What an optimiser of ML-Agents changes when it updates."""

    def __init__(self, optimizer: Any) -> None:
        parts = vars(optimizer).values()
        self.optimizer = optimizer
        self.adams = [it for it in parts if isinstance(it, torch.optim.Adam)]
        networks = [it for it in parts if isinstance(it, torch.nn.Module)]
        self.weights = Weights([optimizer.policy.actor, *networks])
        self._decaying = [name for name in _DECAYING if hasattr(optimizer, name)]
        self._step = -1

    def state(self) -> list[Any]:
        moments = [it for adam in self.adams for it in adam.state.values()]
        return [*self.weights(), *(tensor for moment in moments for tensor in moment.values())]

    def settings(self) -> tuple[dict[str, float], list[Any]]:
        """Those that decay, as numbers and as tensors."""
        step = self.optimizer.policy.get_current_step()
        if step != self._step:
            numbers = {it: getattr(self.optimizer, it).get_value(step) for it in self._decaying}
            tensors = [torch.tensor(value, dtype=_DECAYING[it]) for it, value in numbers.items()]
            self._step, self._settings = step, (numbers, tensors)
        return self._settings


class _Number(float):
    """What `Tensor.item` gave while recording."""

    slot: int
    stage: int


class RecordedUpdate:
    def __init__(self, learner: Learner, update: Callable[[Any], Any], batch: Any) -> None:
        """Leaves everything as it was. The optimiser must have updated before."""
        self._learner, self._tape = learner, Tape()
        self._inputs = [self._tape.add_input(it) for it in self._weights_and_settings()]
        # Each statistic's slot, or the name of the setting that it reports.
        self._statistics: dict[str, int | str] = {}
        with undone(learner.state()):
            self._record(update, batch)
        self._tape.compile()

    def tensors_of(self, batch: Any) -> list[Any]:
        return tensors_of(batch, self._reads)

    def replay(self, data: list[Any]) -> dict[str, float] | None:
        """None, with nothing changed, if ML-Agents' code would take another branch on this data."""
        values, random = self._start(data), torch.get_rng_state()
        if not all(stage.run(values) for stage in self._tape.stages):
            torch.set_rng_state(random)
            return None
        return {
            name: self._numbers[at] if isinstance(at, str) else values[at].item()
            for name, at in self._statistics.items()
        }

    def _weights_and_settings(self) -> list[Any]:
        self._numbers, tensors = self._learner.settings()
        return [*self._learner.weights(), *tensors]

    def _start(self, data: list[Any]) -> list[Any]:
        values = list(self._tape.constants)
        for index, tensor in zip(self._inputs, self._weights_and_settings() + data):
            values[index] = tensor
        return values

    def _record(self, update: Callable[[Any], Any], batch: Any) -> None:
        tape, numbers = self._tape, []

        def as_input(array: Any) -> Any:
            with _disable_current_modes():
                tensor = torch.from_numpy(array)
            self._inputs.append(tape.add_input(tensor))
            return tensor

        def item(tensor: Any) -> _Number:
            with _disable_current_modes():
                number = _Number(tensor.detach())
            number.slot, number.stage = tape.slot(tensor), len(tape.stages) - 1
            numbers.append(number)
            return number

        fields = TensorBatch(batch, as_input)
        with self._listening() as settings, replaced(torch.Tensor, "item", item), tape:
            statistics = update(fields)
        self._reads = fields.reads
        for name, value in statistics.items():
            is_number = isinstance(value, _Number)
            self._statistics[name] = tape.want(value.slot) if is_number else settings[id(value)]
        for number in numbers:
            if not any(number is value for value in statistics.values()):
                tape.add_condition(number.slot, float(number), number.stage)

    @contextmanager
    def _listening(self) -> Iterator[dict[int, str]]:
        """Gives the update its settings as tensors, and ends a stage where it changes weights."""
        learner, tools = self._learner, entities("utils").ModelUtils
        settings = dict(zip(*learner.settings()))
        with ExitStack() as changes:

            def change(owner: Any, name: str, value: Any) -> None:
                changes.enter_context(replaced(owner, name, value))

            change(learner.optimizer.policy, "get_current_step", lambda: None)
            for name, tensor in settings.items():
                fixed = SimpleNamespace(get_value=lambda _, tensor=tensor: tensor)
                change(learner.optimizer, name, fixed)
            change(tools, "update_learning_rate", lambda *_: None)
            change(tools, "soft_update", self._note_soft_update)
            for adam in learner.adams:
                adam.zero_grad()
                change(adam, "step", partial(self._note_step, adam))
            yield {id(tensor): name for name, tensor in settings.items()}

    def _note_step(self, adam: Any) -> None:
        tape = self._tape
        moving = [it for it in adam.param_groups[0]["params"] if it.grad is not None]
        gradients = [tape.want(tape.slot(it.grad)) for it in moving]
        with _disable_current_modes():
            step = AdamStep(adam, moving)
        rate = "decay_learning_rate"
        tape.end_stage(lambda values: step([values[it] for it in gradients], self._numbers[rate]))

    def _note_soft_update(self, source: Any, target: Any, tau: float) -> None:
        sources, targets = list(source.parameters()), list(target.parameters())

        def blend(_values: list[Any]) -> None:
            torch._foreach_mul_(targets, 1.0 - tau)
            torch._foreach_add_(targets, sources, alpha=tau)

        self._tape.end_stage(blend)
