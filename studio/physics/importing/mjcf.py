"""An MJCF file with its includes and assets gathered, so that it needs no disk."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from recordings.errors import BadInput
from studio.physics.importing import meshes
from studio.physics.importing.packages import Packages
from studio.physics.importing.shapes import add_rods
from studio.physics.importing.xml_file import add, numbers, read_limited, read_xml

_FOLDERS = ("assetdir", "meshdir", "texturedir", "strippath")


class MjcfGatherer:
    """Changes `root` in place. `sources` are the files read; `missing` the meshes not found."""

    def __init__(self, root: Element, path: Path, packages: Packages) -> None:
        self.assets: dict[str, bytes] = {}
        self.missing: dict[str, None] = {}
        self.sources = [path]
        self._root, self._folder, self._packages = root, path.parent, packages
        self._origins: dict[Element, Path] = {}
        self._include(root, path.parent)
        if root.find("asset/model") is not None:
            raise BadInput("It attaches other models. Save it from MuJoCo as one file.")
        self._options: dict[str, str] = {}
        for compiler in root.findall("compiler"):
            self._options |= {k: compiler.attrib.pop(k) for k in _FOLDERS if k in compiler.attrib}
        self._gather_meshes()
        self._gather_others()
        for index, joint in enumerate(root.findall("worldbody//joint")):
            joint.attrib.setdefault("name", f"joint_{index}")
        for index, body in enumerate(root.findall("worldbody//body")):
            body.attrib.setdefault("name", f"body_{index}")

    def _include(self, parent: Element, folder: Path) -> None:
        children = []
        for child in parent:
            self._origins[child] = folder
            if child.tag != "include":
                self._include(child, folder)
                children.append(child)
                continue
            name = child.get("file", "")
            file = (self._folder if (self._folder / name).exists() else folder) / name
            if (file := file.resolve()) in (each.resolve() for each in self.sources):
                raise BadInput(f"{file.name} is included twice. Remove one <include>.")
            self.sources.append(file)
            self._include(included := read_xml(file), file.parent)
            children += included
        parent[:] = children

    def _locate(self, element: Element, name: str) -> Path | None:
        kind = "texturedir" if element.tag == "texture" else "meshdir"
        folder = self._options.get(kind, self._options.get("assetdir", ""))
        name = Path(name).name if self._options.get("strippath") == "true" else name
        places = self._folder / folder / name, self._origins[element] / name, name
        if found := next(filter(None, (self._packages.locate(str(each)) for each in places)), None):
            self.sources.append(found)
        return found

    def _gather_meshes(self) -> None:
        parts: dict[Element, meshes.Part] = {}
        for asset in self._root.findall("asset"):
            for mesh in asset.findall("mesh[@file]"):
                file = mesh.attrib["file"]
                name = mesh.attrib.setdefault("name", Path(file).stem)
                path = self._locate(mesh, file)
                if path and (path.suffix.lower() == ".msh" or self._is_textured(name)):
                    continue  # Converting would lose its texture coordinates.
                try:
                    if path:
                        parts[mesh] = meshes.joined(meshes.load_parts(path))
                        continue
                except BadInput as error:
                    file += f" ({error})"
                self.missing[file] = None
                asset.remove(mesh)
                self._sketch_users_of(name)
        share = meshes.FACE_BUDGET / max(sum(len(each.faces) for each in parts.values()), 1)
        for index, (mesh, part) in enumerate(parts.items()):
            mesh.set("file", f"mesh{index}.obj")
            mesh.attrib.pop("content_type", None)
            self.assets[mesh.attrib["file"]] = meshes.simplified(part, share).as_obj()

    def _is_textured(self, mesh: str) -> bool:
        materials = self._root.findall("asset/material")
        textured = {each.get("name") for each in materials if each.get("texture") or len(each)}
        users = (geom for geom in self._root.iter("geom") if geom.get("mesh") == mesh)
        return any(geom.get("material", "") in textured for geom in users)

    def _sketch_users_of(self, mesh: str) -> None:
        for body in self._root.findall("worldbody//body") + self._root.findall("worldbody"):
            lost = [geom for geom in body.findall("geom") if geom.get("mesh") == mesh]
            for geom in lost:
                body.remove(geom)
            if lost and body.find("geom") is None:
                ends = [numbers(child, "pos", 0, 0, 0) for child in body.findall("body")]
                radius = max([0.01, *(0.12 * float(np.linalg.norm(end)) for end in ends)])
                looks = {"contype": "0", "conaffinity": "0", "group": "2"}
                add(body, "geom", type="sphere", size=1.3 * radius, **looks)
                add_rods(body, radius)

    def _gather_others(self) -> None:
        converted = set(self.assets)
        for element in self._root.iter():
            for key, name in list(element.attrib.items()):
                if not key.startswith("file") or name in converted:
                    continue
                if (path := self._locate(element, name)) is None:
                    raise BadInput(f"The {element.tag} file '{name}' is missing. Put it back.")
                if key == "file" and element.tag != "flexcomp":
                    element.attrib.setdefault("name", path.stem)
                element.set(key, stored := f"file{len(self.assets)}{path.suffix.lower()}")
                self.assets[stored] = read_limited(path, meshes.MAX_MESH_BYTES)
