"""Stepping a recorded run again, to see whether it comes out the same."""

import json
from collections import defaultdict

import numpy as np

from recordings.errors import BadInput
from recordings.run import Event, Run
from studio.contracts.backend import Push
from studio.contracts.scene import Scene
from studio.physics.model import recorded_model
from studio.physics.simulator import START_PATH, Diverged, Simulator
from studio.runtime.experiment import scene_as_recorded


def first_difference(run: Run, scene_class: type[Scene]) -> int | None:
    """The first row whose simulator state is not reproduced bit for bit, or None."""
    if START_PATH not in run.attachments:
        raise BadInput("Only a simulated run can be re-simulated. Choose another file.")
    scene = scene_as_recorded(scene_class, run)
    simulator = Simulator(scene, run.info.seed, recorded_model(run))
    simulator.restore(json.loads(run.attachments[START_PATH]))
    tick = scene.robot.tick
    due: dict[int, list[Event]] = defaultdict(list)
    for event in run.events:
        due[round(event.time / tick)].append(event)
    ticks = np.rint(run["time"] / tick).astype(int)
    qpos, qvel, sent = run["sim/qpos"], run["sim/qvel"], run["action/sent"]
    for row in range(run.rows):
        try:
            while simulator.ticks < ticks[row]:
                for event in due.pop(simulator.ticks, ()):
                    _apply(event, scene, simulator)
                simulator.step(sent[row - 1].tolist())
        except Diverged:
            return row
        if not (
            np.array_equal(simulator.qpos, qpos[row]) and np.array_equal(simulator.qvel, qvel[row])
        ):
            return row
    return None


def _apply(event: Event, scene: Scene, simulator: Simulator) -> None:
    if event.kind == "push":
        simulator.push = event.data["push"] and Push(**event.data["push"])
    elif event.kind == "parameter":
        scene.configure({event.data["name"]: event.data["value"]})
