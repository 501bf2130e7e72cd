"""An X server of our own, so that tests and benchmarks never type on the user's desktop."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def virtual_display(size: str = "1920x1080", glx: bool = True) -> Iterator[dict[str, str]]:
    """Yields the environment variables that lead to it. Off Linux, the desktop is used."""
    if sys.platform != "linux":
        yield {}
        return
    reader, writer = os.pipe()
    command = ["Xvfb", "-displayfd", str(writer), "-screen", "0", f"{size}x24", "-noreset"]
    command += ["-nolisten", "tcp"] + ([] if glx else ["-extension", "GLX"])
    with subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL) as server:
        os.close(writer)
        try:
            with os.fdopen(reader) as announcement:
                number = int(announcement.readline())
            yield {"DISPLAY": f":{number}", "QT_QPA_PLATFORM": "xcb"}
        finally:
            server.terminate()
