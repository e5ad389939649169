"""Checks a checkpoint before stock loads it, and loads the parts that fit of one that differs.

Left alone, stock starts a part that does not fit from nothing, with only a warning.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import Any, Callable

from fleet.agent.trainer.fit import Fit, Shapes, policy_changes
from fleet.agent.trainer.models import TensorFlowModel, TorchModel, tensorflow

# Hears how a checkpoint fits, before any of it is loaded. It does not return to refuse it.
Judge = Callable[[Fit], None]

_OPTIMIZER, _CRITIC = "its optimizer's state", "a part of its critic"
_TF_POLICY = re.compile(r"(policy/|running_(mean|variance)$)(?!.*/Adam)")
_TF_MODULE = re.compile("curiosity|gail|rnd", re.I)


def check_when_loaded(model: TorchModel | TensorFlowModel, judge: Judge) -> None:
    if isinstance(model, TorchModel):
        _check_torch(model, judge)
    else:
        _check_tensorflow(model.folder, judge)


def _check_torch(model: TorchModel, judge: Judge) -> None:
    saver, torch = model.learner.model_saver, sys.modules["torch"]
    load = saver.initialize_or_load

    def checked_load(policy: Any = None) -> None:
        modules = policy.get_modules() if policy else saver.modules
        saved = torch.load(str(model.folder / model.CHECKPOINT), map_location="cpu")
        states = {name: it.state_dict() for name, it in modules.items()}
        unfit = [name for name, it in modules.items() if not _fits(it, saved.get(name))]
        changes = policy_changes(*(_policy_shapes(it.get("Policy", {})) for it in (saved, states)))
        lost = [_torch_part(name) for name in unfit if name != "Policy"]
        judge(Fit(changes, list(dict.fromkeys(lost))))
        if not unfit:
            load(policy)
            return
        for name, module in modules.items():
            if name not in unfit:
                module.load_state_dict(saved[name])
            elif isinstance(module, torch.nn.Module):
                module.load_state_dict(_fitting(saved.get(name, {}), states[name]), strict=False)

    saver.initialize_or_load = checked_load


def _fits(module: Any, saved: Any) -> bool:
    if saved is None:
        return False
    if not hasattr(module, "param_groups"):
        return _shapes(saved) == _shapes(module.state_dict())
    # An optimizer would take moments of the wrong shape, and fail at its first step.
    weights = [it for group in module.param_groups for it in group["params"]]
    numbers = [it for group in saved["param_groups"] for it in group["params"]]
    moments = [saved["state"].get(number, {}).get("exp_avg") for number in numbers]
    pairs = zip(weights, moments)
    return len(weights) == len(moments) and all(b is None or a.shape == b.shape for a, b in pairs)


def _shapes(state: dict[str, Any]) -> Shapes:
    return {name: tuple(tensor.shape) for name, tensor in state.items()}


def _is_constant(name: str) -> bool:
    """Such as the sizes that the exported model tells Unity. They are not learned."""
    return "." not in name


def _policy_shapes(state: dict[str, Any]) -> Shapes:
    """A shared critic has a head for each reward signal, and those do not act."""
    shapes = _shapes(state).items()
    return {name: it for name, it in shapes if not _is_constant(name) and "value_head" not in name}


def _fitting(saved: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
    shapes = _shapes(now)
    learned = ((name, it) for name, it in saved.items() if not _is_constant(name))
    return {name: it for name, it in learned if tuple(it.shape) == shapes.get(name)}


def _torch_part(name: str) -> str:
    kind, _, part = name.partition(":")
    if kind == "Module":
        return f"its {part.lower()} module"
    return _OPTIMIZER if re.search("optimizer|adam", part) else _CRITIC


def _check_tensorflow(folder: Path, judge: Judge) -> None:
    tf = tensorflow()
    restore = tf.train.Saver.restore

    def checked_restore(saver: Any, session: Any, path: str) -> None:
        if Path(path).parent.resolve() != folder.resolve():
            restore(saver, session, path)
            return
        # Reversed, to have a layer's outputs first.
        saved = {name: tuple(shape[::-1]) for name, shape in tf.train.list_variables(path)}
        variables = {it.op.name: it for it in tf.global_variables()}
        now = {name: tuple(it.shape.as_list()[::-1]) for name, it in variables.items()}
        unfit = [name for name in now if now[name] != saved.get(name)]
        policies = ({k: v for k, v in it.items() if _TF_POLICY.match(k)} for it in (saved, now))
        lost = [_tensorflow_part(name) for name in unfit if not _TF_POLICY.match(name)]
        judge(Fit(policy_changes(*policies), list(dict.fromkeys(lost))))
        if unfit:
            session.run(tf.global_variables_initializer())
            saver = tf.train.Saver([it for name, it in variables.items() if name not in unfit])
        restore(saver, session, path)

    tf.train.Saver.restore = checked_restore


def _tensorflow_part(name: str) -> str:
    if re.search(r"/Adam|beta\d_power", name):
        return _OPTIMIZER
    module = _TF_MODULE.search(name)
    return f"its {module[0].lower()} module" if module else _CRITIC
