"""Finding ROS packages, and the files in them, without ROS."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from recordings.errors import BadInput
from studio.physics.importing.xml_file import read_limited

_LEVELS_UP = 5
_IN_PACKAGE = re.compile(r"(?:(?:package|model)://+|\$\(find\s+)([^/)]+)\)?/*(.*)")
_BESIDE = ("", "src", "share", "src/*")
_IN_SEARCH_PATH = ("", "*", "*/*")


class Packages:
    """`given` is the user's list of `NAME=FOLDER` or `FOLDER`, separated like `PATH`."""

    def __init__(self, robot_file: Path, given: str = "") -> None:
        self._surroundings = list(robot_file.absolute().parents)[:_LEVELS_UP]
        self._found: dict[str, Path | None] = {}
        self._roots: list[Path] = []
        for entry in filter(None, given.split(os.pathsep)):
            name, _, where = entry.rpartition("=")
            if not (folder := Path(where).expanduser().absolute()).is_dir():
                raise BadInput(f"The package folder {folder} does not exist. Check the path.")
            if name:
                self._found[name] = folder
            else:
                self._roots.append(folder)

    def find(self, name: str) -> Path | None:
        if name not in self._found:
            self._found[name] = next(filter(os.path.isdir, self._candidates(name)), None)
        return self._found[name]

    def require(self, name: str) -> str:
        if (folder := self.find(name)) is None:
            raise BadInput(
                f"The package '{name}' is not near the file or on ROS_PACKAGE_PATH. "
                f"Give its folder with --package {name}=FOLDER."
            )
        return str(folder)

    def locate(self, reference: str) -> Path | None:
        """The file that a URDF names, or None."""
        reference = reference.strip().replace("\\", "/").removeprefix("file://")
        folders = self._surroundings
        if match := _IN_PACKAGE.fullmatch(reference):
            # A downloaded package is often renamed, so its files may simply be around the URDF.
            package, reference = self.find(match[1]), match[2]
            folders = [package, *folders] if package else folders
        spellings = (reference, unquote(reference))
        found = (_any_case(folder / each) for folder in folders for each in spellings)
        return next(filter(None, found), None)

    def _candidates(self, name: str) -> Iterator[Path]:
        for root in self._roots:
            yield from _within(root, name, _IN_SEARCH_PATH)
        for folder in self._surroundings:
            yield from _within(folder, name, _BESIDE)
        for variable in ("ROS_PACKAGE_PATH", "AMENT_PREFIX_PATH"):
            for entry in filter(None, os.environ.get(variable, "").split(os.pathsep)):
                yield from _within(Path(entry), name, _IN_SEARCH_PATH)


def _within(root: Path, name: str, patterns: tuple[str, ...]) -> Iterator[Path]:
    if name in (root.name, _declared_name(root)):
        yield root
    for pattern in patterns:
        yield from (folder / name for folder in (sorted(root.glob(pattern)) if pattern else [root]))


def _declared_name(folder: Path) -> str | None:
    try:
        manifest = read_limited(folder / "package.xml")
    except BadInput:
        return None
    declared = re.search(rb"<name>\s*([\w-]+)\s*</name>", manifest)
    return declared[1].decode() if declared else None


def _any_case(path: Path) -> Path | None:
    """Files made on Windows say `.stl` for `.STL`."""
    if os.path.isfile(path):
        return path
    try:
        alike = (each for each in path.parent.iterdir() if each.name.lower() == path.name.lower())
        return next(filter(os.path.isfile, alike), None)
    except (OSError, ValueError):
        return None
