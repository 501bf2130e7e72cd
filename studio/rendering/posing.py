"""Posing a model as a row of a run has it."""

import mujoco
import numpy as np

from recordings.run import Run
from studio.contracts.balance import ORIENTATION
from studio.contracts.scene import Scene


def pose_as_in(
    run: Run, row: int, scene: Scene | None, model: mujoco.MjModel, data: mujoco.MjData
) -> None:
    """By the simulator's truth if the run has it, and otherwise by what the robot sensed."""
    if "sim/qpos" in run and run["sim/qpos"].shape[1] == model.nq:
        data.qpos[:] = run["sim/qpos"][row]
    elif scene and "state/position" in run:
        scene.pose(model, data, run["state/position"][row])
        if (balance := scene.robot.balance) and f"state/{ORIENTATION}" in run:
            orientation = run[f"state/{ORIENTATION}"][row]
            if orientation.shape == (4,) and np.isfinite(orientation).all():
                data.joint(balance.base).qpos[3:] = orientation
                _rest_on_the_floor(model, data, balance.base)


def _rest_on_the_floor(model: mujoco.MjModel, data: mujoco.MjData, base: str) -> None:
    """Nothing senses where it is, so it stays on the spot."""
    mujoco.mj_kinematics(model, data)
    own = model.body_rootid[model.geom_bodyid] == model.joint(base).bodyid[0]
    solid = own & ((model.geom_contype | model.geom_conaffinity) != 0)
    upward, boxes = data.geom_xmat[solid, 6:], model.geom_aabb[solid]
    depths = (np.abs(upward) * boxes[:, 3:] - upward * boxes[:, :3]).sum(axis=1)
    if solid.any():
        data.joint(base).qpos[2] -= (data.geom_xpos[solid, 2] - depths).min()
