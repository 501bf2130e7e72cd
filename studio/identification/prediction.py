"""How far a model strays from recorded motion when it is given the same commands."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import mujoco
import numpy as np

from recordings.errors import BadInput
from recordings.run import Array
from studio.identification.bodies import write_inertia
from studio.identification.equations import Equations
from studio.identification.motion import Motion
from studio.identification.regressors import Dynamics
from studio.identification.uncertainty import base_parameters
from studio.physics.model import CALLBACK_LOCK
from studio.series import interpolate

HORIZON = 0.1  # s
_STEP = 0.002  # s
_NEARBY = 0.02  # Seconds either side over which a first velocity is smoothed.
_NUDGE = 0.01  # The share of the forces that a finite difference changes.


@dataclass(frozen=True)
class _Start:
    qpos: Array
    qvel: Array
    step: float
    commands: Array
    goal: Array


class Predictions:
    """Short open-loop replays. They are spread evenly over the distance moved, not over time."""

    def __init__(self, dynamics: Dynamics, motions: Sequence[Motion], count: int) -> None:
        self._dynamics = dynamics
        places, strides = [], []
        for motion in motions:
            times = np.arange(motion.time[0] + _NEARBY, motion.time[-1] - HORIZON, _NEARBY)
            here, there = (
                interpolate(at, motion.time, motion.qpos) for at in (times, times + HORIZON)
            )
            strides += np.linalg.norm(there - here, axis=1).tolist()
            places += [(motion, row) for row in np.searchsorted(motion.time, times).tolist()]
        if not places:
            raise BadInput(
                f"No stretch is long enough to predict {HORIZON:g} s. Record for longer."
            )
        travelled = np.cumsum(strides)
        marks = (np.arange(count) + 0.5) / count * travelled[-1]
        self._starts = [_start(*places[at]) for at in np.unique(np.searchsorted(travelled, marks))]

    def errors(self, model: mujoco.MjModel) -> Array:
        """(starts, degrees of freedom): predicted less measured, in radians or metres."""
        model.opt.disableflags = self._dynamics.model.opt.disableflags
        data, errors = mujoco.MjData(model), np.empty((len(self._starts), model.nv))
        qvel, applied, ctrl = data.qvel, data.qfrc_applied, data.ctrl
        friction = -model.dof_frictionloss
        for start, error in zip(self._starts, errors, strict=True):
            model.opt.timestep, data.qpos[:], qvel[:] = start.step, start.qpos, start.qvel
            with CALLBACK_LOCK:
                for ctrl[:] in start.commands:
                    applied[:] = friction * self._dynamics.dry_friction(qvel)
                    mujoco.mj_step(model, data)
            mujoco.mj_differentiatePos(model, error, 1.0, start.goal, data.qpos)
        return errors

    def linearise(
        self, model: mujoco.MjModel, values: Array, like: Equations, breathe: Callable[[], None]
    ) -> Equations:
        """The errors as linear in the unknowns about `values`, which `model` was compiled with.

        Motion depends only on the base parameters of `like`, so only those are differenced.
        """
        rows = like.regressor.reshape(-1, len(values))
        base, shares = base_parameters(rows)
        nudges = _NUDGE * np.linalg.norm(rows @ values) / np.linalg.norm(rows[:, base], axis=0)
        unknowns, now, slopes = self._dynamics.unknowns, self.errors(model), []
        for index, nudge in zip(base, np.minimum(nudges, _largest(values, base)), strict=True):
            breathe()
            moved = values.copy()
            moved[index] += nudge
            for body, theta in unknowns.by_body(moved).items():
                write_inertia(model, body, theta)
            for joint, attributes in unknowns.by_joint(moved).items():
                for attribute, value in attributes.items():
                    getattr(model.joint(joint), attribute)[0] = value
            slopes.append((self.errors(model) - now) / nudge)
        regressor = np.stack(slopes, axis=2) @ shares
        return Equations(
            regressor, regressor @ values - now, np.zeros((*now.shape, len(values) + 1))
        )


def _largest(values: Array, base: Sequence[int]) -> Array:
    """A bound on each nudge, so that a barely excited unknown is not pushed out of all reason."""
    return np.maximum(_NUDGE * np.abs(values[base]), 1e-4)


def _start(motion: Motion, row: int) -> _Start:
    time = motion.time
    end = row + 1 + int(np.argmin(np.abs(time[row + 1 :] - time[row] - HORIZON)))
    steps = max(round((time[end] - time[row]) / _STEP), 1)
    times, step = np.linspace(time[row], time[end], steps + 1, retstep=True)
    near = np.abs(time - time[row]) <= _NEARBY
    velocity = motion.qvel[row]
    if np.count_nonzero(near) > 6:
        velocity = np.polyfit(time[near] - time[row], motion.qvel[near], 2)[-1]
    commands = motion.commands(times[:-1], times[1:])
    return _Start(motion.qpos[row], velocity, float(step), commands, motion.qpos[end])
