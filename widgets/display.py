"""Feeds the viewport and the plots, from the live robot or from a run under review."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from recordings.errors import BadInput, StudioError
from recordings.run import Run
from studio.contracts.scene import Scene
from studio.physics.model import compile_model, recorded_model
from studio.rendering.stage import Stage
from studio.runtime.experiment import scene_as_recorded
from studio.runtime.messages import PushBody
from studio.runtime.scoring import Result, open_run, scene_of, score_run, source_of, stored_score
from widgets.background import Background
from widgets.overlay import Overlay
from widgets.parts import Panel
from widgets.timeline import Timeline
from widgets.viewport import Viewport
from widgets.workbench import Workbench

if TYPE_CHECKING:
    from widgets.plots import Plots

_HISTORY_SECONDS = 10.0
_PLOT_SECONDS = 1 / 20


class Display(QObject):
    reviewed = Signal(object)

    def __init__(self, bench: Workbench, background: Background) -> None:
        super().__init__(bench)
        self._bench, self._background = bench, background
        self.viewport, self.timeline, self.plot_panel = Viewport(), Timeline(), Panel()
        self.overlay = Overlay(self.viewport, bench)
        self.plots: Plots | None = None
        self._plotted_at = 0.0
        self._staged: type[Scene] | None = None
        self.plot_panel.column.setContentsMargins(8, 0, 8, 4)
        self.plot_panel.column.addWidget(self.timeline)
        self.plot_panel.setMinimumHeight(110)
        self.viewport.pushed.connect(lambda push: bench.session.send(PushBody(push)))
        self.timeline.closed.connect(bench.went_live)
        bench.went_live.connect(self._leave_review)
        bench.model_changed.connect(self._stage_live_scene)
        bench.scene_changed.connect(self._plot_defaults)
        self._stage_live_scene()

    @property
    def reviewing(self) -> bool:
        return self.timeline.run is not None

    def add_plots(self) -> "Plots":
        """pyqtgraph is the slowest import, so this waits until the first frame is up."""
        from widgets.plots import Plots

        self.plots = Plots()
        self._bench.theme_changed.connect(self.plots.rebuild)
        self.plot_panel.column.insertWidget(0, self.plots, 1)
        self._plot_defaults()
        return self.plots

    def refresh(self) -> Run | None:
        """Draw the next frame, and return the rows that it was drawn from."""
        reviewing = self.reviewing
        recent = (self.timeline.advance if reviewing else self._bench.session.recent)(
            _HISTORY_SECONDS
        )
        self.viewport.refresh(recent)
        if recent is None:
            return None
        shown, now = float(recent["time"][-1]), time.monotonic()
        self.overlay.show_time(shown)
        if self.plots and self.plots.isVisible() and now - self._plotted_at > _PLOT_SECONDS:
            self._plotted_at = now
            if reviewing:
                self.plots.set_cursor(shown)
            else:
                self.plots.show_live(recent)
        return recent

    def review(self, path: Path) -> None:
        """Open a run file, or a log of the open scene's robot."""
        bench = self._bench
        if bench.busy:
            bench.failed.emit("A run is in progress. End it before opening another.")
            return
        scene, rules = type(bench.scene), bench.rules

        def load() -> tuple[Run, Result]:
            run = open_run(path, scene)
            score = score_run(rules, run) if run.info.scene == scene.name else stored_score(run)
            for channel in run.channels:
                run.read(channel)
            return run, Result(path, run.outcome, run.message, score, source_of(run.info))

        self._background.run(load, lambda loaded: self._begin_review(*loaded))

    def _begin_review(self, run: Run, result: Result) -> None:
        if self._bench.busy:
            return
        self.overlay.dismiss()
        self.reviewed.emit(result)
        if not run.rows:
            self._leave_review()
            raise BadInput(f"{result.file.name} has no rows to replay. {run.message}")
        scene = self._scene_for(run)
        model = recorded_model(run) or (scene and compile_model(scene.mjcf(), scene.assets()))
        if not model:
            raise BadInput(f"{result.file.name} holds no model. Install its scene to replay it.")
        self._set_stage(Stage(model, scene))
        self.timeline.open(run)
        self.overlay.set_reviewing(result.source)
        self.viewport.can_push = False
        if self.plots:
            self.plots.show_whole(run)

    def _scene_for(self, run: Run) -> Scene | None:
        live = type(self._bench.scene)
        try:
            return scene_as_recorded(live if run.info.scene == live.name else scene_of(run), run)
        except StudioError:
            return None  # The file alone is enough to replay.

    def _leave_review(self) -> None:
        if self.reviewing:
            self.timeline.open(None)
            self.overlay.set_reviewing("")
            self.viewport.can_push = True
            self._stage_live_scene()

    def _stage_live_scene(self) -> None:
        scene = self._bench.scene
        try:
            self._set_stage(Stage(compile_model(scene.mjcf(), scene.assets()), scene))
        except StudioError as error:
            self._bench.failed.emit(str(error))

    def _set_stage(self, stage: Stage) -> None:
        kind = type(stage.scene) if stage.scene else None
        self.viewport.set_stage(stage, keep_camera=kind is not None and kind is self._staged)
        self._staged = kind

    def _plot_defaults(self) -> None:
        if self.plots:
            self.plots.sizes = self._bench.scene.plots
            self.plots.choose(list(self.plots.sizes))
