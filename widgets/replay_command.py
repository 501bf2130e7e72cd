"""The window of `teleop-studio replay`."""

from pathlib import Path

from widgets.command import gui

TO_REVIEW: list[Path] = []
"""What the next window opens as soon as it has its panels."""


def show(file: Path, scene: str | None) -> None:
    TO_REVIEW.append(file)
    gui(scene)
