"""Replaying a run: play, scrub and speed."""

import time

import numpy as np
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from recordings.run import Run
from widgets.icons import set_icon
from widgets.parameter_form import Slider
from widgets.parts import Chooser, button, label, row

_SPEEDS = ("0.1", "0.25", "0.5", "1", "2", "4")


class Timeline(QWidget):
    closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.run: Run | None = None
        self.playing = False
        self._speed, self._position, self._advanced_at = 1.0, 0.0, 0.0
        self.play = button("", "Play or pause (Space)", self.toggle, "pause", "flat")
        self.slider, self._length = Slider(), label(role="small")
        self.slider.valueChanged.connect(self._seek)
        speed = Chooser("Replay speed", self._set_speed, 3)
        speed.offer({each: f"{each}×" for each in _SPEEDS}, "1")
        self.back = button("Back to live", "Leave the replay", self.closed.emit)
        layout = row(self.play, self.slider, self._length, speed, self.back)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self.hide()

    def open(self, run: Run | None) -> None:
        self.run = run
        self.setVisible(run is not None)
        if run:
            self.slider.setRange(0, run.rows - 1)
            self.slider.setPageStep(max(run.rows // 20, 1))
            self._length.setText(f"{run['time'][-1]:.1f} s")
            self._position = float(run["time"][0])
            self._set_playing(True)

    def toggle(self) -> None:
        if self.slider.value() == self.slider.maximum():
            self.slider.setValue(0)
        self._set_playing(not self.playing)

    def advance(self, history: float) -> Run:
        """Move on by the time that has passed. Returns the last `history` seconds up to there."""
        assert self.run is not None
        times, now = self.run["time"], time.monotonic()
        if self.playing and not self.slider.isSliderDown():
            self._position += (now - self._advanced_at) * self._speed
            with QSignalBlocker(self.slider):
                self.slider.setValue(int(np.searchsorted(times, self._position, "right")) - 1)
            if self._position >= times[-1]:
                self._set_playing(False)
        self._advanced_at, shown = now, self.slider.value()
        return self.run.window(
            min(int(np.searchsorted(times, times[shown] - history)), shown), shown + 1
        )

    def _seek(self, shown: int) -> None:
        if self.run:
            self._position = float(self.run["time"][shown])

    def _set_speed(self, speed: str) -> None:
        self._speed = float(speed)

    def _set_playing(self, playing: bool) -> None:
        self.playing, self._advanced_at = playing, time.monotonic()
        set_icon(self.play, "pause" if playing else "play")
