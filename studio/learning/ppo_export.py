"""A PPO actor as an ONNX file that takes unscaled observations."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from onnx import helper

from studio.learning.onnx_graphs import write_graph
from studio.learning.ppo_task import Task

_OPERATORS = {"ReLU": "Relu", "ELU": "Elu"}


def export_actor(layers: Any, task: Task, metadata: Mapping[str, str], file: Path) -> None:
    """The graph is written out directly: PyTorch's exporter takes longer than a checkpoint."""
    steps: list[tuple[str, list[Any]]] = [("Add", [task.input_offset]), ("Mul", [task.input_scale])]
    for layer in layers:
        if isinstance(layer, torch.nn.Linear):
            steps.append(("Gemm", [layer.weight.detach().numpy().T, layer.bias.detach().numpy()]))
        else:
            steps.append((_OPERATORS[type(layer).__name__], []))
    names = ["obs", *(f"hidden{index}" for index in range(1, len(steps))), "actions"]
    nodes, weights = [], dict[str, Any]()
    for index, (operator, arrays) in enumerate(steps):
        own = {f"constant{index}_{number}": each for number, each in enumerate(arrays)}
        weights |= own
        nodes.append(helper.make_node(operator, [names[index], *own], [names[index + 1]]))
    write_graph(file, nodes, weights, len(task.input_scale), layers[-1].out_features, metadata)
