import math

import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from scenes.bicycle import plant, stability, whipple
from scenes.bicycle.falls import INTERVAL, Falls
from scenes.bicycle.scene import Bicycle
from studio.physics.batch import roll_out
from studio.physics.model import compile_model
from studio.physics.simulator import Diverged
from tests.support import open_loop, tick

# Weave, capsize and castor, as BicycleParameters 1.5.2 gives them for the benchmark.
PUBLISHED = {
    3: (1.706756 + 2.315824j, -2.633661, -10.351015),
    4: (0.413253 + 3.079108j, -1.429444, -12.158614),
    5: (-0.775342 + 4.464868j, -0.322866, -14.078390),
    6: (-1.526445 + 5.876731j, -0.004067, -16.085371),
    8: (-2.693487 + 8.460380j, 0.143279, -20.279409),
}


@pytest.fixture(scope="module")
def model():
    return compile_model(Bicycle().mjcf(), {})


def quietly(share, activity):
    pass


@pytest.mark.parametrize("speed", PUBLISHED)
def test_the_linear_benchmark_has_the_published_eigenvalues(speed):
    weave, *real = PUBLISHED[speed]
    expected = np.sort_complex([weave, weave.conjugate(), *real])
    assert np.sort_complex(whipple.eigenvalues(speed)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("speed", np.arange(3, 8.1, 0.5))
def test_the_simulated_weave_is_within_one_per_cent(model, speed):
    exact = stability.weave(whipple.eigenvalues(speed))
    assert abs(stability.weave(stability.measure(model, speed)) - exact) < 0.01 * abs(exact)


def test_the_critical_speeds_are_within_half_a_per_cent(cli):
    (_, weave, *_), (_, capsize, *_) = cli("analyse", "bicycle", "stability", "--json").json[
        "tables"
    ][0]["rows"]
    assert (weave, capsize) == pytest.approx((4.292, 6.024), rel=0.005)


def test_the_eigenvalues_come_from_the_model_that_is_given():
    heavier = compile_model(plant.mjcf().replace("0.1405 0.28 0.1405", "0.25 0.5 0.25"), {})
    assert stability.weave(stability.measure(heavier, 4)).real < 0 < PUBLISHED[4][0].real


def test_only_the_handlebar_the_pedals_and_the_ground_act_on_it():
    loop, _ = open_loop("bicycle", path="square")
    data = loop.backend.truth()
    model, driven = data.model, [plant.REAR_RATE, plant.STEER_RATE]
    assert (model.neq, model.ntendon, model.jnt_limited.any(), model.dof_frictionloss.any()) == (
        0,
    ) * 4
    wheels = {model.geom(name).id for name in ("ground", "rear_wheel", "front_wheel")}
    for _ in range(30):
        tick(loop, 100)
        assert not (data.qfrc_passive.any() or data.qfrc_applied.any() or data.xfrc_applied.any())
        assert np.flatnonzero(data.qfrc_actuator).tolist() == driven
        assert set(data.contact.geom.ravel().tolist()) == wheels


@given(st.floats(-3.14, 3.14), st.floats(-1.4, 1.4), st.floats(-0.5, 0.5))
def test_heading_and_lean_are_right_at_any_heading(heading, lean, pitch):
    quaternion = Rotation.from_euler("ZXY", [heading, lean, pitch]).as_quat(scalar_first=True)
    assert plant.attitude(quaternion) == pytest.approx((heading, lean), abs=1e-9)
    assert plant.leans(np.r_[0, 0, 0, quaternion]) == pytest.approx(lean, abs=1e-9)


def test_the_tracks_are_where_mujoco_finds_the_contacts():
    loop, _ = open_loop("bicycle", "scheduled", path="square")
    tick(loop, 1500)  # Into the first corner.
    data = loop.backend.truth()
    mujoco.mj_forward(data.model, data)
    assert abs(data.qpos[plant.STEER_ANGLE]) > 0.1
    rear, front = data.contact.pos[np.argsort(data.contact.geom.max(axis=1)), :2]
    assert plant.rear_contacts(data.qpos) == pytest.approx(rear, abs=1e-3)
    assert plant.front_contacts(data.qpos) == pytest.approx(front, abs=1e-3)


def test_a_batch_is_bit_for_bit_a_plain_loop_on_the_scenes_own_model(model):
    runs = Falls().push_off(3, np.array([0.4, -0.1, 0.02]), quietly, threads=2)
    assert runs.ended.all() and len(set(runs.last)) == 3
    for start, qpos, last in zip(runs.qvel[:, 0], runs.qpos, runs.last, strict=True):
        data = mujoco.MjData(model)
        data.qvel[:] = start
        mujoco.mj_step(model, data, round(last * INTERVAL / plant.TIMESTEP))
        assert np.array_equal(data.qpos, qpos[last]) and np.isnan(qpos[last + 1 :]).all()


def test_a_batch_that_blows_up_says_so(model):
    with pytest.raises(Diverged, match="Simulation 2 of 2 diverged"):
        roll_out(model, plant.rolling_start([3, 1e11], 0.0), 2, 5)


def test_rolling_resistance_slows_it_as_newton_says_until_it_falls():
    falls = Falls()
    falls.configure({"rolling_resistance": 0.04, "seconds": 30})
    runs = falls.push_off(6, np.array([0.05]), quietly)
    inertia = 94 + 0.12 / 0.3**2 + 0.28 / 0.35**2
    slowing = (6 - runs.qvel[0, 50, plant.FORWARD_RATE]) / (50 * INTERVAL)
    assert slowing == pytest.approx(0.04 * 94 * 9.81 / inertia, rel=0.02)
    assert runs.ended[0] and runs.last[0] * INTERVAL > (6 - whipple.WEAVE_SPEED) / slowing


def test_a_fallen_bicycle_comes_to_lie_on_the_ground():
    loop, notices = open_loop("bicycle", "unsteered", wobble=0.5)
    tick(loop, 2500)
    lean = abs(loop.backend.read().sensors["lean"][0])
    assert not notices and plant.FALLEN_LEAN < lean < math.pi / 2


def test_the_figure_has_four_speeds_and_leaves_no_runs(cli, home):
    done = cli("analyse", "bicycle", "--set", "bicycles=12", "--set", "seconds=6", "--json")
    rows = done.json["tables"][0]["rows"]
    assert [row[:2] for row in rows] == [[speed, 12] for speed in (3, 4, 5, 6)]
    assert [row[2] for row in rows] == [12, 0, 0, 0]
    assert rows[2][3:] == [None, pytest.approx(30, rel=0.02)]
    assert not list(home.rglob("*.*"))


@pytest.mark.full
def test_all_800_fall_at_3_metres_a_second():
    runs = Falls().push_off(3, np.random.default_rng(0).normal(0, 0.3, 800), quietly)
    assert runs.ended.all() and np.median(runs.last) * INTERVAL == pytest.approx(2.0, abs=0.1)
