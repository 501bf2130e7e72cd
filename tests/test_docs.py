"""The manual against the product: its commands run, its links lead somewhere."""

import glob
import re
import shlex
import shutil

import pytest
import reference
import typer

from recordings.errors import unknown
from studio.cli.options import parse_assignments
from studio.contracts.spec import make_spec
from studio.runtime import registry
from studio.runtime.experiment import Experiment
from tests.robots import lab_arm_urdf
from tests.support import ROOT, shared_data

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAM = r"(?:\./run|teleop-studio) (?=[a-z])"
SHORTER = {
    "trial": "--attempts 1 --duration 0.2 --jobs 1",
    "sweep": "--attempts 1 --duration 0.1 --jobs 1",
    "tune": "--attempts 1 --duration 0.1 --jobs 1 --draws 2",
}
# These wait for a person or another machine, or take minutes: their own tests run them.
CHECKED_ONLY = {"gui", "emulate", "calibrate", "train", "analyse", "--port", "--cluster"}
PLACEHOLDER = re.compile(r"\b[A-Z][A-Z_]*\b(?![a-z-])|…|/dev/|\.xacro")


def commands(page):
    text = page.read_text("utf-8").replace("\\\n", " ")
    found = re.findall(rf"^{PROGRAM}(.*)$|`{PROGRAM}([^`]*)`", text, re.MULTILINE)
    return [shlex.split(shown or inline, comments=True) for shown, inline in found]


def parsed(name, arguments):
    application = typer.Typer()
    application.command(name)(registry.load("command", name))
    return typer.main.get_command(application).make_context(name, arguments).params


def check(name, values):
    """That the scene has the controller, study and settings that are named."""
    settings = parse_assignments(values.get("assignments"))
    spec = make_spec(values["scene"], values.get("controller"), settings)
    if name not in ("train", "analyse"):
        return Experiment.build(spec)
    scene = registry.load("scene", spec.scene)
    members = scene.trainings if name == "train" else scene.analyses
    member = members[values.get("method") or values.get("analysis") or next(iter(members))]
    assert values.get("preset") in (None, *member.presets)
    known = scene.parameters() | member.parameters()
    for key, value in settings.items():
        if key not in known:
            raise unknown("setting", key, known)
        known[key].parse(value)
    return member


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """With the files that the manual takes its reader to have."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copytree(shared_data("urdf/ur5e"), ".", dirs_exist_ok=True)
    for log in sorted(shared_data("realai/mcpilco").glob("experiment*"))[:2]:
        shutil.copytree(log, log.name)
    (tmp_path / "arm.urdf").write_text(lab_arm_urdf().replace("fore_joint", "elbow"))
    shutil.copy("examples/pump.py", "con_mine.py")
    (tmp_path / "residual").mkdir()
    shutil.copy(ROOT / "scenes/microduck/carry/tools/residual.onnx", "residual/policy.onnx")


@pytest.mark.full
@pytest.mark.parametrize("page", [each for each in PAGES if commands(each)], ids=lambda p: p.name)
def test_the_commands_that_a_page_shows_work(cli, readers_folder, page):
    for name, *arguments in commands(page):
        assert name in registry.names("command")
        if not arguments and name not in ("scan", "doctor", "scenes"):
            continue  # It is only being named.
        if PLACEHOLDER.search(" ".join(arguments)):
            parsed(name, [re.sub(r"^[A-Z]+$", "1", each) for each in arguments if each != "…"])
        elif CHECKED_ONLY & {name, *arguments}:
            check(name, parsed(name, list(arguments)))
        else:
            feeds_a_fit = "excite" in arguments
            arguments = [each for word in arguments for each in glob.glob(word) or [word]]
            done = cli(name, *arguments, *SHORTER.get(name, "").split() * (not feeds_a_fit))
            assert done.status == 0, f"{name} {shlex.join(arguments)}: {done.err}"


def test_the_references_are_those_of_the_declarations():
    for name, text in reference.pages().items():
        stored = (reference.FOLDER / name).read_text("utf-8")
        assert stored == text, "Run: .venv/bin/python packaging/reference.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{file}#{anchor}"
