"""A training in a process of its own, which cannot hold up the window and ends with it."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from typing import IO

from recordings.children import claim_standard_streams, python_command
from recordings.errors import Fault, StudioError
from studio.contracts.controller import Progress
from studio.learning.study import Study, TrainingRequest
from studio.runtime.jobs import Cancelled

_NEWS_SECONDS = 0.1
_GRACE_SECONDS = 15.0  # To reach the next call of `progress`, and draw the curves.
_DONE = "done"


def train_apart(request: TrainingRequest, progress: Progress) -> None:
    """Like `Study.run`. If `progress` raises, this returns only once the process has gone."""
    environment = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MUJOCO_GL": "disable"}
    worker = subprocess.Popen(
        python_command("studio.learning.worker"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment | dict(os.environ),
        start_new_session=True,
    )
    assert worker.stdin and worker.stdout
    inbox: queue.SimpleQueue[object] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(worker.stdout, inbox), daemon=True).start()
    try:
        with contextlib.suppress(OSError):  # If it is dead already, that shows below.
            worker.stdin.write(pickle.dumps(request))
            worker.stdin.flush()
        news: object = (0.0, "Starting")
        while isinstance(news, tuple):
            progress(*news)
            with contextlib.suppress(queue.Empty):
                news = inbox.get(timeout=_NEWS_SECONDS)
    finally:
        with contextlib.suppress(OSError):
            worker.stdin.close()  # Its signal to stop, which it also gets if this process dies.
        with contextlib.suppress(subprocess.TimeoutExpired):
            worker.wait(_GRACE_SECONDS)
        worker.kill()
        worker.wait()
    if isinstance(news, StudioError):
        raise news
    if news != _DONE:
        raise Fault(
            f"The training's process ended with status {worker.returncode}, perhaps for lack of "
            "memory. Resume it, to go on from the last checkpoint."
        )


def _listen(pipe: IO[bytes], inbox: "queue.SimpleQueue[object]") -> None:
    with contextlib.suppress(EOFError, pickle.UnpicklingError), pipe:
        while True:
            inbox.put(pickle.load(pipe))
    inbox.put(None)


def main() -> None:
    inbound, outbound = claim_standard_streams()
    request = pickle.load(inbound)
    if sys.platform != "win32":
        os.nice(5)  # The live robot and the window come first.
    cancelled, told_at = threading.Event(), 0.0

    def watch() -> None:
        inbound.read()
        cancelled.set()
        time.sleep(_GRACE_SECONDS)
        os._exit(1)

    def tell(news: object) -> None:
        with contextlib.suppress(OSError):
            outbound.write(pickle.dumps(news))
            outbound.flush()

    def progress(share: float, activity: str) -> None:
        nonlocal told_at
        if cancelled.is_set():
            raise Cancelled
        if time.monotonic() - told_at > _NEWS_SECONDS:
            told_at = time.monotonic()
            tell((float(share), str(activity)))

    threading.Thread(target=watch, daemon=True).start()
    try:
        with contextlib.suppress(Cancelled):
            Study.build(request).run(progress)
        tell(_DONE)
    except StudioError as error:
        tell(error)
    os._exit(0)  # The watcher may hold the pipe, which a tidy exit would wait for.


if __name__ == "__main__":
    main()
