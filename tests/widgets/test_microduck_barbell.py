import h5py
import numpy as np
import pytest

import studio
from scenes.microduck.carry.handler import Stage
from studio.contracts.spec import TrialSpec
from studio.runtime.messages import Mode


@pytest.mark.full
def test_the_barbell_is_picked_up_by_keys_and_the_demonstration_exports(launch, cli, tmp_path):
    user = launch(TrialSpec("microduck-barbell"))
    captions = user.window.display.overlay.captions

    def hold(key, until):
        user.xdotool("keydown", key)
        try:
            user.until(until, seconds=90)
        finally:
            user.xdotool("keyup", key)

    user.until(lambda: "In reach" in captions.text())
    user.press("r")
    user.until_mode(Mode.RECORDING)
    hold("j", lambda: user.live("signals/crouch_depth") > 0.999)
    hold("c", lambda: user.live("signals/holding"))
    hold("k", lambda: user.live("signals/stage") == Stage.CARRY)
    user.until(lambda: "[CARRY]" in captions.text() and "clear" not in captions.text())
    hold("t", lambda: user.live("state/position", 6) < 0)
    hold("u", lambda: user.live("state/position", 6) > 0.35)
    hold("w", lambda: user.live("signals/payload_place") > 0.2)
    user.press("r")
    user.until(lambda: user.results)

    (result,) = user.results
    user.window.close()
    run = studio.read_run(result.file)
    assert run["signals/payload_place"][-1, 2] > 0.2 and result.score.metrics["held"] > 2
    assert run["teleop/rise"].min() == -1 and run["teleop/beak"].min() == -1
    for kind, name in (("npz", "demo.npz"), ("robomimic", "demo.hdf5")):
        choices = "--format", kind, "--camera", "none", "--out", tmp_path / name
        assert cli("export", result.file, *choices).status == 0
    with np.load(tmp_path / "demo.npz") as arrays:
        assert np.array_equal(arrays["signals/pad_contacts"], run["signals/pad_contacts"])
    with h5py.File(tmp_path / "demo.hdf5") as file:
        assert file["data/demo_0/actions"].shape[1] == 15
