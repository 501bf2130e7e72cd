"""The 800 unsteered bicycles at 3 m/s, on one thread, beside a bare loop over the same steps."""

import time

import mujoco
import numpy as np

from benchmarks import compare
from scenes.bicycle import plant
from scenes.bicycle.falls import STEPS_PER_INTERVAL, Falls

if __name__ == "__main__":
    falls = Falls()
    lean_rates = np.random.default_rng(0).normal(0, falls.push, falls.bicycles)
    started = time.perf_counter()
    runs = falls.push_off(3, lean_rates, lambda share, activity: None, threads=1)
    plant.front_contacts(runs.qpos[:, : runs.last.max() + 1])
    ours = time.perf_counter() - started

    model = mujoco.MjModel.from_xml_string(plant.mjcf(bare=True))
    data = mujoco.MjData(model)
    started = time.perf_counter()
    for start, last in zip(runs.qvel[:, 0], runs.last.tolist(), strict=True):
        mujoco.mj_resetData(model, data)
        data.qvel[:] = start
        for _ in range(last * STEPS_PER_INTERVAL):
            mujoco.mj_step(model, data)
    bare = time.perf_counter() - started
    assert np.array_equal(data.qpos, runs.qpos[-1, runs.last[-1]]), "they took different steps"
    compare("800 bicycles at 3 m/s", [ours], [bare], "s", "goal: at most 2×")
    print(f"  {runs.ended.sum()} fell, in {runs.last.sum() * STEPS_PER_INTERVAL} steps.")
