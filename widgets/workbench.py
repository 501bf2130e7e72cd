"""The window's model: what is chosen, what the robot is doing, and the commands that change it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from recordings.errors import BadInput, StudioError
from studio.contracts.parameter import Parameter
from studio.contracts.rules import Rules
from studio.contracts.scene import Scene
from studio.contracts.spec import MAX_SEED, TrialSpec, is_controller_file
from studio.hardware.link import Link
from studio.runtime import messages as m
from studio.runtime.experiment import (
    ControllerInfo,
    Experiment,
    describe_controller,
    find_scene,
    make_scene,
)
from studio.runtime.scoring import Result
from studio.runtime.session import Session
from studio.teleop.bindings import check_keys

ATTEMPTS_IN_A_ROW = 10
_Entry = tuple[TrialSpec, Link | None]


class Workbench(QObject):
    """Panels call its methods and listen to its signals; they never talk to each other."""

    scene_changed = Signal()
    model_changed = Signal()
    controller_changed = Signal()
    settings_changed = Signal()
    status_changed = Signal()
    went_live = Signal()
    preparing = Signal(float, str)
    run_saved = Signal(object)
    failed = Signal(str)
    bus_changed = Signal()
    theme_changed = Signal()
    closing = Signal()

    scene: Scene
    rules: Rules
    controller: ControllerInfo
    controller_settings: dict[str, Any]

    def __init__(self, spec: TrialSpec, folder: Path) -> None:
        super().__init__()
        self.session = Session(folder)
        self.status = m.Status()
        self.link: Link | None = None
        self.leader: Link | None = None
        self.news: m.BusNews | None = None
        self.attempts: list[Result] = []
        """The latest trials of the present controller and settings: a leaderboard row."""
        self.attempts_left = 0
        self._attempted: _Entry | None = None
        self._unsaved: list[_Entry | None] = []
        self._remembered: dict[str, dict[str, Any]] = {}
        self._wanted_file = ""
        self._adopt(spec)

    @property
    def spec(self) -> TrialSpec:
        return TrialSpec(
            self._scene_name,
            self.controller.name,
            self.scene.settings | self.controller_settings,
            self.rules.name,
            self.seed,
            self.duration,
        )

    @property
    def parameters(self) -> dict[str, Parameter[Any]]:
        return self.scene.parameters() | self.controller.parameters

    @property
    def busy(self) -> bool:
        return bool(self.status.run or self.attempts_left)

    def open(self, spec: TrialSpec) -> None:
        """Switch to another scene, or to a saved trial."""
        try:
            self._adopt(spec)
        except StudioError as error:
            self.failed.emit(str(error))
        self.link = self.leader = None
        for changed in (self.scene_changed, self.model_changed, self.controller_changed):
            changed.emit()
        self.reset()

    def choose_controller(self, name: str) -> None:
        """A user's file is read again, in the control process, where it cannot harm the window."""
        if is_controller_file(name):
            self._wanted_file = name
            self.session.send(m.Describe(self._scene_name, name))
        else:
            self._wanted_file = ""
            self._use(describe_controller(type(self.scene), name))

    def choose_rules(self, name: str) -> None:
        self.rules = self.scene.find_rules(name)
        self.settings_changed.emit()

    def set_seed(self, seed: int) -> None:
        self.seed = seed

    def set_values(self, values: Mapping[str, object]) -> None:
        parameters, before = self.parameters, self.spec.settings
        try:
            parsed = {key: parameters[key].parse(values[key]) for key in parameters.keys() & values}
        except BadInput as error:
            self.failed.emit(str(error))
            parsed = {}
        changes = {key: value for key, value in parsed.items() if value != before[key]}
        self.scene = make_scene(type(self.scene), {**before, **changes})
        self.controller_settings |= {
            k: changes[k] for k in changes.keys() & self.controller_settings
        }
        for key, value in changes.items():
            if parameters[key].applies == "live" and self._in_control(key):
                self.session.send(m.SetParameter(key, value))
        self.settings_changed.emit()
        if any(parameters[key].applies == "rebuild" for key in changes):
            self.model_changed.emit()
            self.reset()

    def reset(self) -> None:
        self.attempts_left = 0
        self.went_live.emit()
        self.session.send(m.Reset(self.spec, self.link, self.leader))
        if self._wanted_file:
            self.choose_controller(self._wanted_file)

    def start_trial(self) -> None:
        if self._may_begin():
            self._start(realtime=True)

    def run_attempts(self) -> None:
        """A whole leaderboard row, as fast as the simulation goes."""
        if self._may_begin():
            self.attempts, self.attempts_left = [], ATTEMPTS_IN_A_ROW
            self._start(realtime=False)

    def toggle_recording(self) -> None:
        if self.status.run:
            self.attempts_left = 0
            self.session.send(m.EndRecording())
        elif self._may_begin():
            self.went_live.emit()
            try:
                self.session.start_recording(type(self.scene), self.status.controller)
                self._unsaved.append(None)
            except StudioError as error:
                self.failed.emit(str(error))

    def toggle_pause(self) -> None:
        self.session.send(m.Pause(self.status.mode != m.Mode.PAUSED))

    def cancel(self) -> None:
        self.attempts_left = 0
        self.session.send(m.Cancel())
        self.status_changed.emit()

    def stop(self) -> None:
        self.attempts_left = 0
        self.session.send(m.Stop())

    def arm(self) -> None:
        self.went_live.emit()
        self.session.send(m.Arm())

    def clear_stop(self) -> None:
        self.session.send(m.ClearStop())

    def close(self) -> None:
        self.session.close()
        self.closing.emit()

    def pump(self) -> None:
        """Turn what the session has to say into signals."""
        for notice in self.session.poll():
            match notice:
                case m.Status():
                    self.status = notice
                    self.news = self.news if notice.hardware else None
                    self.status_changed.emit()
                case m.BusNews():
                    self.news = notice
                    self.bus_changed.emit()
                case m.Preparing(share, activity):
                    self.preparing.emit(share, activity)
                case m.Described(controller) if controller.name == self._wanted_file:
                    self._wanted_file = ""
                    self._use(controller)
                case m.Failed(error):
                    self.attempts_left, self._wanted_file = 0, ""
                    self.failed.emit(str(error))
                    self.status_changed.emit()
                case m.RunSaved(result):
                    self._on_saved(result)

    def _adopt(self, spec: TrialSpec) -> None:
        scene_class = find_scene(spec.scene)
        check_keys(scene_class.axes)
        own_file = spec.controller if is_controller_file(spec.controller) else None
        known = {k: v for k, v in spec.settings.items() if k in scene_class.parameters()}
        checked = Experiment.build(
            replace(spec, controller=None, settings=known) if own_file else spec
        )
        self._scene_name, self.seed, self.duration = spec.scene, spec.seed, spec.duration
        self.scene = checked.scene
        self.rules = scene_class.find_rules(spec.rules)
        self.controller = describe_controller(scene_class, checked.controller_name)
        self.controller_settings = checked.controller.settings
        self._wanted_file = own_file or ""
        self._remembered = {own_file: dict(spec.settings)} if own_file else {}

    def _use(self, controller: ControllerInfo) -> None:
        old = self.controller
        self._remembered[old.name] = {
            key: value
            for key, value in self.controller_settings.items()
            if value != old.parameters[key].default  # So that a default edited in a file shows.
        }
        remembered = self._remembered.get(controller.name, {})
        self.controller, self.controller_settings = controller, {}
        for key, parameter in controller.parameters.items():
            try:
                value = parameter.parse(remembered.get(key, parameter.default))
            except BadInput as error:
                value = parameter.default
                self.failed.emit(str(error))
            self.controller_settings[key] = value
        self.controller_changed.emit()
        self.reset()

    def _in_control(self, key: str) -> bool:
        chosen = Path(self.controller.name).name
        return key in self.scene.parameters() or self.status.controller == chosen

    def _may_begin(self) -> bool:
        if self.status.mode == m.Mode.STOPPED:
            self.failed.emit("The robot is stopped. Clear the stop first.")
            return False
        return not self.busy

    def _start(self, realtime: bool) -> None:
        self.went_live.emit()
        spec, realtime = self.spec, realtime or bool(self.link or self.leader)
        try:
            self.session.start_trial(type(self.scene), spec, realtime)
        except StudioError as error:
            self.attempts_left = 0
            self.failed.emit(str(error))
        else:
            self._unsaved.append((replace(spec, seed=0), self.link))
            self.seed = (self.seed + 1) % MAX_SEED
            self.settings_changed.emit()
        self.status_changed.emit()

    def _on_saved(self, result: Result | None) -> None:
        tried = self._unsaved.pop(0)
        if result and tried and result.outcome in ("completed", "fault"):
            earlier = self.attempts if tried == self._attempted else []
            self.attempts, self._attempted = [*earlier, result][-ATTEMPTS_IN_A_ROW:], tried
        self.attempts_left = max(self.attempts_left - 1, 0) if result else 0
        if result:
            self.run_saved.emit(result)
        if self.attempts_left:
            self._start(realtime=False)
        self.status_changed.emit()
