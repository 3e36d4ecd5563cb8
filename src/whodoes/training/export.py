"""PyTorch modules to ONNX graphs."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from whodoes.runtime.quantise import fill

OPSET = 20


def weightless_graph(
    module: nn.Module,
    inputs: Mapping[str, Tensor],
    outputs: Sequence[str],
    free_axes: Mapping[str, Sequence[int]],
    as_dict: bool = False,
) -> onnx.ModelProto:
    """Export in evaluation mode. Each parameter is left as a named blank, to be filled on load.

    `as_dict` says that the module takes its inputs as one dictionary, named `inputs`.
    """
    from onnxscript import optimizer

    free = torch.export.Dim.DYNAMIC
    shapes = {name: dict.fromkeys(free_axes.get(name, ()), free) for name in inputs}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            () if as_dict else tuple(inputs.values()),
            kwargs={"inputs": dict(inputs)} if as_dict else {},
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_shapes={"inputs": shapes} if as_dict else list(shapes.values()),
            opset_version=OPSET,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    weights = set(module.state_dict())
    # Folding a weight into a constant would lose its name, and put it in a weightless graph.
    optimizer.fold_constants(
        program.model,
        should_fold=lambda node: (
            False
            if any(value is not None and value.name in weights for value in node.inputs)
            else None
        ),
    )
    optimizer.remove_unused_nodes(program.model)
    model: onnx.ModelProto = program.model_proto
    # The exporter's notes hold stack traces, with the paths of the machine that ran it.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    graph.ClearField("value_info")
    for weight in graph.initializer:
        if weight.name in weights:
            weight.ClearField("raw_data")
            weight.data_location = onnx.TensorProto.EXTERNAL
            weight.external_data.add(key="location", value="blank")
    return model


def blank_weights(model: onnx.ModelProto, module: nn.Module) -> dict[str, NDArray[Any]]:
    """The weights that fill a graph's blanks, in half precision unless too large for it."""
    state = module.state_dict()
    blanks = (weight.name for weight in model.graph.initializer if weight.external_data)
    halves = {name: state[name].half() for name in blanks}
    return {
        name: (half if half.isfinite().all() else state[name]).contiguous().numpy()
        for name, half in halves.items()
    }


def filled_graph(
    module: nn.Module,
    inputs: Mapping[str, Tensor],
    outputs: Sequence[str],
    free_axes: Mapping[str, Sequence[int]],
) -> onnx.ModelProto:
    """A graph that holds its own weights."""
    model, state = weightless_graph(module, inputs, outputs, free_axes), module.state_dict()
    fill(model, lambda name: state[name].numpy(), {})
    return model
