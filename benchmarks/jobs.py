"""100 attempts with two jobs, beside one: whole commands, with their start-up and run files."""

import json
import subprocess
import time

from benchmarks import compare
from recordings.children import python_command

ATTEMPTS, ROUNDS = 100, 3


def attempts_a_second(jobs: int, attempts: int = ATTEMPTS) -> tuple[float, list[float]]:
    arguments = "trial", "pendubot", f"--attempts={attempts}", f"--jobs={jobs}", "--json"
    started = time.perf_counter()
    output = subprocess.check_output(python_command("studio.cli", *arguments))
    rate = attempts / (time.perf_counter() - started)
    return rate, [run["score"] for run in json.loads(output)["runs"]]


if __name__ == "__main__":
    attempts_a_second(2, attempts=2)  # So that neither side pays for a cold disk cache.
    rates: dict[int, list[float]] = {1: [], 2: []}
    for _ in range(ROUNDS):
        (one, expected), (two, scores) = attempts_a_second(1), attempts_a_second(2)
        assert scores == expected
        rates[1].append(one)
        rates[2].append(two)
    compare("Two jobs against one", rates[2], rates[1], "attempts/s", "goal: at least 1.7×")
