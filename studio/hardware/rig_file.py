"""A user's TOML file that maps a scene's joints to a bus, over the scene's own wiring."""

import math
import tomllib
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from recordings.errors import BadInput, unknown
from studio.contracts.rig import Imu, Rig, Wire
from studio.contracts.robot import Robot
from studio.hardware.link import Link

DEFAULT_BAUDS = {
    "dynamixel": 1_000_000,
    "feetech": 1_000_000,
    "cubemars": 921_600,
    "lines": 1_000_000,
}
FIRMWARES = ("v1", "v1.1", "v2")
_KEYS = (
    "bus",
    "baud",
    "firmware",
    "max_rate",
    "speed_limit",
    "overshoot",
    "low_voltage",
    "joints",
    "imu",
)
_NUMBERS = {
    "baud": (int, 300, 12_000_000),
    "max_rate": (float, 0.01, 50),
    "speed_limit": (float, 0.1, 1000),
    "overshoot": (float, 0, 3),
    "low_voltage": (float, 0, 100),
    "id": (int, 0, 252),
    "offset": (float, -100, 100),
    "strength": (float, 0.01, 1),
    "mounting": (float, -1, 1),
}


def rig_for(robot: Robot, link: Link) -> Rig:
    rig = load_rig(Path(link.rig_file), robot) if link.rig_file else robot.rig
    if rig is None:
        raise BadInput(f"The {robot.name} has no hardware of its own. Describe yours with --rig.")
    return rig if link.baud is None else replace(rig, baud=_number("baud", link.baud))


def robot_name(robot: Robot, link: Link) -> str:
    return link.robot or (Path(link.rig_file).stem if link.rig_file else robot.name)


def load_rig(path: Path, robot: Robot) -> Rig:
    try:
        return _rig(tomllib.loads(path.read_text(encoding="utf-8-sig")), robot)
    except OSError as error:
        raise BadInput(f"Cannot open {path}: {error.strerror}. Check the path.") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not TOML in UTF-8: {error}. Mend it there.") from error
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from error


def _rig(content: dict[str, Any], robot: Robot) -> Rig:
    if not content:
        raise BadInput("It is empty. Describe the rig in it, or leave the rig file out.")
    if content.pop("format_version", 1) not in (1, "1"):
        raise BadInput("It has a newer format. Upgrade Teleop Studio to use it.")
    _only(content, "key", _KEYS)
    own = robot.rig or Rig("", 0, ())
    bus = str(content.get("bus", own.bus)).lower()
    if bus not in DEFAULT_BAUDS:
        raise unknown("bus", bus, DEFAULT_BAUDS)
    firmware = str(content.get("firmware", own.firmware)).lower() if bus == "cubemars" else ""
    if bus == "cubemars" and firmware not in FIRMWARES:
        raise unknown("firmware", firmware, FIRMWARES)

    joints = content.get("joints", {})
    _only(joints, "joint", tuple(joint.name for joint in robot.joints))
    known = {wire.joint: wire for wire in own.wires}
    wires = tuple(_wire(each.name, joints.get(each.name, {}), known) for each in robot.joints)
    imu = _imu(content["imu"], own.imu) if "imu" in content else own.imu
    ids = [(wire.joint, wire.id) for wire in wires] + ([("the IMU", imu.id)] if imu else [])
    device, users = Counter(each for _, each in ids).most_common(1)[0]
    if users > 1:
        names = " and ".join(name for name, each in ids if each == device)
        raise BadInput(f"{names} share ID {device}. Give each its own.")

    numbers = {key: _number(key, content[key]) for key in content.keys() & _NUMBERS}
    numbers.setdefault("baud", own.baud if bus == own.bus else DEFAULT_BAUDS[bus])
    measured = all("offset" in joints.get(wire.joint, {}) for wire in wires)
    uncertain = own.needs_calibration and not measured
    own = replace(own, bus=bus, firmware=firmware, wires=wires, imu=imu, **numbers)
    return replace(own, needs_calibration=uncertain)


def _imu(given: Any, known: Imu | None) -> Imu:
    _only(given, "key for the IMU", ("id", "mounting"))
    if "id" not in given and known is None:
        raise BadInput("The IMU has no ID. Add id = 200, say, under [imu].")
    imu = known or Imu(0)
    mounting = given.get("mounting", list(imu.mounting))
    parts = [_number("mounting", each) for each in mounting] if isinstance(mounting, list) else []
    if len(parts) != 4 or abs((norm := math.hypot(*parts)) - 1) > 0.02:
        raise BadInput(f"The mounting must be a unit quaternion [w, x, y, z], not {mounting!r}.")
    device = _number("id", given.get("id", imu.id), " of the IMU")
    return Imu(device, tuple(each / norm for each in parts))


def _wire(joint: str, given: Any, known: Mapping[str, Wire]) -> Wire:
    _only(given, f"key for {joint}", ("id", "direction", "offset", "strength"))
    if "id" not in given and joint not in known:
        raise BadInput(f"The joint {joint} has no ID. Add [joints.{joint}] with id = 1, say.")
    values = {key: _number(key, given[key], f" of {joint}") for key in given.keys() & _NUMBERS}
    if "direction" in given:
        if given["direction"] not in (1, -1) or given["direction"] is True:
            raise BadInput(f"The direction of {joint} must be 1 or -1, not {given['direction']!r}.")
        values["direction"] = int(given["direction"])
    return replace(known.get(joint, Wire(joint, 0)), **values)


def _only(table: object, what: str, valid: tuple[str, ...]) -> None:
    if not isinstance(table, dict):
        raise BadInput(f"Expected a table with {', '.join(valid)}, not {table!r}.")
    for key in table:
        if key not in valid:
            raise unknown(what, key, valid)


def _number(key: str, value: object, of: str = "") -> Any:
    kind, low, high = _NUMBERS[key]
    number = value if isinstance(value, int | float) and not isinstance(value, bool) else math.nan
    if not low <= number <= high or number != kind(number):
        noun = "a whole number" if kind is int else "a number"
        hint = " Write it without quotes." * isinstance(value, str)
        raise BadInput(f"The {key}{of} must be {noun} from {low} to {high}, not {value!r}.{hint}")
    return kind(number)
