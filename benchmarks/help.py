"""`teleop-studio --help`, beside a Python that starts and does nothing."""

import subprocess
import sys
import time

from benchmarks import compare
from recordings.children import python_command


def seconds(command: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


if __name__ == "__main__":
    commands = python_command("studio.cli", "--help"), [sys.executable, "-c", "pass"]
    ours, bare = zip(*(map(seconds, commands) for _ in range(15)), strict=True)
    compare("--help", ours, bare, "s", "goal: under 0.3 s")
