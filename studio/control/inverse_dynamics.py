"""The joint torques that a motion needs, without contacts, limits or dry friction."""

import mujoco
import numpy as np

from recordings.run import Array


class InverseDynamics:
    """Takes over `model`, which is the controller's belief and may be changed as it runs."""

    def __init__(self, model: mujoco.MjModel) -> None:
        model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
        self.model, self._data = model, mujoco.MjData(model)
        data = self._data
        self._views = data.qpos, data.qvel, data.qacc, data.qfrc_inverse

    def torque(self, position: Array, velocity: Array, acceleration: Array) -> Array:
        qpos, qvel, qacc, force = self._views
        qpos[:], qvel[:], qacc[:] = position, velocity, acceleration
        mujoco.mj_inverse(self.model, self._data)
        return np.array(force)
