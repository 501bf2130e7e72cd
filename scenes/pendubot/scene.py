"""The pendubot scene."""

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

import numpy as np

from recordings.run import Run
from scenes.pendubot import identification, learned
from scenes.pendubot.effects import DryFriction, ImperfectEncoders, ImperfectMotors
from scenes.pendubot.energy import EnergyShaping
from scenes.pendubot.manual import Manual
from scenes.pendubot.optimal import Optimal
from scenes.pendubot.plant import LINE_HEIGHT, Plant
from scenes.pendubot.rules import REALAI_V1, REALAI_V2
from studio.contracts.drawing import Camera, Line
from studio.contracts.effect import Effect
from studio.contracts.parameter import Parameter
from studio.contracts.rig import Rig, Wire
from studio.contracts.robot import Actuator, Joint, Robot, Signal, State
from studio.contracts.scene import Scene
from studio.contracts.teleop import Axis
from studio.identification.setup import Setup, model_setting

if TYPE_CHECKING:
    import mujoco

TICK = 0.002
_RIG = Rig(
    "cubemars",
    921_600,
    (Wire("shoulder", 3), Wire("elbow", 1, direction=-1)),
    firmware="v1.1",
    emulated_settings={"realistic": False},
)
_TRAIL_SECONDS = 1.6
_TRAIL_POINTS = 130


def _layout(position: str, velocity: str, torque: str) -> dict[str, Sequence[str]]:
    columns = {"state/position": position, "state/velocity": velocity, "action/sent": torque}
    return {"time": ["time"]} | {path: names.split() for path, names in columns.items()}


class Pendubot(Scene):
    """Swing a double pendulum up by its shoulder, and keep the tip above the line."""

    name = "pendubot"
    title = "Pendubot"
    controllers = {
        "optimal": Optimal,
        **learned.CONTROLLERS,
        "energy": EnergyShaping,
        "manual": Manual,
    }
    trainings = learned.TRAININGS
    rules = (REALAI_V1, REALAI_V2)
    axes = (Axis("shoulder", "Shoulder torque", ("A", "Left"), ("D", "Right"), "leftx"),)
    signals = (Signal("tip", "m", ("x", "height")), Signal("energy", "J"))
    plots = {"state/position": 3.2, "state/velocity": 10.0, "action/sent": 2.0}
    cameras = (
        Camera("Three-quarter", (0, 0, -0.075), 2.55, 70, -8),
        Camera("Front", (0, 0, -0.04), 2.4, 90, -2),
        Camera("Follow the elbow", (0, 0, 0), 1.7, 80, -8, follow="upper_link"),
    )
    log_layouts = (
        _layout("pos_meas1 pos_meas2", "vel_meas1 vel_meas2", "tau_con1 tau_con2"),
        _layout("meas_pos1 meas_pos2", "meas_vel1 meas_vel2", "tau1 tau2"),
        _layout("pos1 pos2", "vel1 vel2", "tau1 tau2"),
        _layout("shoulder_pos elbow_pos", "shoulder_vel elbow_vel", "shoulder_torque elbow_torque"),
    )

    realistic = Parameter(
        True,
        "Add the real rig's delay, torque lag, noise and quantised angles.",
        applies="rebuild",
        label="Noise and delay",
    )
    delay = Parameter(
        0.002,
        "How late commands arrive when realistic, rounded to ticks. Controllers are not told.",
        unit="s",
        range=(0, 0.04),
        applies="rebuild",
    )
    shoulder_limit = Parameter(
        6.0, "The most torque at the shoulder.", unit="N·m", range=(1.5, 6), applies="rebuild"
    )
    elbow_limit = Parameter(
        0.5, "The most torque at the elbow.", unit="N·m", range=(0.25, 0.5), applies="rebuild"
    )
    tip_load = Parameter(
        0.0, "An extra mass at the tip.", unit="kg", range=(0, 0.3), applies="rebuild"
    )
    friction = Parameter(
        1.0, "Dry friction, as a multiple of the identified.", range=(0, 1.2), applies="rebuild"
    )
    model = model_setting()

    @functools.cached_property
    def plant(self) -> Plant:
        plant = identification.identified_plant(self.model) if self.model else Plant()
        return plant.with_tip_load(self.tip_load).with_friction(self.friction)

    @property
    def robot(self) -> Robot:
        limits = {"shoulder": self.shoulder_limit, "elbow": self.elbow_limit}
        return Robot(
            "pendubot",
            tuple(Joint(name, positive="anticlockwise, seen from the front") for name in limits),
            tuple(Actuator(name, "torque", (-limit, limit)) for name, limit in limits.items()),
            TICK,
            rig=_RIG,
        )

    def mjcf(self) -> str:
        plant = self.plant
        return Template(Path(__file__).with_name("model.xml").read_text("utf-8")).substitute(
            asdict(plant),
            c1=plant.i1 - plant.m1 * plant.r1**2,  # MuJoCo wants inertia about the centre of mass.
            c2=plant.i2 - plant.m2 * plant.r2**2,
            shoulder_armature=plant.gear**2 * plant.rotor_inertia,
            tip_radius=0.03 + 0.04 * self.tip_load,
        )

    def effects(self, model: "mujoco.MjModel", data: "mujoco.MjData", seed: int) -> list[Effect]:
        effects: list[Effect] = [DryFriction(self.plant, data)]
        if self.realistic:
            effects.append(ImperfectMotors(seed, TICK, round(self.delay / TICK)))
            effects.append(ImperfectEncoders(seed, TICK))
        return effects

    def publish(self, state: State) -> Sequence[float]:
        plant = self.plant
        q1, q2 = state.position.tolist()
        x = plant.l1 * math.sin(q1) + plant.l2 * math.sin(q1 + q2)
        return x, plant.tip_height(q1, q2), plant.energy(q1, q2, *state.velocity.tolist())

    def identification(self, run: Run) -> Setup:
        return identification.setup(run, self.mjcf(), self.plant, self.realistic, self.delay, TICK)

    def draw(self, recent: Run) -> Iterable[Line]:
        plant, time = self.plant, recent["time"]
        first = np.searchsorted(time, time[-1] - _TRAIL_SECONDS)
        rows = np.unique(np.linspace(first, len(time) - 1, _TRAIL_POINTS).astype(int))
        q1, q2 = recent["state/position"][rows].T
        height = plant.tip_height(q1, q2, np)
        x = plant.l1 * np.sin(q1) + plant.l2 * np.sin(q1 + q2)
        yield Line(
            np.column_stack([x, np.zeros_like(x), height]), (0.95, 0.5, 0.12, 1.0), fade=True
        )
        colour = (0.1, 0.72, 0.4, 1.0) if height[-1] > LINE_HEIGHT else (0.42, 0.47, 0.55, 1.0)
        for left in np.linspace(-0.55, 0.52, 20):
            yield Line([(left, 0, LINE_HEIGHT), (left + 0.03, 0, LINE_HEIGHT)], colour)
