"""The outlines in an SVG file, as strokes."""

import functools
import io
import math
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from recordings.errors import BadInput
from recordings.run import Array
from studio.physics.importing.xml_file import parse_xml, read_limited

MAX_SVG_BYTES = 2 << 20
MAX_ELEMENTS = 20_000
_CURVE = np.linspace(0, 1, 97)


def read_svg(path: Path) -> tuple[list[Array], Array | None]:
    """Strokes with y down, and the size of the page in their units if it is a sketch's sheet."""
    import svgelements

    content = read_limited(path, MAX_SVG_BYTES)
    root = parse_xml(content, path.name)
    if root.tag.rpartition(":")[2] != "svg":
        raise BadInput(f"{path.name} starts with <{root.tag}>, not <svg>. Choose an SVG file.")
    try:
        if _count_with_copies(root) > MAX_ELEMENTS:
            raise BadInput(f"{path.name} has over {MAX_ELEMENTS:,} elements. Simplify it.")
        document = svgelements.SVG.parse(io.BytesIO(content.lstrip()), on_error="raise")
        strokes = [
            stroke
            for each in document.elements()
            if isinstance(each, svgelements.Shape) and each.values.get("visibility") != "hidden"
            for stroke in path_strokes(abs(svgelements.Path(each)))
        ]
    except RecursionError as error:
        raise BadInput(f"{path.name} has a <use> that contains itself. Remove it.") from error
    except (ValueError, TypeError, LookupError, ArithmeticError, ElementTree.ParseError) as error:
        cause = str(error) or "a shape has numbers missing"
        raise BadInput(f"{path.name} cannot be read: {cause}. Save it as plain SVG.") from error
    if not all(np.isfinite(each).all() for each in strokes):
        raise BadInput(f"{path.name} has a coordinate that is not finite. Mend it there.")
    if not any(np.ptp(each, axis=0).any() for each in strokes):
        raise BadInput(f"{path.name} has no lines to draw. Convert its text and images to paths.")
    is_sheet = root.get("data-teleop-studio") == "sheet"
    return strokes, np.array([document.width, document.height], float) if is_sheet else None


def path_strokes(path: Any) -> list[Array]:
    """One (N, 2) array for each run of a path, given as text or parsed, between pen lifts."""
    import svgelements

    strokes: list[list[Any]] = []
    for segment in svgelements.Path(path):
        if isinstance(segment, svgelements.Move):
            strokes.append([tuple(segment.end)])
        elif isinstance(segment, svgelements.Linear):
            strokes[-1].append(tuple(segment.end))
        else:
            strokes[-1] += list(np.asarray(segment.npoint(_CURVE))[1:])
    return [np.array(each, float) for each in strokes if len(each) > 1]


def _count_with_copies(root: ElementTree.Element) -> float:
    """`<use>` can multiply a small file's content without limit."""
    named = {f"#{each.get('id')}": each for each in root.iter()}

    @functools.cache
    def count(element: ElementTree.Element) -> float:
        links = (value for key, value in element.items() if key.endswith("href"))
        copied = [named[each] for each in links if each in named and element.tag.endswith("use")]
        return 1 + math.fsum(map(count, [*element, *copied]))

    return count(root)
