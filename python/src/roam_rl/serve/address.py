"""The address to listen on, written as for `roam envserver`."""

import ipaddress
import re
from typing import NamedTuple

from roam_rl.serve.errors import UsageError

_PATTERN = re.compile(r"(?:(?P<host>[\w.-]*|\[[\w:.%]+\]):)?(?P<port>\d{1,5})", re.ASCII)


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, flag: str, text: str) -> "Address":
        match = _PATTERN.fullmatch(text)
        # gRPC would take "unix:7000" for the path of a socket.
        if not match or int(match["port"]) > 65535 or match["host"] in ("unix", "unix-abstract"):
            raise UsageError(f"{flag}: expected HOST:PORT, such as 127.0.0.1:7000, got {text!r}")
        return cls(match["host"] or "127.0.0.1", int(match["port"]))

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.IPv4Address(self.host).is_loopback
        except ValueError:
            return self.host in ("localhost", "[::1]")

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"
