"""Learning one body's inertia while the robot moves, from its sensors and commands alone."""

import math
from collections import deque

import mujoco
import numpy as np

from recordings.run import Array
from studio.identification import inertia
from studio.identification.problem import Problem, fold, gauss_newton
from studio.identification.regressors import Dynamics
from studio.identification.unknowns import Unknowns
from studio.physics.noise import NoiseLevel

_HOP = 0.01  # Seconds between updates.
_WINDOWS = {"momentum": 0.12, "energy": 0.16}  # s
_SURPRISE = 7.0  # Standard deviations beyond which the body must have changed.
_STRENGTH = 0.3  # Of the pull towards the prior.


class OnlineEstimator:
    """Recursive least squares in log-Cholesky form, so that `theta` is physical at every moment.

    Args:
        model: Becomes the estimator's own. It holds the prior for `body`, and plain joints.
        regressor: `momentum` or `energy`.
        noise: What the sensors and motors are rated at, which weights the rows.
        memory: Seconds in which old data fade to 1/e.
    """

    def __init__(
        self,
        model: mujoco.MjModel,
        body: str,
        regressor: str,
        period: float,
        noise: NoiseLevel,
        memory: float,
    ) -> None:
        unknowns = Unknowns(model, [body])
        self._evaluate = getattr(Dynamics(model, unknowns), regressor)
        self._energy, self._noise, self._masses = regressor == "energy", noise, model.dof_M0
        self.theta = self._prior = unknowns.prior
        self._eta = self._anchor = inertia.to_log_cholesky(self.theta)
        self._hop, length = max(round(_HOP / period), 1), round(_WINDOWS[regressor] / period)
        self._fade = math.exp(-self._hop * period / memory / 2)
        taper = np.sin(np.linspace(0, np.pi, length)) ** 2
        self._taper = taper / taper.sum()
        self._slope = np.convolve(self._taper, [-0.5, 0, 0.5], "same") / period
        # Overlapping windows repeat each other, so each counts for only its share.
        self._share = math.sqrt(self._hop * self._taper @ self._taper)
        self._stored, self._spent = np.zeros((2, length, 1 if self._energy else model.nv, 11))
        self._samples: deque[tuple[Array, Array, Array]] = deque(maxlen=self._hop)
        self._forget()
        self.interrupt()

    def interrupt(self) -> None:
        """The next reading does not follow on from the last."""
        self._last_command: Array | None = None
        self._ticks = self._filled = 0

    def observe(self, position: Array, velocity: Array, command: Array) -> bool:
        """Take a reading and the command that follows it. True if `theta` has changed."""
        if self._last_command is not None:
            self._samples.append((position, velocity, (self._last_command + command) / 2))
            self._ticks += 1
        self._last_command = command
        # The work is spread over three ticks, so that none of them is late.
        if self._ticks and self._ticks % self._hop == 0:
            self._store()
        if self._filled >= len(self._taper) and self._ticks % self._hop == 1 % self._hop:
            self._add_window()
        if self._informed and self._ticks % self._hop == 2 % self._hop:
            root, target = self._information[:, :10], self._information[:, 10]
            problem = Problem(root, target, self._prior, 1, _STRENGTH)
            self._eta, _ = gauss_newton(problem, self._eta, self._anchor, 1)
            self.theta = inertia.from_log_cholesky(self._eta)
            return True
        return False

    def _forget(self) -> None:
        self._information: Array = np.zeros((10, 11))  # The triangular root of [Y y].
        self._filled, self._informed = 0, False

    def _store(self) -> None:
        position, velocity, command = map(np.array, zip(*self._samples, strict=True))
        balance, hop = self._evaluate(position, velocity, command), self._hop
        for history, fresh in ((self._stored, balance.stored), (self._spent, balance.spent)):
            history[:-hop], history[-hop:] = history[hop:], fresh
        self._filled = 0 if balance.held.any() else self._filled + hop

    def _add_window(self) -> None:
        rows = (self._stored.T @ self._slope + self._spent.T @ self._taper).T / self._deviation()
        regressor = rows[:, :10]
        rows[:, 10] = regressor @ self._prior - rows[:, 10]
        if self._informed and self._surprise(regressor, rows[:, 10]) > _SURPRISE:
            self._forget()  # The window with the change in it fits neither body, so it goes too.
            return
        stacked = np.vstack([self._fade * self._information, self._share * rows])
        self._information, self._informed = fold(stacked)[:10], True

    def _surprise(self, regressor: Array, target: Array) -> float:
        """By the unconstrained estimate, which never lags behind the data as η may."""
        root = self._information[:, :10]
        curvature = root.T @ root + _STRENGTH * np.eye(10)
        gain = np.linalg.solve(curvature, regressor.T).T
        expected = gain @ (root.T @ self._information[:, 10] + _STRENGTH * self.theta)
        return float(np.max(np.abs(target - expected) / np.sqrt(1 + np.sum(gain * regressor, 1))))

    def _deviation(self) -> Array:
        """Of each row's noise, roughly, as a column."""
        noise, (_, velocity, command) = self._noise, self._samples[-1]
        direct: Array = np.square(noise.command)
        stored = (self._masses * noise.velocity) ** 2
        if self._energy:
            direct = np.sum(direct * velocity**2 + (command * noise.velocity) ** 2, keepdims=True)
            stored = np.sum(stored * velocity**2 + (command * noise.position) ** 2, keepdims=True)
        variance = direct * (self._taper @ self._taper) + stored * (self._slope @ self._slope)
        return np.asarray(np.sqrt(variance + 1e-8))[:, None]
