"""Every key, button and mouse move, from the tables that bind them."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QVBoxLayout, QWidget

from studio.teleop.bindings import COLLECTING, EVERYWHERE, MOUSE, REPLAYING, Shortcut
from widgets.inputs import Inputs
from widgets.overlay import Card
from widgets.parts import clear, label, row
from widgets.teleop_panel import control_title, key_cap
from widgets.workbench import Workbench


class HelpOverlay(QWidget):
    """Covers the window below its toolbar, so that Stop stays within reach."""

    def __init__(self, window: QWidget, toolbar: QWidget, bench: Workbench, inputs: Inputs) -> None:
        super().__init__(window)
        self._window, self._toolbar, self._bench, self._inputs = window, toolbar, bench, inputs
        self._card = Card()
        self._card.column.setContentsMargins(28, 22, 28, 22)
        self._card.column.setSpacing(14)
        QVBoxLayout(self).addWidget(self._card, alignment=Qt.AlignmentFlag.AlignCenter)
        window.installEventFilter(self)
        self.hide()

    def toggle(self) -> None:
        if self.isHidden():
            self._fill()
            self._cover()
            self._card.show()
            self.raise_()
        self.setVisible(self.isHidden())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._cover()
        return False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(0, 0, 0, 140))

    def _cover(self) -> None:
        self.setGeometry(self._window.rect().adjusted(0, self._toolbar.geometry().bottom(), 0, 0))

    def _fill(self) -> None:
        scene, column = self._bench.scene, self._card.column
        clear(column)
        driving = [
            (
                axis.label,
                [*axis.negative, *axis.positive],
                control_title(self._inputs.profile.control(scene.name, axis)),
            )
            for axis in scene.axes
        ]
        mouse: list[tuple[str, list[str], str]] = [(what, [how], "") for how, what in MOUSE]
        groups = (
            [("EVERYWHERE", _entries(EVERYWHERE)), ("COLLECTING", _entries(COLLECTING))],
            [((scene.title or scene.name).upper(), driving)],
            [("IN THE 3-D VIEW", mouse), ("IN A REPLAY", _entries(REPLAYING))],
        )
        sides = [QVBoxLayout() for _ in groups]
        for side, tables in zip(sides, groups, strict=True):
            for heading, entries in tables:
                side.addLayout(_table(heading, entries))
                side.addSpacing(10)
            side.addStretch()
        column.addWidget(label("Keys and controls", "title"))
        column.addLayout(row(*sides, spacing=36))
        column.addWidget(label("Press F1 or click to close.", "small"))


def _entries(shortcuts: Sequence[Shortcut]) -> list[tuple[str, list[str], str]]:
    return [(s.label, [s.key], s.button and control_title(s.button)) for s in shortcuts]


def _table(heading: str, entries: list[tuple[str, list[str], str]]) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(20)
    grid.setVerticalSpacing(6)
    grid.addWidget(label(heading, "heading"), 0, 0)
    if any(control for _, _, control in entries):
        grid.addWidget(label("GAMEPAD", "heading"), 0, 2)
    for line, (meaning, keys, control) in enumerate(entries, start=1):
        grid.addWidget(label(meaning), line, 0)
        grid.addLayout(row(*map(key_cap, keys), None, spacing=4), line, 1)
        grid.addWidget(label(control, "muted"), line, 2)
    return grid
