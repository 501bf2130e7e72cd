"""The robot at the end of a serial cable."""

import contextlib
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any, Literal

import numpy as np

from backends.serial import discovery
from backends.serial.calibration import find_calibration
from backends.serial.driver import Driver
from backends.serial.motor import Motor
from backends.serial.port import LockStepPort, PortLost, list_ports, open_port
from recordings.errors import BadInput, Fault
from recordings.run import Channel
from studio.contracts.controller import Progress
from studio.contracts.hardware import Connection, Hardware
from studio.contracts.robot import BRAKE_SECONDS, Robot, State
from studio.contracts.scene import Scene
from studio.hardware.calibration import Calibration, JointCalibration, save_calibration
from studio.hardware.lerobot import to_entry
from studio.hardware.link import BusReport
from studio.hardware.rig_file import rig_for, robot_name

_VITALS_SECONDS = 0.2  # One device is asked this often, in turn.
_OUT_OF_RANGE = 0.2  # Radians beyond its range at which a joint's calibration is doubted.
_SLOWEST_TICK = 0.05  # Any slower, and a silent motor could not be caught in time.


class SerialBackend(Hardware):
    name = "serial"
    _driver: Driver
    _connected = _driving = _powered = False
    _stop: Literal["", "stopping", "confirmed", "unconfirmed"] = ""
    _stop_problem = ""
    _vitals_at = _next_tick = 0.0
    _turn = 0
    _braking_until: float | None = None

    list_ports = staticmethod(list_ports)

    @staticmethod
    def scan(port: str, progress: Progress) -> BusReport:
        return discovery.scan(port, progress)

    def open(self, scene: Scene, seed: int) -> None:
        if not self._connected:
            self._connect(scene.robot)
        for motor in self._motors:
            if motor.joint.range is None and motor.joint.unit == "rad":
                motor.unwind(motor.position - math.remainder(motor.position, math.tau))
        self._started = self._port.clock()

    def restrict(self, robot: Robot) -> Robot:
        actuators = []
        for actuator, (_, motor) in zip(robot.actuators, self._driven, strict=True):
            (low, high), measured = actuator.limits, motor.calibration
            if actuator.kind == "position":
                if measured.low is not None and measured.high is not None:
                    low, high = max(low, measured.low), min(high, measured.high)
                rate = min(actuator.max_rate or math.inf, self._rig.max_rate)
                actuator = replace(actuator, limits=(low, high), max_rate=rate)
            actuators.append(actuator)
        return replace(robot, actuators=tuple(actuators))

    def read(self) -> State:
        stale, now = self._poll()
        if self._driving:
            self._watch(now)
        if now - self._vitals_at > _VITALS_SECONDS:
            self._vitals_at, self._turn = now, (self._turn + 1) % len(self._motors)
            motor = self._motors[self._turn]
            motor.vitals = self._driver.vitals(motor.wire.id) or motor.vitals
        position = np.array([motor.position for motor in self._motors])
        velocity = np.array([motor.velocity for motor in self._motors])
        return State(now - self._started, position, velocity, stale=stale)

    def write(self, action: Sequence[float]) -> None:
        if not self._driving:
            self._driving = self._powered = True
            self._stop, self._stop_problem, self._braking_until = "", "", None
            if failed := self._driver.enable(self._rest()):
                raise Fault(f"{self._named(failed)} did not switch on. Check its cable and power.")
        pairs = zip(self._driven, action, strict=True)
        self._driver.command({m.wire.id: m.to_device(kind, each) for (kind, m), each in pairs})

    def advance(self) -> None:
        if self._braking_until is not None:
            self._attempt_stop(self._go_on_braking)
        if self.lock_step:
            self._next_tick = max(self._next_tick + self.stride * self._tick, self._port.clock())
            self._port.sleep_until(self._next_tick)

    def stop(self) -> None:
        if self._driving:
            self._driving, self._stop = False, "stopping"
            self._attempt_stop(self._begin_stop)

    def close(self) -> None:
        """Stop, and see the stop through. Servos are left holding."""
        if not self._connected:
            return
        self.stop()
        while self._braking_until is not None:
            self._port.sleep_until(self._port.clock() + 0.01)
            with contextlib.suppress(PortLost):
                self._poll()
            self._attempt_stop(self._go_on_braking)
        with contextlib.suppress(PortLost):
            self._driver.close()
        self._port.close()
        self._connected = False

    def rescue(self, robot: Robot) -> BusReport:
        self._open_port(robot)
        self._take_motors(robot, {}, None)
        self._connected = True
        if not self._driver.brakes:  # Servos are held where they are, which has to be read first.
            for _ in range(3):
                self._poll()
            self._powered = self._driver.powered(
                [m.wire.id for m in self._motors if m.heard_at][:1]
            )
        self._driving = self._driver.brakes or self._powered
        self.close()
        return self.report()

    def clear_to_arm(self, ticks_per_act: int) -> None:
        if self.connection.problem:
            raise Fault(self.connection.problem)
        period = min(ticks_per_act * self._tick, max(_SLOWEST_TICK, self._tick))
        strides = [
            stride
            for stride in range(1, ticks_per_act + 1)
            if ticks_per_act % stride == 0 and self._round_trip <= stride * self._tick <= period
        ]
        if not strides:
            report = self.report()
            raise Fault(
                f"The bus can hold {report.rate:.0f} Hz ({1000 * report.round_trip:.1f} ms a round "
                f"trip), and the controller needs {1 / period:.0f} Hz. "
                + (report.advice or "Use a controller with a longer period.")
            )
        self.stride = strides[0]
        if self._driving:
            return
        for _, motor in self._driven:
            self._driver.prepare(motor.wire, motor.calibration)
        self._next_tick = self._poll()[1]
        self._watch(self._next_tick)
        for motor in self._motors:
            low, high = motor.calibration.low, motor.calibration.high
            if (
                low is not None
                and high is not None
                and not low - _OUT_OF_RANGE < motor.position < high + _OUT_OF_RANGE
            ):
                raise Fault(
                    f"{motor} reads {motor.position:.2f} rad, outside its range of {low:.2f} to "
                    f"{high:.2f}. Calibrate the robot."
                )

    def release(self) -> None:
        self._driving, self._braking_until, self._stop = False, None, ""
        if doubtful := self._driver.release([motor.wire.id for _, motor in self._driven]):
            raise Fault(
                f"{self._named(doubtful)} did not confirm the release. Switch the power off."
            )
        self._powered = False

    def calibrate(self, calibration: Calibration) -> None:
        self._require_limp()
        for motor in self._motors:
            if (given := calibration[motor.wire.joint].id) != motor.wire.id:
                raise BadInput(f"The calibration has ID {given} for {motor}. Use this robot's own.")
        stored = {name: self._driver.store(each) for name, each in calibration.items()}
        save_calibration(self.connection.robot, self._rig.bus, stored)
        self._load_calibration({motor.wire.id: motor.model for motor in self._motors})

    def set_zero(self) -> None:
        self._require_limp()
        self._driver.set_zero(self._ids)
        for motor in self._motors:
            motor.forget()
        self._first_poll()

    def publish(self) -> Sequence[float]:
        return [*(motor.encoder for motor in self._motors), *(motor.lost for motor in self._motors)]

    def description(self) -> dict[str, Any]:
        joints = {}
        for motor in self._motors:
            joints[motor.wire.joint] = asdict(motor.calibration) | {"model": motor.model}
            if self._driver.span == math.tau:
                joints[motor.wire.joint] |= to_entry(motor.calibration)
        rig = self._rig
        about = {"bus": rig.bus, "baud": rig.baud, "firmware": rig.firmware, "port": self.link.port}
        return about | {
            "robot": self.connection.robot,
            "emulated": self._emulated,
            "round_trip": self._round_trip,
            "joints": joints,
        }

    def report(self) -> BusReport:
        return BusReport(
            self.link.port,
            self._rig.bus,
            self._rig.baud,
            self._round_trip,
            tuple(motor.health for motor in self._motors),
            self._advice,
            self._powered,
            self._stop,
            self._stop_problem,
        )

    def _connect(self, robot: Robot) -> None:
        self._open_port(robot)
        try:
            models = discovery.find_devices(self._driver, self._rig, robot.name)
            self._emulated = self._port.is_emulator(patience=0.5)
            self._powered = self._driver.powered(self._ids)
            self._round_trip = self._driver.measure_round_trip(self._ids)
            self._advice = discovery.advice(self._port, self._round_trip, len(self._ids))
            self._load_calibration(models)
        except BaseException:
            self._port.close()
            raise
        self.stride = math.ceil(self._round_trip / self._tick)
        self._next_tick = self._port.clock()
        self._connected = True

    def _open_port(self, robot: Robot) -> None:
        self._robot, self._tick = robot, robot.tick
        self._rig = rig = rig_for(robot, self.link)
        driver = discovery.DRIVERS[rig.bus]
        if foreign := {each.kind for each in robot.actuators} - set(driver.kinds):
            raise BadInput(
                f"The {rig.bus} bus cannot drive {min(foreign)} actuators. Choose another."
            )
        if robot.sensors or None in robot.driven_joints():
            raise BadInput(f"The {robot.name} has more than joints, and no bus serves that yet.")
        self._ids = [wire.id for wire in rig.wires]
        self._port = open_port(self.link.port, rig.baud)
        self.lock_step = isinstance(self._port, LockStepPort)
        self._driver = driver(self._port, rig.firmware)
        self._round_trip, self._advice = math.inf, ""
        names = tuple(joint.name for joint in robot.joints)
        self.channels = [
            Channel("state/encoder", names, ("rad",) * len(names)),
            Channel("timing/lost", names, ("replies",) * len(names)),
        ]

    def _load_calibration(self, models: dict[int, str]) -> None:
        name, rig = robot_name(self._robot, self.link), self._rig
        calibration, source, problem = find_calibration(self._driver, self._robot, rig, name)
        self.connection = Connection(
            name, rig, calibration, source, self._driver.span, problem, self._emulated
        )
        self._take_motors(self._robot, models, calibration)
        self._first_poll()
        for motor in self._motors:
            motor.vitals = self._driver.vitals(motor.wire.id) or motor.vitals

    def _take_motors(
        self, robot: Robot, models: dict[int, str], calibration: Calibration | None
    ) -> None:
        wires = {wire.joint: wire for wire in self._rig.wires}
        self._motors = [
            Motor(
                wire := wires[joint.name],
                joint,
                models.get(wire.id, ""),
                calibration[joint.name] if calibration else JointCalibration(wire.id),
            )
            for joint in robot.joints
        ]
        pairs = zip(robot.actuators, robot.driven_joints(), strict=True)
        self._driven = [(actuator.kind, self._motors[joint or 0]) for actuator, joint in pairs]

    def _poll(self) -> tuple[int, float]:
        readings, now = self._driver.read(self._ids), self._port.clock()
        span = self._driver.span
        fresh = sum(m.update(readings.get(m.wire.id), now, span) for m in self._motors)
        return len(self._motors) - fresh, now

    def _first_poll(self) -> None:
        for _ in range(10):
            self._poll()
            if not (unheard := [m.wire.id for m in self._motors if m.heard_at is None]):
                return
        raise Fault(f"{self._named(unheard)} gives no position. Check its cable and power.")

    def _watch(self, now: float) -> None:
        if silent := [motor.wire.id for motor in self._motors if motor.is_silent(now)]:
            raise Fault(f"No reply from {self._named(silent)}. Check the cable and the power.")
        for motor in self._motors:
            if motor.error:
                raise Fault(
                    f"{motor} reports {motor.error}. Switch off, and let it cool or mend it."
                )
            if motor.speed_is_misscaled:
                raise Fault(
                    f"The speed that {motor} reports does not match how far it turns. "
                    "Check `firmware` in the rig file, and connect again."
                )
            if abs(motor.velocity) > self._rig.speed_limit and self._driver.kinds != ("position",):
                raise Fault(
                    f"{motor} reached {abs(motor.velocity):.0f} rad/s, over the rig's speed_limit "
                    f"of {self._rig.speed_limit:g}. Use a gentler controller."
                )

    def _rest(self) -> dict[int, float]:
        return {
            motor.wire.id: motor.encoder if kind == "position" else 0.0
            for kind, motor in self._driven
            if kind != "position" or motor.heard_at is not None
        }

    def _begin_stop(self) -> None:
        self._held = self._rest()
        self._driver.halt(self._held, self._robot.brake)
        self._braking_until = self._port.clock() + BRAKE_SECONDS * self._driver.brakes
        if not self._driver.brakes:
            self._go_on_braking()

    def _go_on_braking(self) -> None:
        if self._braking_until is not None and self._port.clock() < self._braking_until:
            self._driver.halt(self._held, self._robot.brake)
            return
        self._braking_until = None
        doubtful = self._driver.finish_stop(self._held)
        doubtful += [motor.wire.id for _, motor in self._driven if motor.wire.id not in self._held]
        self._powered = any(kind == "position" for kind, _ in self._driven)
        self._conclude(f"{self._named(doubtful)} did not answer" if doubtful else "")

    def _attempt_stop(self, step: Callable[[], None]) -> None:
        try:
            step()
        except PortLost:
            self._braking_until = None
            self._conclude("the port is gone")

    def _conclude(self, problem: str) -> None:
        self._stop = "unconfirmed" if problem else "confirmed"
        if problem:
            self._stop_problem = (
                f"The stop could not be confirmed: {problem}. Switch the power off."
            )

    def _require_limp(self) -> None:
        if self._powered:
            raise Fault("The motors have torque on. Support the robot and release torque first.")

    def _named(self, ids: Sequence[int]) -> str:
        return ", ".join(str(motor) for motor in self._motors if motor.wire.id in ids)
