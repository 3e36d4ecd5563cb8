"""Fill a weightless graph and rewrite it to int8, from calibrated activation ranges."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from whodoes.boxes import Floats, Indices

# Seven bits: with eight, sums overflow on processors without VNNI and results differ by machine.
WEIGHT_LEVELS = 63
SMOOTHING = 0.45
# A product whose loudest input channel is this far above the median cannot have one scale.
OUTLIER_RATIO = 15
# So many of its channels stay in float, if the rest are then within this ratio.
LOUD_CHANNELS, QUIET_RATIO = 64, 5
# Or else it gets a scale for each block.
BLOCK = 128


def fill(
    model: onnx.ModelProto, read: Callable[[str], Floats], ranges: Mapping[str, Floats]
) -> None:
    """Give a weightless graph its weights, in place, and quantise whatever `ranges` names.

    The name of a tensor with its [low, high] stores that tensor in 8 bits, and a convolution
    between two such tensors runs in integers. The name of a Gemm's weight, with the peak of each
    input channel, makes that product integer.
    """
    graph = model.graph
    rewriter = _Rewriter({weight.name: weight for weight in graph.initializer}, read)
    for node in graph.node:
        if node.op_type == "Gemm" and node.input[1] in ranges:
            peaks = ranges[node.input[1]]
            loudest, usual = np.argsort(-peaks, kind="stable"), np.median(peaks)
            if not peaks.max() > OUTLIER_RATIO * usual > 0:
                rewriter.product(node, peaks)
            elif peaks[loudest[LOUD_CHANNELS]] < QUIET_RATIO * usual:
                rewriter.product(node, peaks, loudest[:LOUD_CHANNELS])
            else:
                rewriter.blockwise_product(node)
            continue
        if node.op_type == "Conv" and node.input[0] in ranges:
            rewriter.convolution_weights(node, _step(ranges[node.input[0]])[0])
        rewriter.nodes.append(node)
        if node.output[0] in ranges:
            rewriter.round_output(node, ranges[node.output[0]])
    weights = [
        numpy_helper.from_array(read(name), name) if weight.external_data else weight
        for name, weight in rewriter.weights.items()
    ]
    rewritten = helper.make_graph(rewriter.nodes, graph.name, graph.input, graph.output, weights)
    model.graph.CopyFrom(rewritten)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))


def _step(span: Floats) -> tuple[Floats, NDArray[np.uint8]]:
    step = np.asarray((span[1] - span[0]) / 255, np.float32)
    return step, np.asarray(np.rint(-span[0] / step), np.uint8)


def _per_output(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    rows = weight.reshape(len(weight), -1)
    steps = (np.abs(rows).max(1).clip(1e-6) / WEIGHT_LEVELS).astype(np.float32)
    return np.rint(rows / steps[:, None]).astype(np.int8).reshape(weight.shape), steps


class _Rewriter:
    def __init__(self, weights: dict[str, onnx.TensorProto], read: Callable[[str], Floats]) -> None:
        self.read = read
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []

    def take(self, name: str) -> Floats:
        del self.weights[name]
        return self.read(name)

    def store(self, name: str, **arrays: NDArray[Any]) -> list[str]:
        names = [f"{name}/{part}" for part in arrays]
        for full, array in zip(names, arrays.values(), strict=True):
            self.weights[full] = numpy_helper.from_array(array, full)
        return names

    def add(self, operation: str, inputs: list[str], output: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(operation, inputs, [output], **attributes))
        return output

    def round_output(self, node: onnx.NodeProto, span: Floats) -> None:
        name, node.output[0] = node.output[0], f"{node.output[0]}/exact"
        step, zero = _step(span)
        scale = self.store(name, step=step, zero=zero)
        rounded = self.add("QuantizeLinear", [node.output[0], *scale], f"{name}/rounded")
        self.add("DequantizeLinear", [rounded, *scale], name)

    def convolution_weights(self, node: onnx.NodeProto, input_step: Floats) -> None:
        kernel, steps = _per_output(self.take(node.input[1]))
        bias = np.rint(self.take(node.input[2]) / (steps * input_step)).clip(-(2**30), 2**30)
        for name, values, step in (
            (node.input[1], kernel, steps),
            (node.input[2], bias.astype(np.int32), steps * input_step),
        ):
            stored = self.store(
                name, values=values, step=step, zero=np.zeros(len(step), values.dtype)
            )
            self.add("DequantizeLinear", stored, name, axis=0)

    def product(self, node: onnx.NodeProto, peaks: Floats, loud: Indices | None = None) -> None:
        """SmoothQuant (Xiao et al.): input channels hand some of their range to the weights.

        The `loud` ones go through a float product of their own.
        """
        rows, name, bias = node.input
        weight = self.take(name)
        factors = peaks.clip(1e-3) ** SMOOTHING / np.abs(weight).max(0).clip(1e-3) ** (
            1 - SMOOTHING
        )
        quiet = np.isin(np.arange(len(peaks)), [] if loud is None else loud, invert=True)
        values, steps = _per_output(weight * factors * quiet)
        (gain,) = self.store(name, gain=(quiet / factors).astype(np.float32))
        smooth = self.add("Mul", [rows, gain], f"{name}/input")
        stored = self.store(name, values=values.T, step=steps)
        inputs = [smooth, *stored, "", bias]
        output = node.output[0] if loud is None else f"{name}/quiet"
        self.add("DynamicQuantizeMatMul", inputs, output, domain="com.microsoft")
        if loud is not None:
            channels, rest = self.store(name, channels=loud, rest=weight[:, loud].T)
            chosen = self.add("Gather", [rows, channels], f"{name}/loud", axis=1)
            self.add("Gemm", [chosen, rest, output], node.output[0])

    def blockwise_product(self, node: onnx.NodeProto) -> None:
        """Slower, but a huge activation flattens only the others in its own block."""
        rows, name, bias = node.input
        weight = self.take(name)
        values, steps = _per_output(weight.reshape(-1, BLOCK))
        blocks = (values.astype(np.int16) + 128).astype(np.uint8).reshape(len(weight), -1, BLOCK)
        self.add(
            "MatMulNBits",
            [rows, *self.store(name, values=blocks, step=steps), "", "", bias],
            node.output[0],
            domain="com.microsoft",
            N=weight.shape[0],
            K=weight.shape[1],
            bits=8,
            block_size=BLOCK,
            accuracy_level=4,
        )
