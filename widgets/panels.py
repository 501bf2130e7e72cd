"""What fills the docks, and the inputs. All of it waits until the first 3-D frame is up."""

from typing import TYPE_CHECKING

from recordings.run import Run
from widgets.controller_panel import ControllerPanel
from widgets.help_overlay import HelpOverlay
from widgets.inputs import Inputs
from widgets.keyboard import Keyboard
from widgets.runs_panel import RunsPanel
from widgets.scene_panel import ScenePanel
from widgets.score_panel import ScorePanel
from widgets.teleop_panel import TeleopPanel

if TYPE_CHECKING:
    from widgets.window import Window


class Panels:
    def __init__(self, window: "Window") -> None:
        bench, docks = window.bench, window.docks
        self.inputs = Inputs(bench, Keyboard(window))
        self.controller, self.scene = ControllerPanel(bench), ScenePanel(bench)
        self.teleop, self.score = TeleopPanel(bench, self.inputs), ScorePanel(bench)
        self.runs = RunsPanel(bench, window.background)
        self.help = HelpOverlay(window, window.toolbar, bench, self.inputs)
        for name in ("controller", "scene", "teleop", "score"):
            docks[name].fill(getattr(self, name))
        docks["runs"].fill(self.runs, scrolls=False)
        docks["plots"].fill(window.display.plot_panel, scrolls=False)

        window.commands["help"] = self.help.toggle
        self.inputs.commanded.connect(window.command)
        self.runs.chosen.connect(window.display.review)
        window.display.reviewed.connect(self.score.show_result)

    def refresh(self, recent: Run) -> None:
        self.teleop.refresh(recent)

    def close(self) -> None:
        self.inputs.close()
