# PyInstaller's recipe. packaging/bundle runs it.
import os
import sys

sys.path.append(SPECPATH)
import bundle_contents as contents

# A newer graphics driver needs its own system's copies of these.
SYSTEMS_OWN = ("libstdc++.so", "libgcc_s.so", "libgbm.so", "libfontconfig.so")

analysis = Analysis(
    [os.path.join(SPECPATH, "bundle_main.py")],
    pathex=[os.path.dirname(SPECPATH)],
    datas=[(str(file), str(folder)) for file, folder in contents.files()],
    hiddenimports=contents.modules(),
    excludes=contents.excluded_modules(),
    hooksconfig={"matplotlib": {"backends": ["Agg", "PDF", "SVG"]}},
)
binaries = [each for each in analysis.binaries if not each[0].startswith(SYSTEMS_OWN)]
program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="teleop-studio")
COLLECT(program, binaries, analysis.datas, name="teleop-studio")
