"""The bundle's one program: the studio and, called like `python -P -m MODULE`, its children."""

import os
import runpy
import sys


def _give_back_library_path() -> None:
    """So that a compiler or a file manager that we start gets the system's libraries."""
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", ""):
        os.environ["LD_LIBRARY_PATH"] = original
    else:
        os.environ.pop("LD_LIBRARY_PATH", None)
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # Our own children then set it again.


if __name__ == "__main__":
    _give_back_library_path()
    module = "studio.cli"
    if sys.argv[1:3] == ["-P", "-m"]:
        module = sys.argv[3]
        del sys.argv[1:4]
    runpy.run_module(module, run_name="__main__", alter_sys=True)
