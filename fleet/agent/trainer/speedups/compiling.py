"""Turns recorded operations into one function of torch's graph interpreter."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from torch._C import Graph, ListType, OptionalType, TensorType, TupleType

# A graph knows each by its position here.
_MEMORY_FORMATS = [torch.contiguous_format, torch.preserve_format, torch.channels_last]


class Slot:
    """Stands for one tensor of a recording."""

    def __init__(self, index: int) -> None:
        self.index = index


class Operation(NamedTuple):
    function: Any
    arguments: Any
    named: Any
    # Nested as the function returned them.
    results: Any


def compiled(operations: list[Operation], takes: list[int], gives: list[int]) -> Any:
    """The function takes the tensors of some slots, and returns a tuple of those of others."""
    builder = _Builder(takes)
    for operation in operations:
        builder.add(operation)
    graph, tensors = builder.graph, TupleType([TensorType.get()] * len(gives))
    results = [builder.values[index] for index in gives]
    graph.registerOutput(*builder.node("prim::TupleConstruct", results, [tensors]))
    # What is computed twice, or never used, is left out.
    torch._C._jit_pass_constant_pooling(graph)
    torch._C._jit_pass_cse(graph)
    torch._C._jit_pass_dce(graph)
    return torch._C._create_function_from_graph("update", graph)


class _Builder:
    def __init__(self, takes: list[int]) -> None:
        self.graph = Graph()
        self.values = {it: self.graph.addInput().setType(TensorType.get()) for it in takes}

    def node(self, kind: str, inputs: list[Any], types: list[Any]) -> list[Any]:
        node = self.graph.insertNode(self.graph.create(kind, inputs, len(types)))
        return [output.setType(type_) for output, type_ in zip(node.outputs(), types)]

    def add(self, operation: Operation) -> None:
        schema = operation.function._schema
        given = dict(zip([it.name for it in schema.arguments], operation.arguments))
        given.update(operation.named)
        inputs = [
            self._value(given.get(it.name, it.default_value), it.type) for it in schema.arguments
        ]
        outputs = self.node(schema.name, inputs, [it.type for it in schema.returns])
        results = operation.results if len(outputs) > 1 else [operation.results]
        for result, output in zip(results, outputs):
            if isinstance(result, Slot):
                self.values[result.index] = output
            elif result is not None:
                parts = self.node("prim::ListUnpack", [output], [TensorType.get()] * len(result))
                self.values.update({slot.index: part for slot, part in zip(result, parts)})

    def _value(self, value: Any, type_: Any) -> Any:
        if isinstance(value, Slot):
            return self.values[value.index]
        if isinstance(type_, OptionalType):
            type_ = type_.getElementType()
        if isinstance(value, (list, tuple)):
            inner = type_.getElementType()
            if value and not any(isinstance(it, Slot) for it in value):
                return self.graph.insertConstant(list(value))
            items = [self._value(it, inner) for it in value]
            return self.node("prim::ListConstruct", items, [ListType(inner)])[0]
        is_format = isinstance(value, torch.memory_format)
        return self.graph.insertConstant(_MEMORY_FORMATS.index(value) if is_format else value)
