"""What Dynamixel and Feetech drivers share: servos that are tables of registers."""

import math
from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from backends.serial.driver import Driver
from recordings.errors import Fault
from studio.hardware.calibration import CENTRE_TICK, TICK

_TRIES = 4


def to_angle(ticks: int) -> float:
    return (ticks - CENTRE_TICK) * TICK


def to_ticks(angle: float) -> int:
    return round(angle / TICK) + CENTRE_TICK


class ServoDriver(Driver):
    kinds = ("position",)
    span = math.tau
    codec: Any
    """The bus's codec module."""

    @abstractmethod
    def goal_bytes(self, angle: float) -> bytes: ...

    def identify(self, ids: Sequence[int]) -> dict[int, str]:
        codec, models = self.codec, {}
        for device in ids:
            if reply := self._exchange(codec.read(device, codec.MODEL, 2), [device], 2):
                number = int.from_bytes(reply[device][1], "little")
                models[device] = codec.MODELS.get(number, f"model {number}")
        return models

    def powered(self, ids: Sequence[int]) -> bool:
        return any(self.get(device, self.codec.TORQUE_ENABLE, 1) != b"\0" for device in ids)

    def enable(self, rest: Mapping[int, float]) -> list[int]:
        # A servo may remember an old goal, so torque waits until the new one has been read back.
        return self._set_goals(rest) or self._set_torque(list(rest), b"\1")

    def command(self, commands: Mapping[int, float]) -> None:
        self.port.write(self.codec.sync_write(self.codec.GOAL_POSITION, self._goals(commands)))

    def halt(self, rest: Mapping[int, float], damping: float) -> None:
        self.command(rest)

    def finish_stop(self, rest: Mapping[int, float]) -> list[int]:
        return self._set_goals(rest)

    def release(self, ids: Sequence[int]) -> list[int]:
        return self._set_torque(ids, b"\0")

    def command_bytes(self, count: int) -> int:
        goals = self._goals(dict.fromkeys(range(count), 0.0))
        return len(self.codec.sync_write(self.codec.GOAL_POSITION, goals))

    def read_all(
        self, ids: Sequence[int], address: int, count: int
    ) -> dict[int, tuple[int, bytes]]:
        """Each servo's error byte and data."""
        replies: dict[int, tuple[int, bytes]] = {}
        fruitless, everyone = 0, ids
        while ids and fruitless < 2:
            # What was only late for the request before is still this reading, and is taken.
            late = [device for device in everyone if device not in replies]
            fresh = self._exchange(self.codec.sync_read(ids, address, count), ids, count, late)
            replies |= fresh
            fruitless += not fresh
            # Each servo waits for the one before it, so one that is silent takes the rest along.
            ids = [device for device in ids if device not in replies][1:]
        return replies

    def get(self, device: int, address: int, count: int) -> bytes:
        return self._insist(device, lambda: self.peek(device, address, count))

    def peek(self, device: int, address: int, count: int) -> bytes | None:
        reply = self._exchange(self.codec.read(device, address, count), [device], count)
        return reply[device][1] if reply else None

    def put(self, device: int, address: int, content: bytes) -> None:
        """Write if it differs, which spares the EEPROM, and read it back."""

        def attempt() -> bytes | None:
            if self.peek(device, address, len(content)) == content:
                return content
            self._exchange(self.codec.write(device, address, content), [device], 0)
            return None

        self._insist(device, attempt)

    def _insist(self, device: int, attempt: Callable[[], bytes | None]) -> bytes:
        for _ in range(2 * _TRIES):
            if (result := attempt()) is not None:
                return result
        raise Fault(
            f"ID {device} does not answer, or refuses a setting. Check its cable and power."
        )

    def _goals(self, angles: Mapping[int, float]) -> dict[int, bytes]:
        return {device: self.goal_bytes(angle) for device, angle in angles.items()}

    def _set_goals(self, angles: Mapping[int, float]) -> list[int]:
        return self._set_and_check(self.codec.GOAL_POSITION, self._goals(angles))

    def _set_torque(self, ids: Sequence[int], state: bytes) -> list[int]:
        return self._set_and_check(self.codec.TORQUE_ENABLE, dict.fromkeys(ids, state))

    def _set_and_check(self, address: int, wanted: dict[int, bytes]) -> list[int]:
        for _ in range(_TRIES):
            if not wanted:
                break
            self.port.write(self.codec.sync_write(address, wanted))
            replies = self.read_all(list(wanted), address, len(next(iter(wanted.values()))))
            wanted = {
                device: content
                for device, content in wanted.items()
                if device not in replies or replies[device][1] != content
            }
        return list(wanted)

    def _exchange(
        self, request: bytes, ids: Collection[int], count: int, late: Collection[int] = ()
    ) -> dict[int, tuple[int, bytes]]:
        port, codec = self.port, self.codec
        port.drain()  # A reply that came too late must not pass for a fresh one.
        port.write(request)
        deadline, parser = port.clock() + self.timeout, codec.Parser()
        replies: dict[int, tuple[int, bytes]] = {}
        wanted = len(ids) * (codec.REPLY_OVERHEAD + count)
        while replies.keys() & ids != set(ids) and (content := port.read(wanted, deadline)):
            for packet in parser.feed(content):
                reply = codec.as_reply(packet)
                if reply and (packet.id in ids or packet.id in late) and len(reply[1]) == count:
                    replies[packet.id] = reply
            if len(content) < wanted or port.clock() > deadline + self.timeout:
                break
            wanted = 1  # Stuffing, an echo or noise made the replies longer than planned.
        return replies
