"""Arguments that several commands share."""

from collections.abc import Sequence
from typing import Annotated

import typer

from recordings.errors import BadInput

SCENE_HELP = "A scene's name, its Python file, or a saved trial (.toml)."

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
ControllerName = Annotated[
    str | None, typer.Option("--controller", metavar="NAME|FILE.py", help="What controls it.")
]
RulesName = Annotated[str | None, typer.Option("--rules", metavar="NAME", help="How to score.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A scene or controller setting; repeatable."),
]


def parse_assignments(assignments: Sequence[str] | None) -> dict[str, str]:
    settings = {}
    for assignment in assignments or ():
        key, equals, value = assignment.partition("=")
        if not equals:
            raise BadInput(f"'--set {assignment}' has no value. Write --set {key}=VALUE.")
        settings[key.strip()] = value.strip()
    return settings
