"""The one table of keys and buttons, which drives the window, its help and the docs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from recordings.errors import BadInput
from studio.contracts.teleop import Axis


@dataclass(frozen=True)
class Shortcut:
    """A key by Qt's name, and a gamepad button by SDL's, that mean the same in every scene."""

    command: str
    label: str
    key: str
    button: str = ""


EVERYWHERE = (
    Shortcut("stop", "Stop the robot", "Esc", "b"),
    Shortcut("trial", "Start a trial", "Enter", "start"),
    Shortcut("record", "Start or end a recording", "R", "x"),
    Shortcut("reset", "Reset the scene", "Backspace", "back"),
    Shortcut("pause", "Pause or resume", "Space", "y"),
    Shortcut("help", "Show or hide the help", "F1"),
)
COLLECTING = (
    Shortcut("take", "Start a take", "N", "dpup"),
    Shortcut("keep", "Keep it", "Y", "dpright"),
    Shortcut("redo", "Discard it and start again", "B", "dpleft"),
    Shortcut("discard", "Discard it", "Del", "dpdown"),
    Shortcut("undo", "Undo a discard", "V", "leftstick"),
    Shortcut("success", "Mark success, or failure", "G", "a"),
    Shortcut("moment", "Mark a moment", "M", "rightstick"),
)
REPLAYING = (
    Shortcut("step_back", "Step back", ","),
    Shortcut("step_on", "Step on", "."),
    Shortcut("trim_start", "Trim the start to here", "["),
    Shortcut("trim_end", "Trim the end to here", "]"),
)
SHORTCUTS = (*EVERYWHERE, *COLLECTING, *REPLAYING)

MOUSE = (
    ("Left drag", "Orbit"),
    ("Right drag, wheel", "Zoom"),
    ("Middle drag, Shift + drag", "Pan"),
    ("Ctrl + drag", "Push a body"),
    ("Double click", "Follow a body, or stop following"),
)


def check_keys(axes: Sequence[Axis]) -> None:
    """Refuse a scene that gives a key a second meaning."""
    meanings = {shortcut.key: shortcut.label for shortcut in SHORTCUTS}
    for axis in axes:
        for key in (*axis.negative, *axis.positive):
            if key in meanings:
                raise BadInput(
                    f"The key {key} means both '{meanings[key]}' and '{axis.label}'. "
                    "Give the axis another key."
                )
            meanings[key] = axis.label


def keyboard_axes(axes: Sequence[Axis], held: Collection[str]) -> dict[str, float]:
    return {
        axis.name: float(
            any(key in held for key in axis.positive) - any(key in held for key in axis.negative)
        )
        for axis in axes
        if axis.kind == "rate"
    }
