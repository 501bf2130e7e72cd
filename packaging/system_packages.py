"""The Linux libraries that Qt and OpenGL need and that pip cannot bring."""

import glob
import os
import shutil
import subprocess
import sys

# Debian's package for each library.
_LIBRARIES = {
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
    "libGLX_mesa.so.0": "libglx-mesa0 libgl1-mesa-dri",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xkb.so.1": "libxcb-xkb1",
}
_WAYLAND_LIBRARIES = {
    "libwayland-client.so.0": "libwayland-client0",
    "libwayland-cursor.so.0": "libwayland-cursor0",
    "libwayland-egl.so.1": "libwayland-egl1",
}
_TEST_PROGRAMS = {"Xvfb": "xvfb", "xdotool": "xdotool"}
_ARDUINO_CORE = "/usr/share/arduino/hardware/arduino/avr"


def ensure(for_tests: bool, heavier: bool = False) -> bool:
    """Install what is missing if root, and otherwise offer to. True if nothing is missing then."""
    packages = missing(for_tests)
    if heavier and shutil.which("apt-get") and not os.path.isdir(_ARDUINO_CORE):
        packages.append("arduino-core-avr")
    if heavier and sys.platform == "linux" and not shutil.which("chromium"):
        packages.append("chromium")
    if not packages:
        return True
    install = ["apt-get", "install", "-y", "--no-install-recommends", *packages]
    if not shutil.which("apt-get"):
        _say(f"Install your system's equivalents of these Debian packages: {' '.join(packages)}")
        return False
    prefix = []
    if os.geteuid() == 0:
        _say(f"Installing system packages: {' '.join(packages)}")
    else:
        prefix = ["sudo"]
        _say(f"The window needs system packages. To install them:\n  sudo {' '.join(install)}")
        if not (sys.stdin.isatty() and shutil.which("sudo") and _agreed()):
            return False
    quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    subprocess.call([*prefix, "apt-get", "update", "-qq"], stdout=sys.stderr, env=quiet)
    if subprocess.call([*prefix, *install, "-qq"], stdout=sys.stderr, env=quiet):
        _say(f"That failed. Run it yourself to see why:\n  sudo {' '.join(install)}")
        return False
    return True


def missing(for_tests: bool) -> list[str]:
    ldconfig = shutil.which("ldconfig") or shutil.which("/sbin/ldconfig")
    if sys.platform != "linux" or not ldconfig:
        return []
    known = subprocess.run([ldconfig, "-p"], capture_output=True, text=True).stdout.split()
    libraries = _LIBRARIES | (_WAYLAND_LIBRARIES if os.environ.get("WAYLAND_DISPLAY") else {})
    packages = [names for library, names in libraries.items() if library not in known]
    if not glob.glob("/usr/share/fonts/*/*"):
        packages.append("fonts-dejavu-core")
    if for_tests:
        packages += [name for tool, name in _TEST_PROGRAMS.items() if not shutil.which(tool)]
    return " ".join(packages).split()


def _agreed() -> bool:
    print("Run that now? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _say(message: str) -> None:
    print(message, file=sys.stderr)
