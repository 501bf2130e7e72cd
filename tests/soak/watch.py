"""Watches windows on their random walks from outside, where a crash or a hang can be seen."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil

from recordings.errors import StudioError
from recordings.runfile import read_run
from tests.support import ROOT, is_gone

LONG_SHARE, SHORT_ACTIONS = 0.75, 25
ENOUGH_TO_JUDGE = 400
GROWTH_ALLOWED = {"window MB": 60, "control MB": 30, "widgets": 500, "threads": 4, "files": 5}


def soak(home: Path, seconds: float, seed: int) -> list[str]:
    """One long life, for growth to show in; then short ones, each closed in mid-action."""
    end = time.monotonic() + seconds
    problems = life(home, f"{seed}-0", LONG_SHARE * seconds, sys.maxsize)
    number = 0
    while not problems and (left := end - time.monotonic()) > 0:
        number += 1
        problems = life(home, f"{seed}-{number}", left, SHORT_ACTIONS)
    return problems


def life(home: Path, seed: str, seconds: float, actions: int) -> list[str]:
    log, errors = home / f"actions-{seed}.jsonl", home / f"errors-{seed}.txt"
    ours = {"TELEOP_STUDIO_HOME": str(home), "MUJOCO_GL": "disable", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "tests.soak.walk", seed, str(seconds), str(actions), log]
    children, journals = set(), set()
    with errors.open("w") as stderr:
        window = psutil.Popen(
            command, cwd=ROOT, env=os.environ | ours, stdin=subprocess.DEVNULL, stderr=stderr
        )
        while window.poll() is None:  # A hung one is ended by its own watchdog, which is in C.
            with contextlib.suppress(psutil.NoSuchProcess, FileNotFoundError):
                children |= set(window.children(recursive=True))
                journals |= {each for each in home.glob("runs/*.journal") if each.stat().st_size}
            time.sleep(0.25)

    steps = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    print(f"Window {seed}: {len(steps)} actions, {len(journals)} runs, {len(children)} processes")
    said = errors.read_text(errors="replace")
    problems = [*leaked(children), *lost(home, journals), *grown(steps)]
    if window.returncode or "Traceback" in said:
        last = ", ".join(step["action"] for step in steps[-6:])
        problems.insert(0, f"It crashed or hung (status {window.returncode}) after {last}:\n{said}")
    return problems


def leaked(children):
    psutil.wait_procs(children, timeout=5)
    for child in children:
        if child.is_running() and not is_gone(child.pid):
            yield f"A process outlived the window: {' '.join(child.cmdline())}"
            child.kill()


def lost(home, journals):
    for journal in home.glob("runs/*.journal"):
        yield f"{journal.name} was left unsaved."
    for journal in journals:
        saved = list(home.glob(f"runs/**/{journal.stem}.h5"))
        try:
            if not saved or len((run := read_run(saved[0]))["time"]) != run.rows:
                yield f"The run {journal.stem} was lost."
        except StudioError as error:
            yield f"The run {journal.stem} does not open: {error}"


def grown(steps):
    """The first half is left for imports and caches to fill."""
    if len(steps) < ENOUGH_TO_JUDGE:
        print(f"  Growth is not judged on fewer than {ENOUGH_TO_JUDGE} actions.")
        return
    for name, allowed in GROWTH_ALLOWED.items():
        eighths = np.array_split([step[name] for step in steps], 8)
        # What is open comes and goes, with the dashboard above all; a leak raises the least.
        floors = [np.percentile(each, 25) if "MB" in name else each.min() for each in eighths]
        print(f"  {name}, by eighths of the walk: {' '.join(f'{each:.0f}' for each in floors)}")
        if min(floors[6:]) - max(floors[3:5]) > allowed:
            yield f"Growing: {name}, by more than {allowed} in the second half."
