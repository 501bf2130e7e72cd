"""Cutting a byte stream into packets, whatever garbage lies between them."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple


class Packet(NamedTuple):
    """On a servo bus. `code` is the instruction, or in a Feetech reply the error bits."""

    id: int
    code: int
    payload: bytes = b""


class PacketParser(ABC):
    """For packets with a fixed mark, a length and a check."""

    mark: ClassVar[bytes]
    head: ClassVar[int]
    """How many bytes it takes to know a packet's size."""

    def __init__(self) -> None:
        self._buffer = b""

    @abstractmethod
    def size(self, head: bytes) -> int:
        """Of the whole packet; 0 if none can begin like this."""

    @abstractmethod
    def decode(self, whole: bytes) -> Packet | None:
        """None if the check fails."""

    def feed(self, content: bytes) -> list[Packet]:
        buffer, packets = self._buffer + content, []
        keep, used = None, 0
        start = buffer.find(self.mark)
        while start >= 0:
            head = buffer[start : start + self.head]
            size = self.size(head) if len(head) == self.head else self.head
            after = start + 1
            if start + size > len(buffer):
                # Look on past it: a corrupt length must not hold up the good packets behind.
                keep = start if keep is None else keep
            elif size and (packet := self.decode(buffer[start : start + size])):
                packets.append(packet)
                keep, used, after = None, start + size, start + size
            start = buffer.find(self.mark, after)
        self._buffer = buffer[
            max(used, len(buffer) - len(self.mark) + 1) if keep is None else keep :
        ]
        return packets


class LineSplitter:
    """For text protocols. A line that never ends is cut, so that noise cannot fill memory."""

    def __init__(self, ending: bytes) -> None:
        self._ending, self._rest = ending, b""

    def feed(self, content: bytes) -> list[bytes]:
        *lines, rest = (self._rest + content).split(self._ending)
        self._rest = rest[-1024:]
        return lines
