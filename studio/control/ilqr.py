"""Iterative LQR for a system with one bounded input (Li and Todorov 2004; Tassa et al. 2014)."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import casadi
import numpy as np

from recordings.run import Array
from studio.control.compiled import InPlace

Cost: TypeAlias = Callable[[casadi.SX], tuple[casadi.SX, casadi.SX]]
"""Gives a cost, and a positive semi-definite stand-in for its Hessian."""
_STEP_SIZES = (1.0, 0.5, 0.2, 0.05)
_LEAST_DAMPING, _MOST_DAMPING = 1e-7, 1e3


def least_squares(residual: casadi.SX, variables: casadi.SX, corner: float = math.inf) -> Any:
    """|r|² and its Gauss-Newton Hessian. Beyond |r| = `corner` it grows like |r| instead."""
    square, jacobian = casadi.sumsqr(residual), casadi.jacobian(residual, variables)
    if corner == math.inf:
        return square, 2 * jacobian.T @ jacobian
    stretch = casadi.sqrt(1 + square / corner**2)
    return 2 * corner**2 * (stretch - 1), 2 * jacobian.T @ jacobian / stretch


def runge_kutta(rate: Callable[[Any], Any], state: Any, step: Any) -> Any:
    first = rate(state)
    second = rate(state + step / 2 * first)
    third = rate(state + step / 2 * second)
    return state + step / 6 * (first + 2 * (second + third) + rate(state + step * third))


@dataclass
class Trajectory:
    """Each row of `knots` is a state x*, an input u*, gains K and a correction k.

    Its law is u = u* + a·k + K·(x - x*), for a step size a.
    """

    knots: Array
    cost: float = math.inf
    damping: float = 1e-3


class Ilqr:
    """Not for use from two threads.

    Attributes:
        steps: The seconds of each interval, which may be changed between calls.
    """

    def __init__(
        self,
        rate: Callable[[casadi.SX, casadi.SX], casadi.SX],
        running: Cost,
        final: Cost,
        size: int,
        steps: Sequence[float],
        limit: float,
    ) -> None:
        """`running` is the cost a second of the stacked state and input; `final` is of the end."""
        self.size, self.limit, self.steps = size, limit, np.array(steps, float)
        x, u, step = casadi.SX.sym("x", size), casadi.SX.sym("u"), casadi.SX.sym("step")
        both = casadi.vertcat(x, u)
        after = runge_kutta(lambda state: rate(state, u), x, step)
        price, curvature = running(both)
        advance = casadi.Function("advance", [both, step], [after, step * price], {"cse": True})
        slopes = casadi.jacobian(after, both), step * casadi.gradient(price, both), step * curvature
        expand = casadi.Function("expand", [both, step], slopes)
        last, last_curvature = final(x)
        ending = [last, casadi.gradient(last, x), last_curvature]
        end = casadi.Function("end", [x], list(map(casadi.densify, ending)))
        self._forward = InPlace(self._forward_pass(advance, end))
        self._backward = InPlace(self._backward_pass(advance, expand, end))

    def copy(self) -> "Ilqr":
        """Another solver of the same problem, without the cost of deriving it again."""
        other = copy.copy(self)
        other.steps = self.steps.copy()
        other._forward = InPlace(self._forward.function)
        other._backward = InPlace(self._backward.function)
        return other

    def guess(self, inputs: Array) -> Trajectory:
        """Open-loop inputs, to `follow` from some start."""
        knots = np.zeros((len(self.steps), 2 * self.size + 2))
        knots[:, self.size] = inputs
        return Trajectory(knots)

    def follow(self, start: Array, law: Trajectory, step_size: float = 0.0) -> Trajectory:
        """What comes of `law` from `start`. It keeps the gains, and has no correction."""
        knots, cost = self._forward(start, law.knots, self.steps, step_size, self.limit)
        total = float(cost[0])
        return Trajectory(knots.copy(), total if total < math.inf else math.inf, law.damping)

    def linearise(self, trajectory: Trajectory, limit: float | None = None) -> None:
        """Give it new gains and a correction. Where the input is at `limit`, the gains are 0."""
        bound = self.limit if limit is None else limit
        (law,) = self._backward(trajectory.knots[::-1], self.steps[::-1], trajectory.damping, bound)
        trajectory.knots[:, self.size + 1 :] = law[::-1]

    def improve(self, start: Array, law: Trajectory) -> Trajectory:
        """One iteration, from a start that may have moved since the last."""
        best = self.follow(start, law)
        corrected = law.knots[:, -1].any()
        for step_size in _STEP_SIZES if corrected else ():
            if (tried := self.follow(start, law, step_size)).cost < best.cost:
                best = tried
                best.damping = max(law.damping * (0.3 if step_size == 1 else 1.2), _LEAST_DAMPING)
                break
        else:
            best.damping = min(law.damping * (8 if corrected else 1), _MOST_DAMPING)
        if best.cost < math.inf:
            self.linearise(best)
        return best

    def solve(self, start: Array, guess: Trajectory, iterations: int) -> Trajectory:
        """Iterate until ten in a row have gained next to nothing."""
        costs = []
        for _ in range(iterations):
            guess = self.improve(start, guess)
            costs.append(guess.cost)
            if guess.cost == math.inf or (len(costs) > 10 and costs[-11] < 1.0005 * guess.cost):
                break
        guess.damping = _LEAST_DAMPING  # At the optimum, steps fail and damping wilts the gains.
        self.linearise(guess)
        return guess

    def _forward_pass(self, advance: casadi.Function, end: casadi.Function) -> casadi.Function:
        n, count = self.size, len(self.steps)
        x, knot = casadi.SX.sym("x", n), casadi.SX.sym("knot", 2 * n + 2)
        step, size, limit = (casadi.SX.sym(name) for name in ("step", "size", "limit"))
        gains = knot[n + 1 : -1]
        wanted = knot[n] + size * knot[-1] + casadi.dot(gains, x - knot[:n])
        both = casadi.vertcat(x, casadi.fmin(casadi.fmax(wanted, -limit), limit))
        after, cost = advance(both, step)
        made = casadi.densify(casadi.vertcat(both, gains, 0))
        each = casadi.Function("each", [x, knot, step, size, limit], [after, made, cost])

        inputs = _symbols((n, 1), (2 * n + 2, count), (1, count), (1, 1), (1, 1))
        states, knots, costs = each.mapaccum(count, {"base": -1})(*inputs)
        total = casadi.sum2(costs) + end(states[:, -1])[0]
        return casadi.Function("forward", inputs, [knots, total])

    def _backward_pass(
        self, advance: casadi.Function, expand: casadi.Function, end: casadi.Function
    ) -> casadi.Function:
        """Its knots are in reverse order."""
        n, count = self.size, len(self.steps)
        value, knot = casadi.SX.sym("value", n, n + 1), casadi.SX.sym("knot", 2 * n + 2)
        step, damping, limit = (casadi.SX.sym(name) for name in ("step", "damping", "limit"))
        jacobian, slope, curvature = expand(knot[: n + 1], step)
        slope += jacobian.T @ value[:, 0]
        curvature = casadi.triu2symm(casadi.triu(curvature + jacobian.T @ value[:, 1:] @ jacobian))
        stiffness = curvature[n, n] + damping * step
        wanted = knot[n] - slope[n] / stiffness
        correction = casadi.fmin(casadi.fmax(wanted, -limit), limit) - knot[n]
        gains = -(casadi.fabs(wanted) < limit) / stiffness * curvature[n, :n]
        closed = casadi.vertcat(casadi.SX.eye(n), gains)
        earlier = casadi.horzcat(
            closed.T @ (slope + curvature[:, n] * correction),
            casadi.triu2symm(casadi.triu(closed.T @ curvature @ closed)),
        )
        results = [casadi.densify(earlier), casadi.densify(casadi.vertcat(gains.T, correction))]
        each = casadi.Function("each", [value, knot, step, damping, limit], results, {"cse": True})

        inputs = _symbols((2 * n + 2, count), (1, count), (1, 1), (1, 1))
        # The last interval's end is not a knot, so it is worked out again.
        last = advance(inputs[0][: n + 1, 0], inputs[1][0])[0]
        _, laws = each.mapaccum(count, {"base": -1})(casadi.horzcat(*end(last)[1:]), *inputs)
        return casadi.Function("backward", inputs, [laws])


def _symbols(*shapes: tuple[int, int]) -> list[casadi.MX]:
    return [casadi.MX.sym(f"input{index}", *shape) for index, shape in enumerate(shapes)]
