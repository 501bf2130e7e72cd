"""Pump the pendubot's swing: ./run trial pendubot --controller examples/pump.py"""

import studio


class Pump(studio.Controller):
    torque = studio.Parameter(0.8, "The push.", unit="N·m", range=(0, 6))

    def act(self, state, teleop):
        return [self.torque if state.velocity[0] >= 0 else -self.torque, 0.0]
