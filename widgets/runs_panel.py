"""The newest runs in the runs folder."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import QColor, QDesktopServices
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from recordings.errors import StudioError
from recordings.folder import list_runs
from studio.words import number, verdict
from widgets import theme
from widgets.background import Background
from widgets.parts import RIGHT, Panel, label, tooltip
from widgets.score_panel import TONES
from widgets.workbench import Workbench

if TYPE_CHECKING:
    from recordings.runfile import RunSummary

NEWEST = 200
_PATH = Qt.ItemDataRole.UserRole
_VERDICT_COLUMN = 2


class RunsPanel(Panel):
    chosen = Signal(object)

    def __init__(self, bench: Workbench, background: Background) -> None:
        super().__init__()
        self._folder, self._background = bench.session.folder, background
        self._items: dict[Path, QTreeWidgetItem] = {}
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setHeaderLabels(["When", "Controller", "Result", "Score"])
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.setMinimumHeight(70)
        header = self.list.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.list.headerItem().setTextAlignment(3, RIGHT)
        self.list.itemClicked.connect(lambda item: self.chosen.emit(Path(item.data(0, _PATH))))
        self.list.hide()
        self._empty = label(
            "Every trial and recording is kept here. Click one to replay it.", "small", True
        )
        self._empty.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.column.setContentsMargins(10, 0, 10, 4)
        self.column.addWidget(self._empty)
        self.column.addWidget(self.list)
        bench.run_saved.connect(self.rescan)
        bench.theme_changed.connect(self.recolour)
        bench.went_live.connect(self.list.clearSelection)

    def rescan(self) -> None:
        known = set(self._items)
        self._background.run(lambda: _read_new(self._folder, known), self._add)

    def show_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self._folder))

    def recolour(self) -> None:
        for item in self._items.values():
            tone = TONES.get(item.text(_VERDICT_COLUMN), "muted")
            item.setForeground(_VERDICT_COLUMN, QColor(getattr(theme.current(), tone)))

    def _add(self, found: "dict[Path, RunSummary | StudioError]") -> None:
        for path, summary in found.items():
            if path not in self._items:
                self._items[path] = _item(path, summary)
                newer = sum(other > path for other in self._items)
                self.list.insertTopLevelItem(newer, self._items[path])
        for path in sorted(self._items, reverse=True)[NEWEST:]:
            self.list.takeTopLevelItem(self.list.indexOfTopLevelItem(self._items.pop(path)))
        self.recolour()
        self.list.setVisible(bool(self._items))
        self._empty.setVisible(not self._items)


def _read_new(folder: Path, known: set[Path]) -> "dict[Path, RunSummary | StudioError]":
    from recordings.runfile import read_summary

    found: dict[Path, RunSummary | StudioError] = {}
    for path in set(list_runs(folder)[:NEWEST]) - known:
        try:
            found[path] = read_summary(path)
        except StudioError as error:
            found[path] = error
    return found


def _item(path: Path, summary: "RunSummary | StudioError") -> QTreeWidgetItem:
    if isinstance(summary, StudioError):
        cells, tip = ["", path.name, "damaged", ""], str(summary)
    else:
        info, score = summary.info, summary.score
        total = number(score.total if score else None, 3)
        cells = [_when(info.created), info.controller, verdict(summary.outcome, score), total]
        tip = (
            f"{info.scene}, {info.backend}, {summary.duration:.1f} s, seed {info.seed}\n{path.name}"
        )
    item = QTreeWidgetItem(cells)
    item.setData(0, _PATH, str(path))
    item.setTextAlignment(3, RIGHT)
    for column in range(len(cells)):
        item.setToolTip(column, tooltip(tip))
    return item


def _when(created: str) -> str:
    try:
        moment = datetime.fromisoformat(created).astimezone()
    except (ValueError, TypeError):
        return ""
    return moment.strftime("%H:%M:%S" if moment.date() == datetime.now().date() else "%d %b %H:%M")
