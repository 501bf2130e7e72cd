"""LeRobot's calibration JSON, in which everything is in the ticks that the servo reports."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from recordings.errors import BadInput
from recordings.files import write_text
from studio.contracts.robot import Joint
from studio.hardware.calibration import CENTRE_TICK, TICK, Calibration, JointCalibration, from_ends

_LIMITS = {
    "id": (0, 252),
    "drive_mode": (0, 1),
    "homing_offset": (-4095, 4095),
    "range_min": (0, 4095),
    "range_max": (0, 4095),
}


def from_entry(joint: Joint, entry: Mapping[str, Any]) -> JointCalibration:
    base = JointCalibration(
        entry["id"], -1 if entry["drive_mode"] else 1, homing_offset=entry["homing_offset"]
    )
    low, high = ((entry[key] - CENTRE_TICK) * TICK for key in ("range_min", "range_max"))
    return from_ends(joint, base, (low, high))


def to_entry(joint: JointCalibration) -> dict[str, int]:
    low, high = joint.tick_range()
    return {
        "id": joint.id,
        "drive_mode": int(joint.direction < 0),
        "homing_offset": joint.homing_offset,
        "range_min": max(low, 0),
        "range_max": min(high, 4095),
    }


def read_lerobot(path: Path, joints: Sequence[Joint]) -> Calibration:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise BadInput(f"Cannot open {path}: {error.strerror}. Check the path.") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(
            f"{path} is not JSON ({error}). Choose LeRobot's calibration file."
        ) from error
    for joint in joints:
        entry = content.get(joint.name) if isinstance(content, dict) else None
        if not isinstance(entry, dict):
            raise BadInput(f"{path} has no entry for {joint.name}. Choose this robot's file.")
        for key, (low, high) in _LIMITS.items():
            if type(entry.get(key)) is not int or not low <= entry[key] <= high:
                raise BadInput(
                    f"{path}: {key} of {joint.name} must be a whole number from {low} to {high}, "
                    f"not {entry.get(key)!r}. Calibrate again."
                )
        if entry["range_min"] >= entry["range_max"]:
            raise BadInput(f"{path}: the range of {joint.name} is empty. Calibrate again.")
    return {joint.name: from_entry(joint, content[joint.name]) for joint in joints}


def write_lerobot(path: Path, calibration: Calibration) -> None:
    entries = {name: to_entry(joint) for name, joint in calibration.items()}
    write_text(path, json.dumps(entries, indent=4) + "\n")
