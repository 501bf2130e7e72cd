"""Pictures of stored runs, from a worker process: two GL providers would clash in one."""

import contextlib
import os
import pickle
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from recordings.errors import Fault, StudioError

if TYPE_CHECKING:
    from recordings.video import Picture

_PROVIDERS = ("egl", "glfw", "osmesa") if sys.platform == "linux" else ("on",)


@dataclass(frozen=True)
class Shot:
    """One picture of one row.

    Attributes:
        scene: The name or file that the user gave, if any.
        camera: The label of a model's camera or of a scene's viewpoint.
        drawings: Whether to add the scene's trails and lines, which no real camera would see.
    """

    file: Path
    scene: str | None
    camera: str
    size: tuple[int, int]
    drawings: bool
    row: int


class Film:
    """Starts its worker with the first picture."""

    def __init__(self) -> None:
        self._worker: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "Film":
        return self

    def __exit__(self, *exception: object) -> None:
        self._end()

    def take(self, shot: Shot) -> "Picture":
        for provider in _PROVIDERS if self._worker is None else [""]:
            worker = self._worker = self._worker or _start(provider)
            assert worker.stdin and worker.stdout
            try:
                worker.stdin.write(pickle.dumps(shot))
                worker.stdin.flush()
                answer: Picture | StudioError = pickle.load(worker.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                self._end()  # Without a GL context it dies, and the next provider has its turn.
                continue
            if isinstance(answer, StudioError):
                raise answer
            return answer
        raise Fault(
            "The renderer could not start or has crashed. Install an OpenGL driver (on Debian or "
            "Ubuntu: libegl1 and libgl1-mesa-dri), or export with the camera 'none'."
        )

    def _end(self) -> None:
        if self._worker:
            with contextlib.suppress(OSError), self._worker:
                self._worker.kill()
        self._worker = None


def _start(provider: str) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "studio.rendering.film_worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"MUJOCO_GL": provider, "OPENBLAS_NUM_THREADS": "1"},
    )
