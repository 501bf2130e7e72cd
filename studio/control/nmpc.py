"""Tracking NMPC on a chain of integrators: one Gauss-Newton step of multiple shooting a call."""

import math
from typing import Any

import casadi as ca
import numpy as np

from recordings.run import Array
from studio.control.symbolic import tracked_outputs
from studio.control.tracking import Tracking
from studio.physics.mechanism import Mechanism

# Each multiplies its error before that is squared.
_POSITION_WEIGHT, _HEADING_WEIGHT = 1000.0, 300.0
_MOTION_WEIGHTS = {"jerk": (0, 0.05, 0.01, 0.01), "acceleration": (0, 0.05, 0.05)}
_STEP_DAMPING = 0.1  # Keeps a step finite where the arm is redundant or singular.
_MARGIN = 0.005  # Bounds hold only at the knots, so the ranges are drawn in by this.
_MAX_ITERATIONS = 40
_TOLERANCE = 1e-6


class Transcription:
    """The nonlinear programme. Its variables are the plan, row after row.

    Minimise |residuals(plan, reference)|² subject to dynamics @ plan = 0 and `bounds(state)`.
    """

    def __init__(self, mechanism: Mechanism, problem: Tracking) -> None:
        self.outputs = outputs = tracked_outputs(mechanism, problem)
        knots, width = problem.plan_shape
        count, self.states = len(problem.joints), width - len(problem.joints)
        plan = ca.SX.sym("plan", width, knots)
        reference = ca.SX.sym("reference", outputs.size1_out(0), knots)
        each = [_POSITION_WEIGHT] * 3 + [_HEADING_WEIGHT] * 3 * problem.has_heading
        weights = np.tile(each, len(problem.end_effectors))
        motion = np.repeat(_MOTION_WEIGHTS[problem.control_type], count)[count:]
        residuals = [
            ca.vertcat(
                weights * (outputs(plan[:count, k]) - reference[:, k]), motion * plan[count:, k]
            )
            for k in range(knots)
        ]
        self.plan, self.reference = ca.vec(plan), ca.vec(reference)
        self.residuals = ca.vertcat(*residuals)

        advance = np.kron(integrator(problem.order, problem.period)[:-1], np.eye(count))
        now, then = np.eye(knots - 1, knots), np.eye(knots - 1, knots, 1)
        dynamics = np.kron(now, advance) - np.kron(then, np.eye(self.states, width))
        self.dynamics = ca.sparsify(ca.DM(dynamics))

        chosen = [mechanism.index(joint) for joint in problem.joints]
        speeds = np.minimum(mechanism.speeds[chosen], problem.max_speed)
        rates = np.append(speeds, np.repeat([problem.max_acceleration, problem.max_jerk], count))
        rates = rates[: self.states]
        self._low = np.tile(np.append(mechanism.low[chosen] + _MARGIN, -rates), knots)
        self._high = np.tile(np.append(mechanism.high[chosen] - _MARGIN, rates), knots)

    def bounds(self, state: Any) -> tuple[Any, Any]:
        """The first knot is pinned to `state`."""
        return tuple(ca.vertcat(state, each[self.states :]) for each in (self._low, self._high))


def integrator(order: int, seconds: float) -> Array:
    """What takes (position, velocity, …, control) that far ahead, exactly."""
    powers = (seconds**k / math.factorial(k) * np.eye(order + 1, k=k) for k in range(order + 1))
    return np.asarray(sum(powers), float)


class CasadiSolver:
    """A `Solver` that needs no compiler. `function` is also what `codegen` writes as C."""

    def __init__(self, mechanism: Mechanism, problem: Tracking) -> None:
        self.problem = problem = problem.checked(mechanism)
        self.programme = programme = Transcription(mechanism, problem)
        size, dynamics = programme.plan.numel(), programme.dynamics
        jacobian = ca.jacobian(programme.residuals, programme.plan)
        hessian = jacobian.T @ jacobian + _STEP_DAMPING**2 * ca.diag(_positions(problem))
        linearise = ca.Function(
            "linearise",
            [programme.plan, programme.reference],
            [hessian, jacobian.T @ programme.residuals],
            {"cse": True},
        )
        quiet = dict.fromkeys(("print_iter", "print_header", "print_info", "error_on_fail"), False)
        shapes = {"h": hessian.sparsity(), "a": dynamics.sparsity()}
        limits = {"max_iter": _MAX_ITERATIONS, "dual_inf_tol": _TOLERANCE}
        qp = ca.conic("qp", "qrqp", shapes, quiet | limits)

        state, plan = ca.MX.sym("state", programme.states), ca.MX.sym("plan", size)
        reference = ca.MX.sym("reference", programme.reference.numel())
        multipliers = ca.MX.sym("multipliers", size)
        (low, high), gaps = programme.bounds(state), dynamics @ plan
        curvature, slope = linearise(plan, reference)
        found = qp(
            h=curvature,
            g=slope,
            a=dynamics,
            lba=-gaps,
            uba=-gaps,
            lbx=low - plan,
            ubx=high - plan,
            lam_x0=multipliers,
        )
        better = plan + found["x"]
        # Generated C does not pass on the QP's status, so judge the answer itself. NaN fails.
        violations = ca.vertcat(low - better, better - high, ca.fabs(dynamics @ better))
        success = ca.sum1(violations < _TOLERANCE) == violations.numel()
        self.function = ca.Function(
            "nmpc_iterate", [state, reference, plan, multipliers], [better, found["lam_x"], success]
        )

    def step(
        self, state: Array, reference: Array, plan: Array, multipliers: Array
    ) -> tuple[Array, Array, bool]:
        given = [np.array(each, float).ravel() for each in (state, reference, plan, multipliers)]
        results = np.empty(plan.size), np.empty(plan.size), np.empty(1)
        # Through buffers, since converting to CasADi's matrices would keep the interpreter's lock.
        buffer, evaluate = self.function.buffer()
        for index, each in enumerate(given):
            buffer.set_arg(index, memoryview(each))
        for index, each in enumerate(results):
            buffer.set_res(index, memoryview(each))
        evaluate()
        return results[0].reshape(plan.shape), results[1].reshape(plan.shape), results[2][0] == 1

    def outputs(self, position: Array) -> Array:
        return np.array(self.programme.outputs(position)).ravel()


def _positions(problem: Tracking) -> Any:
    knots, width = problem.plan_shape
    return ca.DM(np.tile(np.arange(width) < len(problem.joints), knots).astype(float))
