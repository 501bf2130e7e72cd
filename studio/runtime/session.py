"""The control process as seen from outside: commands in, notices and telemetry out."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from recordings.errors import Fault, StudioError
from recordings.folder import new_journal_path
from recordings.run import Run
from studio.contracts.scene import Scene
from studio.contracts.spec import TrialSpec
from studio.runtime import messages as m
from studio.runtime.scoring import finish_run
from studio.runtime.telemetry import Telemetry

_WATCH_SECONDS = 0.05
_START_SECONDS = 60.0
_QUIT_SECONDS = 1.5


class Session:
    """Starts the process when first needed and after it has died, and saves the runs it closes.

    Its threads do the watching and saving, so both go on while the caller is busy.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._notices: queue.SimpleQueue[m.Notice] = queue.SimpleQueue()
        self._saver = ThreadPoolExecutor(1, "saver")
        self._unsaved: dict[Path, type[Scene]] = {}
        self._child: _Child | None = None
        self._layout: m.Layout | None = None

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def pid(self) -> int | None:
        return self._child.process.pid if self._child and self._child.alive else None

    def send(self, command: m.Command) -> None:
        if self.pid is None and isinstance(command, m.Reset | m.StartTrial | m.Describe):
            if self._child:
                self._child.close()
            self._layout = None
            self._child = _Child(self._on_notice, self._on_exit)
        if self._child:
            self._child.send(command)

    def start_trial(self, scene: type[Scene], spec: TrialSpec, realtime: bool = True) -> None:
        controller = Path(spec.controller or next(iter(scene.controllers))).stem
        if self.pid is None and self._child:
            self._child.close()  # Let it hand over its own journals before this one is listed.
        self.send(m.StartTrial(spec, self._expect_run(scene, controller), realtime))

    def start_recording(self, scene: type[Scene], controller: str) -> None:
        if self.pid is None:
            raise Fault("The robot is not running. Reset the scene first.")
        self.send(m.StartRecording(self._expect_run(scene, Path(controller).stem)))

    def poll(self, timeout: float = 0.0) -> list[m.Notice]:
        """The notices so far, waiting up to `timeout` seconds for the first."""
        notices = []
        with contextlib.suppress(queue.Empty):
            notices.append(self._notices.get(timeout > 0, timeout or None))
            while True:
                notices.append(self._notices.get_nowait())
        return notices

    def recent(self, seconds: float) -> Run | None:
        """The last `seconds` of telemetry, one row a tick."""
        layout = self._layout
        if not (self._child and layout):
            return None
        rows = round(seconds / layout.tick) + 1
        return self._child.telemetry.latest(layout.generation, layout.channels, rows)

    def close(self) -> None:
        """Stop the robot, end the process, and wait until every run is saved."""
        if self._child:
            self._child.close()
            self._child = None
        self._saver.shutdown()

    def _expect_run(self, scene: type[Scene], controller: str) -> Path:
        journal = new_journal_path(self.folder, scene.name, controller)
        self._unsaved[journal] = scene
        return journal

    def _on_notice(self, notice: m.Notice) -> None:
        if isinstance(notice, m.RunClosed):
            self._save(notice.journal)
            return
        if isinstance(notice, m.Layout):
            self._layout = notice
        self._notices.put(notice)

    def _on_exit(self, ending: "_Ending") -> None:
        self._notices.put(m.Status())
        if ending.message:
            self._notices.put(m.Failed(Fault(ending.message)))
        for journal in list(self._unsaved):
            self._save(journal, ending.message if ending.hung else "")

    def _save(self, journal: Path, fault: str = "") -> None:
        def save(scene: type[Scene]) -> None:
            result = None
            try:
                result = finish_run(journal, scene, fault)
            except StudioError as error:
                self._notices.put(m.Failed(error))
            finally:
                self._notices.put(m.RunSaved(result))

        if scene := self._unsaved.pop(journal, None):
            self._saver.submit(save, scene)


@dataclass(frozen=True)
class _Ending:
    message: str = ""
    hung: bool = False


class _Child:
    """One life of the control process."""

    def __init__(
        self, on_notice: Callable[[m.Notice], None], on_exit: Callable[[_Ending], None]
    ) -> None:
        self.telemetry = Telemetry.create()
        # -P keeps a folder called `scenes` or `studio` in the working directory off the path.
        command = [sys.executable, "-P", "-m", "studio.runtime.process", str(self.telemetry.path)]
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"OPENBLAS_NUM_THREADS": "1", "MUJOCO_GL": "disable"} | dict(os.environ),
            start_new_session=True,
        )
        self._outbox: queue.SimpleQueue[m.Command | None] = queue.SimpleQueue()
        self._closed = False
        self._listener = threading.Thread(target=self._listen, args=(on_notice,), daemon=True)
        self._watcher = threading.Thread(target=self._watch, args=(on_exit,), daemon=True)
        self._listener.start()
        self._watcher.start()
        threading.Thread(target=self._talk, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def send(self, command: m.Command) -> None:
        if self.alive:
            self._outbox.put(command)

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        self.send(m.Quit())
        self._watcher.join(_QUIT_SECONDS)
        self.process.kill()
        self._watcher.join()
        self.telemetry.close()

    def _talk(self) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError), self.process.stdin as pipe:
            while (command := self._outbox.get()) is not None:
                pipe.write(pickle.dumps(command))
                pipe.flush()

    def _listen(self, on_notice: Callable[[m.Notice], None]) -> None:
        assert self.process.stdout
        with contextlib.suppress(EOFError, pickle.UnpicklingError), self.process.stdout as pipe:
            while True:
                on_notice(pickle.load(pipe))

    def _watch(self, on_exit: Callable[[_Ending], None]) -> None:
        ending = self._wait_for_ending()
        self._outbox.put(None)
        self._listener.join(_QUIT_SECONDS)
        self.telemetry.unlink()
        on_exit(ending)

    def _wait_for_ending(self) -> _Ending:
        # Silence is counted in looks, not by the clock, so that a laptop's sleep is no hang.
        last_beat, silence = 0, 0.0
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                code = self.process.wait(_WATCH_SECONDS)
                if code == 0 or self._closed:
                    return _Ending()
                cause = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
                return _Ending(f"The control process {cause}. Reset the scene to go on.")
            beat, patience = self.telemetry.pulse()
            last_beat, silence = beat, silence + _WATCH_SECONDS if beat == last_beat else 0.0
            if silence > (patience or _START_SECONDS):
                self.process.kill()
                self.process.wait()
                return _Ending(
                    f"The controller hung: no answer for {patience:g} s, so it was ended. "
                    "Look for an endless loop, or move slow work to prepare().",
                    hung=True,
                )
