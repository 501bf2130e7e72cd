"""Dynamixel X-series servos in position control."""

import math
import struct
from collections.abc import Sequence

from backends.serial import dynamixel_codec as codec
from backends.serial.driver import Reading, Vitals, error_names
from backends.serial.servo_driver import ServoDriver, to_angle, to_ticks
from recordings.errors import Fault
from studio.contracts.rig import Wire
from studio.hardware.calibration import JointCalibration

_MOTION = struct.Struct("<ii")
_RADIANS_PER_UNIT = codec.RPM_PER_UNIT * math.tau / 60
_MULTI_TURN = codec.EXTENDED_POSITION_MODE, codec.CURRENT_POSITION_MODE


class Dynamixel(ServoDriver):
    name = "dynamixel"
    bauds = (1_000_000, 57_600, 115_200, 2_000_000, 3_000_000, 4_000_000, 9600)
    codec = codec

    def goal_bytes(self, angle: float) -> bytes:
        return struct.pack("<i", to_ticks(angle))

    def read(self, ids: Sequence[int]) -> dict[int, Reading]:
        readings = {}
        for device, (error, content) in self.read_all(ids, codec.PRESENT_VELOCITY, 8).items():
            velocity, position = _MOTION.unpack(content)
            alert = self._alert(device) if error & codec.ALERT else ""
            readings[device] = Reading(to_angle(position), velocity * _RADIANS_PER_UNIT, alert)
        return readings

    def vitals(self, device: int) -> Vitals | None:
        content = self.peek(device, codec.VOLTAGE, 3)
        return Vitals(int.from_bytes(content[:2], "little") / 10, content[2]) if content else None

    def prepare(self, wire: Wire, calibration: JointCalibration) -> None:
        (mode,) = self.get(wire.id, codec.OPERATING_MODE, 1)
        if mode not in (codec.POSITION_MODE, *_MULTI_TURN):
            raise Fault(
                f"{wire.joint} (ID {wire.id}) is in operating mode {mode}. "
                "Set it to position control, mode 3, with the vendor's tool."
            )
        low, high = calibration.device_range()
        if mode not in _MULTI_TURN and (low < -math.pi or high >= math.pi):
            if self.powered([wire.id]):
                raise Fault(f"{wire.joint} (ID {wire.id}) must change mode. Release torque first.")
            # Its travel crosses the 4095/0 seam, which only a multi-turn mode can be sent over.
            self.put(wire.id, codec.OPERATING_MODE, bytes([codec.EXTENDED_POSITION_MODE]))

    def _alert(self, device: int) -> str:
        bits = self.peek(device, codec.HARDWARE_ERROR, 1)
        # Some robots run their servos above the rated voltage, and so with this bit always set.
        return error_names(bits[0] & ~1, codec.ERRORS) if bits else ""
