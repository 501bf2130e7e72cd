"""The least-squares problem that all three parametrisations solve, and its two NumPy solvers."""

from dataclasses import dataclass

import numpy as np

from recordings.run import Array
from studio.identification import inertia

_LONGEST_STEP = 1.0  # In η, where 1 is a factor of e.
_SETTLED = 1e-6  # The gain in cost that is left, where 1 is a standard deviation squared.


def fold(rows: Array) -> Array:
    """The triangle of a QR: no more rows than columns, and the same sums of squares."""
    return np.asarray(np.linalg.qr(rows, mode="r"))


@dataclass(frozen=True)
class Problem:
    """Minimise ‖root·θ − target‖² + strength·d(θ, prior)². The first 10·`bodies` are inertias."""

    root: Array
    target: Array
    prior: Array
    bodies: int
    strength: float

    @classmethod
    def reduced(
        cls, rows: Array, target: Array, prior: Array, bodies: int, strength: float
    ) -> "Problem":
        """With any number of rows folded into one for each unknown."""
        triangle = fold(np.column_stack([rows, target]))[: len(prior)]
        return cls(triangle[:, :-1], triangle[:, -1], prior, bodies, strength)

    @property
    def blocks(self) -> list[slice]:
        return [slice(10 * body, 10 * body + 10) for body in range(self.bodies)]

    def is_physical(self, values: Array) -> bool:
        solid = all(inertia.is_physical(values[block]) for block in self.blocks)
        return solid and bool(np.all(values[10 * self.bodies :] >= 0))

    def to_eta(self, values: Array) -> Array:
        bodies = [inertia.to_log_cholesky(values[block]) for block in self.blocks]
        return np.concatenate([*bodies, values[10 * self.bodies :]])

    def from_eta(self, eta: Array) -> Array:
        bodies = [inertia.from_log_cholesky(eta[block]) for block in self.blocks]
        return np.concatenate([*bodies, eta[10 * self.bodies :]])


def solve_free(problem: Problem) -> tuple[Array, Array]:
    """θ with no constraint and d Euclidean, and the triangular root of the cost's curvature."""
    pull = np.sqrt(problem.strength) * np.eye(len(problem.prior))
    turn, triangle = np.linalg.qr(np.vstack([problem.root, pull]))
    missing = problem.target - problem.root @ problem.prior
    return problem.prior + np.linalg.solve(triangle, missing @ turn[: len(missing)]), triangle


def gauss_newton(problem: Problem, eta: Array, anchor: Array, steps: int) -> tuple[Array, bool]:
    """Improve η, with d the log-Cholesky distance to `anchor`. Also says whether it settled."""
    pull = np.sqrt(problem.strength)

    def residual(at: Array) -> Array:
        misfit = problem.root @ problem.from_eta(at) - problem.target
        return np.concatenate([misfit, pull * (at - anchor)])

    identity, now = np.eye(len(eta)), residual(eta)
    for _ in range(steps):
        chain = identity.copy()
        for block in problem.blocks:
            chain[block, block] = inertia.log_cholesky_jacobian(eta[block])
        jacobian = np.vstack([problem.root @ chain, pull * identity])
        solver = np.linalg.pinv(jacobian)
        step = -solver @ now
        if np.sum((jacobian @ step) ** 2) < _SETTLED * max(1.0, float(now @ now)):
            return eta, True
        step *= min(1.0, _LONGEST_STEP / np.abs(step).max())
        for _ in range(8):
            # Good data make a narrow, curved valley, so each step is bent back to its floor.
            bend = -solver @ (residual(eta + step) - now - jacobian @ step)
            trial = eta + step + bend * min(1.0, _LONGEST_STEP / (np.abs(bend).max() or 1.0))
            if (then := residual(trial)) @ then < now @ now:
                eta, now = trial, then
                break
            step /= 3
        else:
            break
    return eta, False
