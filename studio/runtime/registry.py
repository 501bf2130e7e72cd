"""Plug-ins, ours included: found through entry points and imported only when used."""

import functools
from importlib import metadata
from typing import Any, Literal, TypeAlias

from recordings.errors import Fault, unknown

Kind: TypeAlias = Literal["scene", "backend", "command", "device", "importer"]

FIRST_SCENE = "pendubot"
"""What opens when the user has not chosen."""


def names(kind: Kind) -> list[str]:
    return sorted(_entry_points(kind))


def load(kind: Kind, name: str) -> Any:
    entry = _entry_points(kind).get(name)
    if entry is None:
        raise unknown(kind, name, names(kind))
    try:
        return entry.load()
    except Exception as error:
        package = entry.dist.name if entry.dist else entry.module
        raise Fault(
            f"The {kind} '{name}' does not load ({type(error).__name__}: {error}). "
            f"Reinstall or remove the package {package}."
        ) from error


def _entry_points(kind: Kind) -> dict[str, metadata.EntryPoint]:
    return {entry.name: entry for entry in _installed().select(group=f"teleop_studio.{kind}s")}


@functools.cache
def _installed() -> Any:
    return metadata.entry_points()
