"""The real window, driven from a benchmark's own loop."""

import time
from collections.abc import Callable

import psutil
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from studio.contracts.spec import TrialSpec
from studio.home import runs_folder
from studio.runtime.messages import Mode
from widgets.preferences import Preferences
from widgets.window import Window


def open_window() -> Window:
    if not QApplication.instance():
        QApplication(["benchmark"])
    window = Window(TrialSpec("pendubot"), runs_folder(), Preferences())
    window.resize(1366, 768)
    window.show()
    until(lambda: window.bench.status.mode == Mode.LIVE and window.display.plots)
    idle(1)
    return window


def until(condition: Callable[[], object]) -> float:
    """Run the event loop until then, and return the seconds that it took."""
    started = time.perf_counter()
    while not condition():
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        time.sleep(0.001)
    return time.perf_counter() - started


def idle(seconds: float) -> None:
    end = time.perf_counter() + seconds
    until(lambda: time.perf_counter() > end)


def megabytes(*pids: int | None) -> float:
    """Resident memory; None is this process."""
    return float(sum(psutil.Process(pid).memory_info().rss for pid in pids)) / 1e6
