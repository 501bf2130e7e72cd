"""Starting a module of ours as a process, the same from a clone, a wheel or the bundle."""

import os
import sys
from typing import IO


def python_command(module: str, *arguments: str) -> list[str]:
    """-P keeps a folder called `scenes` or `studio` in the working directory off the path.

    The bundle has no Python to call. Its own program understands this one form.
    """
    return [sys.executable, "-P", "-m", module, *arguments]


def claim_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """In a child, take the pipes for messages alone: a user's print() goes to standard error."""
    inbound, outbound = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return inbound, outbound
