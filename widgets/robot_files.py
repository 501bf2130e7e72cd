"""Opening a robot file in the window, and asking for what a xacro file still needs."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QLabel

from recordings.errors import BadInput
from studio.contracts.spec import make_spec

if TYPE_CHECKING:
    from widgets.window import Window


def open_robot(window: "Window", path: Path, arguments: str = "") -> None:
    """Converting meshes can take seconds, so that is done in the background first."""
    from studio.physics.importing.robot_file import RobotModel, forget_imports, import_robot
    from studio.physics.importing.xacro_file import XacroFailed

    bench, overlay = window.bench, window.display.overlay

    def convert() -> RobotModel | BadInput:
        forget_imports()
        try:
            return import_robot(path, arguments)
        except XacroFailed as error:
            return error

    def show(found: RobotModel | BadInput) -> None:
        overlay.dismiss()
        if isinstance(found, BadInput):
            _ask_for_arguments(window, path, arguments, str(found).partition(" If it needs")[0])
        elif bench.busy:
            bench.failed.emit("A run is in progress. End it before opening a robot.")
        else:
            bench.open(make_spec(path, settings={"arguments": arguments}))
            if found.warning:
                overlay.tell(textwrap.shorten(found.warning, 600, placeholder=" …"))

    overlay.tell(f"Opening {path.name}…", tone="")
    window.background.run(convert, show)


def _ask_for_arguments(window: "Window", path: Path, tried: str, problem: str) -> None:
    dialog = QInputDialog(window)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle("Open robot")
    dialog.setLabelText(f"{textwrap.fill(problem, 90)}\n\nArguments, as name:=value name:=value")
    dialog.setTextValue(tried)
    for label in dialog.findChildren(QLabel):
        label.setTextFormat(Qt.TextFormat.PlainText)
    dialog.textValueSelected.connect(lambda given: open_robot(window, path, given))
    dialog.open()
