"""Records torch's operations in some code, backward passes included, and replays them."""

from __future__ import annotations

from typing import Any, Callable

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.weak import WeakIdKeyDictionary

from fleet.agent.trainer.speedups.compiling import Operation, Slot, compiled

_aten = torch.ops.aten
_bypassing_autograd = torch._C._AutoDispatchBelowADInplaceOrView
# Without autograd, these give their argument.
_SAME_TENSOR = (_aten.detach.default, _aten.alias.default)


class Unrecordable(Exception):
    pass


class Stage:
    """Operations that run as one graph, and then a call that is not recorded."""

    def __init__(self) -> None:
        self.operations: list[Operation] = []
        self.then: Callable[[list[Any]], None] = lambda values: None
        # What is read after the graph, apart from what later stages take.
        self.wanted: set[int] = set()
        # Values on which the recorded code took a branch. A replay holds only if they recur.
        self.conditions: list[tuple[int, Any]] = []
        # An LSTM uses other kernels under no_grad. None if the stage has no LSTM.
        self.lstm_has_grad: bool | None = None
        self.takes: list[int] = []
        self.gives: list[int] = []
        self.graph: Any = None

    def run(self, values: list[Any]) -> bool:
        """Returns whether its conditions held. If not, it leaves out the call."""
        # Autograd is bypassed even where the mode says that it is on.
        with torch.set_grad_enabled(bool(self.lstm_has_grad)), _bypassing_autograd():
            results = self.graph(*[values[index] for index in self.takes])
            for index, result in zip(self.gives, results):
                values[index] = result
            if any(values[index].item() != value for index, value in self.conditions):
                return False
            self.then(values)
        return True


class Tape(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.stages = [Stage()]
        # The stage after which weights first change.
        self._first_change: int | None = None
        # What a replay starts from: None for each slot that is not a constant.
        self.constants: list[Any] = []
        self._slots = WeakIdKeyDictionary()
        self._fixed: set[int] = set()

    def add_input(self, tensor: Any) -> int:
        return self._new_slot(tensor).index

    def slot(self, tensor: Any) -> int:
        return self._known(tensor).index

    def want(self, index: int) -> int:
        self.stages[-1].wanted.add(index)
        return index

    def end_stage(self, then: Callable[[list[Any]], None]) -> None:
        """`then` may change weights."""
        if self._first_change is None:
            self._first_change = len(self.stages) - 1
        self.stages[-1].then = then
        self.stages.append(Stage())

    def add_condition(self, index: int, value: Any, stage: int) -> None:
        if index in self._fixed:
            return
        if self._first_change is not None and stage > self._first_change:
            raise Unrecordable("it takes a branch after it has changed the weights")
        self.stages[stage].wanted.add(index)
        self.stages[stage].conditions.append((index, value))

    def __torch_dispatch__(
        self, function: Any, _types: Any, arguments: Any = (), named: Any = None
    ) -> Any:
        result = function(*arguments, **(named or {}))
        if function in _SAME_TENSOR:
            self._slots[result] = self._known(arguments[0])
        elif function is _aten._local_scalar_dense.default:
            self.add_condition(self.slot(arguments[0]), result, len(self.stages) - 1)
        elif function is _aten.lift_fresh.default:  # Made from a Python number.
            self._new_slot(result, constant=True)
        elif torch.Tag.dynamic_output_shape in function.tags:
            raise Unrecordable(f"the size of what {function} gives depends on the data")
        elif function.namespace != "profiler":
            self._note(function, arguments, named or {}, result)
        return result

    def _note(self, function: Any, arguments: Any, named: Any, result: Any) -> None:
        arguments, named = tree_map_only(torch.Tensor, self._known, (arguments, named))
        is_random = torch.Tag.nondeterministic_seeded in function.tags
        is_fixed = not is_random and self._fixed.issuperset(_indexes([arguments, named]))
        results = tree_map_only(torch.Tensor, self._new_slot, result)
        made = _indexes(results)
        if function is _aten.mkldnn_rnn_layer.default:
            if self.stages[-1].lstm_has_grad not in (None, torch.is_grad_enabled()):
                self.stages.append(Stage())
            self.stages[-1].lstm_has_grad = torch.is_grad_enabled()
        if is_fixed:
            self._fixed.update(made)
        if is_random:  # Even if nothing uses it, it must draw its numbers.
            self.stages[-1].wanted.update(made)
        self.stages[-1].operations.append(Operation(function, arguments, named, results))

    def _known(self, tensor: Any) -> Slot:
        if tensor not in self._slots:
            raise Unrecordable("it uses a tensor that is neither an input nor a weight")
        slot: Slot = self._slots[tensor]
        return slot

    def _new_slot(self, tensor: Any, *, constant: bool = False) -> Slot:
        slot = self._slots[tensor] = Slot(len(self.constants))
        self.constants.append(tensor if constant else None)
        if constant:
            self._fixed.add(slot.index)
        return slot

    def compile(self) -> None:
        later: set[int] = set()
        for stage in reversed(self.stages):
            made = set(_indexes([it.results for it in stage.operations]))
            read = set(_indexes([[it.arguments, it.named] for it in stage.operations]))
            stage.takes, stage.gives = sorted(read - made), sorted(made & (later | stage.wanted))
            stage.graph = compiled(stage.operations, stage.takes, stage.gives)
            later |= read | stage.wanted


def _indexes(nested: Any) -> list[int]:
    return [it.index for it in tree_leaves(nested) if isinstance(it, Slot)]
