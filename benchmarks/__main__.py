"""Run the named benchmarks, or all, each in a fresh process with an empty home."""

import os
import pkgutil
import subprocess
import sys
import tempfile
from pathlib import Path

from virtual_display import virtual_display

HERE = Path(__file__).parent
NAMES = [each.name for each in pkgutil.iter_modules([str(HERE)]) if each.name[0] != "_"]

with virtual_display() as display:
    for name in sys.argv[1:] or NAMES:
        with tempfile.TemporaryDirectory() as home:
            ours = {"TELEOP_STUDIO_HOME": home, "OPENBLAS_NUM_THREADS": "1", "MUJOCO_GL": "disable"}
            command = [sys.executable, "-m", f"benchmarks.{name}"]
            subprocess.run(command, cwd=HERE.parent, env=os.environ | display | ours, check=True)
