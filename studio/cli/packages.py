"""`--package`, for the commands that take a robot file."""

import os
from collections.abc import Sequence
from typing import Annotated

import typer

PackageFolders = Annotated[
    list[str] | None,
    typer.Option("--package", metavar="[NAME=]DIR", help="Where a ROS package is; repeatable."),
]


def package_settings(folders: Sequence[str] | None) -> dict[str, str]:
    """The scene setting that carries them, with absolute paths."""
    parts = (each.rpartition("=") for each in folders or ())
    entries = [name + sign + os.path.abspath(os.path.expanduser(at)) for name, sign, at in parts]
    return {"packages": os.pathsep.join(entries)} if entries else {}
