"""A PPO actor as an ONNX file that takes unscaled observations."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper

from recordings.files import replacing
from studio.learning.ppo_task import Task

_OPERATORS = {"ReLU": "Relu", "ELU": "Elu"}
_OPSET, _IR_VERSION = 18, 9


def export_actor(layers: Any, task: Task, metadata: Mapping[str, str], file: Path) -> None:
    """The graph is written out directly: PyTorch's exporter takes longer than a checkpoint."""
    steps: list[tuple[str, list[Any]]] = [("Add", [task.input_offset]), ("Mul", [task.input_scale])]
    for layer in layers:
        if isinstance(layer, torch.nn.Linear):
            steps.append(("Gemm", [layer.weight.detach().numpy().T, layer.bias.detach().numpy()]))
        else:
            steps.append((_OPERATORS[type(layer).__name__], []))
    names = ["obs", *(f"hidden{index}" for index in range(1, len(steps))), "actions"]
    nodes, constants = list[Any](), list[Any]()
    for index, (operator, arrays) in enumerate(steps):
        own = [f"constant{index}_{number}" for number in range(len(arrays))]
        constants += map(numpy_helper.from_array, (each.astype("float32") for each in arrays), own)
        nodes.append(helper.make_node(operator, [names[index], *own], [names[index + 1]]))
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, width])]
        for name, width in (("obs", len(task.input_scale)), ("actions", layers[-1].out_features))
    ]
    model = helper.make_model(
        helper.make_graph(nodes, "actor", *ends, constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )
    helper.set_model_props(model, dict(metadata))
    with replacing(file) as scratch:
        scratch.write_bytes(model.SerializeToString())
