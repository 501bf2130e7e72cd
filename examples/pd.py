"""A controller for any robot with torque motors: each joint follows a sine wave under PD control.

./run trial arm.urdf --controller examples/pd.py --rules tracking
"""

import numpy as np

import studio


class PD(studio.Controller):
    """Each joint follows a sine wave of its own."""

    action_kind = "torque"
    signals = (studio.Signal("tracking_error", "rad"),)

    kp = studio.Parameter(20.0, "The stiffness.", unit="N·m/rad", range=(0, 200))
    kd = studio.Parameter(0.5, "The damping.", unit="N·m·s/rad", range=(0, 5))

    def reset(self, state):
        self.start, self.began = state.position.copy(), state.time
        self.rates = np.linspace(1, 2, len(self.start))

    def act(self, state, teleop):
        goal = self.start + 0.3 * np.sin(self.rates * (state.time - self.began))
        self.error = goal - state.position
        return self.kp * self.error - self.kd * state.velocity

    def publish(self):
        return [np.sqrt(np.mean(self.error**2))]
