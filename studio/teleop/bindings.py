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


SHORTCUTS = (
    Shortcut("stop", "Stop the robot", "Esc", "b"),
    Shortcut("trial", "Start a trial", "Enter", "start"),
    Shortcut("record", "Start or end a recording", "R", "x"),
    Shortcut("reset", "Reset the scene", "Backspace", "back"),
    Shortcut("pause", "Pause or resume", "Space", "y"),
    Shortcut("help", "Show or hide the help", "F1"),
)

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
