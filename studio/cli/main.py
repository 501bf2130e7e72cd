"""`teleop-studio`: finds the commands, and turns errors into a message and an exit status."""

import json
import os
import signal
import sys
from collections.abc import Sequence

import typer

import studio
from recordings.errors import BadInput, StudioError, unknown
from studio.runtime import registry


def main() -> None:
    # Before NumPy loads. Our matrices are tiny, and BLAS's idle threads spin on the loop's core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("MUJOCO_GL", "disable")  # The window brings its own GL context.
    # SIGINT too: a shell starts background jobs with it ignored, and it must stop a robot.
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    sys.exit(run(sys.argv[1:]))


def run(arguments: Sequence[str]) -> int:
    """Carry out a command line and return its exit status."""
    arguments = list(arguments) or _default_command()
    if arguments == ["--version"]:
        print(studio.__version__)
        return 0
    try:
        _application(arguments[0])(arguments, prog_name="teleop-studio")
    except SystemExit as finished:
        return int(finished.code or 0)
    except StudioError as error:
        print(f"Error: {error}", file=sys.stderr)
        if "--json" in arguments:
            print(json.dumps({"error": str(error)}))
        return 2 if isinstance(error, BadInput) else 1
    return 0


def has_display() -> bool:
    variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform != "linux" or any(os.environ.get(name) for name in variables)


def _default_command() -> list[str]:
    if has_display():
        return ["gui"]
    print("There is no display, so here is a trial without the window.", file=sys.stderr)
    return ["trial", registry.FIRST_SCENE]


def _application(first: str) -> typer.Typer:
    names = registry.names("command")
    if not first.startswith("-") and first not in names:
        raise unknown("command", first, names)
    application = typer.Typer(
        add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    application.callback(
        help="Drive, trial, record and score robots. No command opens the window."
    )(lambda: None)
    for name in [first] if first in names else names:
        application.command(name)(registry.load("command", name))
    return application
