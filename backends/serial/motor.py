"""One joint's device, as the backend keeps track of it."""

from dataclasses import dataclass, field

from backends.serial.driver import Reading, Vitals
from studio.contracts.rig import Wire
from studio.contracts.robot import Joint
from studio.hardware.calibration import JointCalibration
from studio.hardware.link import Health

SILENT_SECONDS, SILENT_READS = 0.12, 3  # Both, so that a stall of ours is not blamed on it.
_IMPOSSIBLE_SPEED = 100.0  # rad/s; a reading that implies more is corrupt.
_SPAN_OF_EVIDENCE, _ENOUGH_TRAVEL, _GREATEST_RATIO = 0.1, 1.5, 2.0


@dataclass
class Motor:
    """Holds the last good reading, so that a lost one is never a zero."""

    wire: Wire
    joint: Joint
    model: str
    calibration: JointCalibration
    encoder: float = 0.0
    position: float = 0.0
    velocity: float = 0.0
    error: str = ""
    vitals: Vitals = field(default_factory=Vitals)
    heard_at: float | None = None
    lost: int = 0
    missed_in_a_row: int = 0
    _turns: float = 0.0
    _evidence: list[float] = field(default_factory=lambda: [0.0] * 3)
    _travelled: float = 0.0
    _reported: float = 0.0

    def __str__(self) -> str:
        return f"{self.wire.joint} (ID {self.wire.id})"

    @property
    def health(self) -> Health:
        voltage, temperature, _ = self.vitals
        error = "no reply" if self.missed_in_a_row >= SILENT_READS else self.error
        return Health(
            self.wire.joint, self.wire.id, self.model, voltage, temperature, error, self.lost
        )

    @property
    def speed_is_misscaled(self) -> bool:
        """Whether the velocities that it reports disagree with how far it has turned."""
        least, most = sorted((self._travelled, self._reported))
        return most > _ENOUGH_TRAVEL and most > _GREATEST_RATIO * least

    def is_silent(self, now: float) -> bool:
        return self.missed_in_a_row >= SILENT_READS and now - (self.heard_at or 0) > SILENT_SECONDS

    def update(self, reading: Reading | None, now: float, span: float) -> bool:
        """False if there was no fresh reading to take."""
        calibration, first = self.calibration, self.heard_at is None
        elapsed = max(now - (self.heard_at or 0.0), 1e-4)
        if reading:
            near = calibration.middle if self.joint.range or first else self.position + self._turns
            position = calibration.to_joint(reading.angle, span, near) - self._turns
            moved = position - self.position
            # A servo's seam is a jump too, but one that the next reading confirms.
            if (
                not (first or self.missed_in_a_row)
                and abs(moved) > 0.5 + _IMPOSSIBLE_SPEED * elapsed
            ):
                reading = None
        if reading is None:
            self.lost += 1
            self.missed_in_a_row += 1
            return False
        if reading.velocity is None:
            self.velocity = 0.0 if first else moved / elapsed
        else:
            self.velocity = calibration.direction * reading.velocity
            if not first and elapsed < _SPAN_OF_EVIDENCE:
                self._weigh(elapsed, moved)
        self.encoder, self.position, self.error = reading.angle, position, reading.error
        self.heard_at, self.missed_in_a_row = now, 0
        return True

    def forget(self) -> None:
        """Start afresh, after the meaning of its readings has changed."""
        self.heard_at, self._turns = None, 0.0

    def unwind(self, turns: float) -> None:
        self._turns += turns
        self.position -= turns

    def to_device(self, kind: str, command: float) -> float:
        """A goal is given relative to the last reading, which holds on either side of a seam."""
        if kind == "position":
            return self.encoder + self.calibration.direction * (command - self.position)
        return self.calibration.direction * command

    def _weigh(self, elapsed: float, moved: float) -> None:
        evidence = self._evidence
        evidence[0] += elapsed
        evidence[1] += moved
        evidence[2] += self.velocity * elapsed
        if evidence[0] >= _SPAN_OF_EVIDENCE:
            if max(abs(evidence[1]), abs(evidence[2])) > 0.1:  # Clear of noise and bias.
                self._travelled += abs(evidence[1])
                self._reported += abs(evidence[2])
            self._evidence = [0.0] * 3
