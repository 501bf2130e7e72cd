"""Where the dashboard listens, and which requests it answers."""

import contextlib
import errno
import ipaddress
import re
import secrets
import socket
import struct
import sys

from recordings.errors import BadInput, Fault

DEFAULT_PORT = 8080
_HOST = re.compile(r"(?:\[([0-9a-f:]+)\]|([a-z0-9._-]+))(?::\d{1,5})?")
_SIOCGIFADDR = 0x8915
_VIRTUAL_INTERFACES = ("docker", "br-", "veth", "virbr", "tun", "tap")


class Access:
    """A listening socket. With `lan` other machines reach it, and everybody needs its token."""

    def __init__(self, port: int = DEFAULT_PORT, lan: bool = False) -> None:
        if not 0 <= port <= 65535:
            raise BadInput(f"The web port must be from 0 (any free one) to 65535, not {port}.")
        try:
            self.listener = socket.create_server(("" if lan else "127.0.0.1", port))
        except OSError as error:
            cause = "is in use" if error.errno == errno.EADDRINUSE else "cannot be opened"
            raise Fault(
                f"The dashboard's port, {port}, {cause}. "
                "Choose another, in the window or with --web-port."
            ) from error
        self.port: int = self.listener.getsockname()[1]
        self.lan, self.token = lan, secrets.token_urlsafe(16) if lan else ""

    def addresses(self) -> list[str]:
        """The likeliest first. The token is a fragment, which stays out of logs and referrers."""
        hosts = [*(_own_addresses() if self.lan else ()), "localhost"]
        return [f"http://{host}:{self.port}/{self.token and '#'}{self.token}" for host in hosts]

    def knows_host(self, header: str) -> bool:
        """Not any name that leads here: a web site can point its own name at this machine."""
        if not (match := _HOST.fullmatch(header.lower())):
            return False
        host = match[1] or match[2]
        with contextlib.suppress(ValueError):
            return ipaddress.ip_address(host).is_loopback or self.lan
        own = socket.gethostname().lower()
        return host == "localhost" or (self.lan and host in (own, f"{own}.local"))

    def accepts_token(self, given: str) -> bool:
        return not self.lan or secrets.compare_digest(ascii(given), ascii(self.token))


def _own_addresses() -> list[str]:
    """This machine's IPv4 addresses on its networks."""
    found = []
    if sys.platform == "linux":
        import fcntl

        names = [name for _, name in socket.if_nameindex()]
        with socket.socket(type=socket.SOCK_DGRAM) as handle:
            for name in sorted(names, key=lambda name: name.startswith(_VIRTUAL_INTERFACES)):
                with contextlib.suppress(OSError):  # It has no address.
                    reply = fcntl.ioctl(handle, _SIOCGIFADDR, struct.pack("256s", name.encode()))
                    found.append(socket.inet_ntoa(reply[20:24]))
    else:
        with contextlib.suppress(OSError):
            found = socket.gethostbyname_ex(socket.gethostname())[2]
    return [each for each in found if not ipaddress.ip_address(each).is_loopback]
