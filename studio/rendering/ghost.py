"""A second run, drawn see-through in the picture of the first."""

import mujoco
import numpy as np

from recordings.run import Run
from studio.contracts.scene import Scene
from studio.runtime.playback import row_at

_OPACITY = 0.33


class Ghost:
    """It borrows the first run's model, whose meshes are the ones on the GPU."""

    def __init__(self, model: mujoco.MjModel, scene: Scene | None, run: Run) -> None:
        self.colour = (1.0, 1.0, 1.0)
        self.data = mujoco.MjData(model)
        self._model, self._scene, self._run = model, scene, run
        self._options, self._no_push = mujoco.MjvOption(), mujoco.MjvPerturb()
        self._row = -1

    def show(self, time: float) -> bool:
        """Take the pose at `time`; past the run's end, its last. False if it is the same row."""
        run, row = self._run, row_at(self._run, time)
        if row == self._row:
            return False
        self._row = row
        if "sim/qpos" in run and run["sim/qpos"].shape[1] == self._model.nq:
            self.data.qpos[:] = run["sim/qpos"][row]
        elif self._scene and "state/position" in run:
            self._scene.pose(self._model, self.data, run["state/position"][row])
        for update in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_tendon):
            update(self._model, self.data)
        return True

    def add_to(self, picture: mujoco.MjvScene) -> None:
        first, moving = picture.ngeom, mujoco.mjtCatBit.mjCAT_DYNAMIC
        mujoco.mjv_addGeoms(self._model, self.data, self._options, self._no_push, moving, picture)
        for geom in picture.geoms[first : picture.ngeom]:
            geom.rgba[:] = np.array([*self.colour, _OPACITY * geom.rgba[3]])
            geom.matid, geom.transparent, geom.emission = -1, 1, 0.15
            geom.category = mujoco.mjtCatBit.mjCAT_DECOR  # Which casts no shadow.
