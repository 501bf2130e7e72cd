"""States and actions as LeRobot's own robots give them."""

import math
from dataclasses import dataclass

import numpy as np

from recordings.errors import BadInput
from recordings.exporters.episode import Episode, sensor_paths
from recordings.run import Array, Run

_TICKS_A_TURN = 4096
_LEROBOT_DEGREES_A_TICK = 360 / 4095  # Not 4096, in LeRobot's conversion.


@dataclass(frozen=True)
class Column:
    name: str
    unit: str
    values: Array


def state_and_action(episode: Episode, run: Run) -> tuple[list[Column], list[Column]]:
    """A servo arm gives `<joint>.pos` in degrees, and 0 to 100 for its gripper.

    LeRobot has no convention for other robots. They stay in SI units, and their state includes
    velocities and sensors, without which a policy could not balance or fly.
    """
    joints, actions = _columns(run, "state/position"), _columns(run, "action/sent")
    if all(action.unit in ("rad", "m") for action in actions):
        units = {joint.name: joint.unit for joint in joints}
        try:
            state, action = (
                [_servo(episode, run, column, units) for column in part]
                for part in (joints, actions)
            )
        except (TypeError, AttributeError, LookupError) as error:
            raise BadInput(
                f"The calibration in {episode.file.name} is damaged ({error!r}). Leave it out."
            ) from error
        return state, action
    state = _columns(run, "state/position", "{}.pos") + _columns(run, "state/velocity", "{}.vel")
    for path in sensor_paths(run):
        sensor = path.removeprefix("state/")
        state += [Column(f"{sensor}.{c.name}", c.unit, c.values) for c in _columns(run, path)]
    return state, actions


def _columns(run: Run, path: str, pattern: str = "{}") -> list[Column]:
    channel = run.channels[path]
    names = map(pattern.format, channel.names)
    return [Column(*each) for each in zip(names, channel.units, run[path].T, strict=True)]


def _servo(episode: Episode, run: Run, column: Column, units: dict[str, str]) -> Column:
    """A command is in the unit of the joint that it drives; without one it stays as it is."""
    joint = episode.driven_joints.get(column.name, column.name)
    name, values = f"{column.name}.pos", column.values
    servo = run.info.hardware.get("joints", {}).get(joint, {})
    ends = servo.get("low"), servo.get("high")
    measured = None if None in ends else ends
    travel = measured or episode.joint_ranges.get(joint)
    if "gripper" in joint and travel and travel[0] != travel[1]:
        # Not clamped: a servo grips by being told to go further than the jaw can.
        return Column(name, "%", 100 * (values - travel[0]) / (travel[1] - travel[0]))
    if units.get(joint) != "rad":
        return Column(name, units.get(joint, "SI"), values)
    if measured and "range_min" in servo:
        # LeRobot counts from the middle of the calibrated range, the way that the encoder does.
        ticks = servo["direction"] * (values - np.mean(measured)) * _TICKS_A_TURN / math.tau
        return Column(name, "deg", ticks * _LEROBOT_DEGREES_A_TICK)
    return Column(name, "deg", np.degrees(values))
