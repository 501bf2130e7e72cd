"""`python -m tests.soak --minutes 30`: a seeded random walk over the real window's actions."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "packaging"))

from virtual_display import virtual_display

from tests.soak.watch import soak

parser = argparse.ArgumentParser("python -m tests.soak", description=__doc__)
parser.add_argument("--minutes", type=float, default=30)
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()

home = Path(tempfile.mkdtemp(prefix="teleop-soak-"))
print(f"Runs, and a log of each window's actions, go to {home}")
with virtual_display("1400x900") as display:
    os.environ.update(display)
    problems = soak(home, 60 * options.minutes, options.seed)
print(*problems or ["Nothing went wrong."], sep="\n")
sys.exit(bool(problems))
