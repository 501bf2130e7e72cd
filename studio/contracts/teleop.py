"""What an operator can steer."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Axis:
    """One input, from -1 to 1.

    Attributes:
        negative: Keys that pull it to -1, by Qt's names: `A`, `Left`.
        positive: Keys that pull it to +1.
        gamepad: A stick, trigger or button by SDL's name, such as `leftx`; `-lefty` is inverted,
            and `righttrigger-lefttrigger` is one less the other.
        kind: When its source goes silent, a `rate` axis returns to zero; an `absolute` one holds.
    """

    name: str
    label: str
    negative: tuple[str, ...] = ()
    positive: tuple[str, ...] = ()
    gamepad: str = ""
    kind: Literal["rate", "absolute"] = "rate"
