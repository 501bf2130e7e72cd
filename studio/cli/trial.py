"""`teleop-studio trial`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from studio.cli.options import (
    SCENE_HELP,
    AsJson,
    Assignments,
    ControllerName,
    RulesName,
    parse_assignments,
)


def trial(
    scene: Annotated[str, typer.Argument(help=SCENE_HELP)],
    controller: ControllerName = None,
    assignments: Assignments = None,
    rules: RulesName = None,
    attempts: Annotated[int, typer.Option(metavar="N", help="How many trials to run.")] = 1,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Attempt k uses N + k.")] = None,
    duration: Annotated[float | None, typer.Option(metavar="S", help="Seconds a trial.")] = None,
    realtime: Annotated[bool, typer.Option("--realtime", help="Keep to the clock.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where runs go.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run trials without the window, and save and score them."""
    from studio.cli.output import progress_bar, report
    from studio.contracts.spec import make_spec
    from studio.home import runs_folder
    from studio.runtime.experiment import find_scene
    from studio.runtime.scoring import Result, recover
    from studio.runtime.trial import run_attempts

    spec = make_spec(scene, controller, parse_assignments(assignments), rules, seed, duration)
    chosen_rules = find_scene(spec.scene).find_rules(spec.rules)
    folder = runs_folder(out)
    for leftover in recover(folder):
        if isinstance(leftover, Result):
            print(f"Recovered {leftover.file}", file=sys.stderr)

    results = []
    with progress_bar() as progress:
        for result in run_attempts(spec, attempts, folder, realtime, progress):
            results.append(result)
            progress(len(results) / attempts, f"{len(results)} of {attempts} attempts")
    report(results, chosen_rules, as_json)
    if unfinished := [result.message for result in results if result.outcome != "completed"]:
        print(f"Error: {unfinished[0]}", file=sys.stderr)
        raise typer.Exit(1)
