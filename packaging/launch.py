"""What ./run and ./check do. The standard library only: nothing else is installed yet."""

import os
import subprocess
import sys

import environment
import system_packages


def run(arguments: list[str]) -> int:
    try:
        fresh = environment.ensure(extras=set())
    except environment.SetUpFailed as error:
        print(error, file=sys.stderr)
        return 1
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if fresh or (has_display and arguments[:1] in ([], ["gui"])):
        system_packages.ensure(for_tests=False)
    command = [str(environment.program("teleop-studio")), *arguments]
    if sys.platform != "win32":
        os.execv(command[0], command)  # So that signals reach the studio itself.
    return subprocess.call(command)


def check(arguments: list[str]) -> int:
    try:
        environment.ensure(extras={"check"})
    except environment.SetUpFailed as error:
        print(error, file=sys.stderr)
        return 1
    if not system_packages.ensure(for_tests=True, heavier="--full" in arguments):
        return 1
    markers = ["-m", "full or not full"] if "--full" in arguments else []
    steps = [
        ["ruff", "check"],
        ["ruff", "format", "--check"],
        ["mypy"],
        ["lint-imports", "--no-logo"],
        [
            "pytest",
            "-n",
            "2",
            "--dist",
            "worksteal",
            *markers,
            *(each for each in arguments if each != "--full"),
        ],
    ]
    failed = []
    for name, *options in steps:
        print(f"== {' '.join([name, *options])}", flush=True)
        if subprocess.call([environment.program(name), *options], cwd=environment.ROOT):
            failed.append(name)
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return int(bool(failed))
