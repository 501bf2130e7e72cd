"""One NMPC solve along the circle, beside IPOPT on the same programme from the same guess."""

import time
from typing import Any

import casadi as ca
import numpy as np

from benchmarks import compare
from recordings.run import Array
from scenes.drawing_arm.pen import DOWN
from scenes.drawing_arm.scene import DrawingArm
from studio.control.nmpc import CasadiSolver
from studio.control.planner import Planner


class Raced(CasadiSolver):
    """Gives IPOPT every problem too. Times are the processor's, in ms."""

    def __init__(self, scene: DrawingArm) -> None:
        super().__init__(scene.mechanism(), scene.tracking())
        self.ours: list[float] = []
        self.theirs: list[float] = []
        self.apart = 0.0
        made = self.programme
        programme = {
            "x": made.plan,
            "p": made.reference,
            "f": ca.sumsqr(made.residuals),
            "g": made.dynamics @ made.plan,
        }
        options = {"print_level": 0, "sb": "yes", "tol": 1e-6, "mu_init": 1e-6}
        options |= {"warm_start_init_point": "yes", "jac_c_constant": "yes"}
        self._ipopt = ca.nlpsol("ipopt", "ipopt", programme, {"ipopt": options, "print_time": 0})

    def step(
        self, state: Array, reference: Array, plan: Array, multipliers: Array
    ) -> tuple[Array, Array, bool]:
        low, high = self.programme.bounds(state)
        given: dict[str, Any] = {"x0": ca.DM(plan.ravel()), "p": ca.DM(reference.ravel())}
        started = time.process_time()
        answer = super().step(state, reference, plan, multipliers)
        between = time.process_time()
        found = self._ipopt(**given, lbx=low, ubx=high, lbg=0, ubg=0)
        self.theirs.append(1000 * (time.process_time() - between))
        self.ours.append(1000 * (between - started))
        assert answer[2] and self._ipopt.stats()["success"]
        gap = np.array(found["x"]).reshape(plan.shape) - answer[0]
        self.apart = max(self.apart, np.abs(gap[1, : len(self.problem.joints)]).max())
        return answer


if __name__ == "__main__":
    arm = DrawingArm()
    solver, mechanism = Raced(arm), arm.mechanism()
    planner = Planner(solver, lambda t: np.hstack([arm.command(t), np.tile(DOWN, (len(t), 1))]))
    planner.reset(0.0, mechanism.start[list(map(mechanism.index, solver.problem.joints))])
    for now in np.arange(0, arm.duration, solver.problem.period):
        planner.setpoint(float(now), realtime=False)
    compare("NMPC solve", solver.ours, solver.theirs, "ms", "goal: under 5 ms, at most 0.33×")
    print(f"  The slowest took {max(solver.ours):.3g} ms against {max(solver.theirs):.3g} ms.")
    print(f"  At the knot that is used, the plans differ by at most {solver.apart:.1e} rad.")
