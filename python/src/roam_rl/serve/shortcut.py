"""A Unix socket that carries a stream's messages to a client of the same user and machine.

gRPC passes each message through several threads, which costs more than most simulators' steps.
`SimulateRequest.Open.shortcut` states the contract.
"""

import contextlib
import os
import socket
import struct
import sys
from collections.abc import Callable

from google.protobuf.message import Message

LARGEST_MESSAGE_BYTES = 64 << 10
_CREDENTIALS = struct.Struct("iII")  # The process, its user and its group.


class Shortcut:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection

    @classmethod
    def take(cls, port: int, name: str) -> "Shortcut | None":
        """None unless this user listens under that name, for a server on `port`."""
        if sys.platform != "linux":
            return None
        connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        connection.setblocking(False)
        with contextlib.suppress(OSError):
            # The prefix keeps a client from aiming this server at other sockets.
            connection.connect(f"\0roam-shortcut-{port}-{name}")
            peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
            # Any user of the machine can see the name, and would otherwise get past the token.
            if _CREDENTIALS.unpack(peer)[1] == os.geteuid():
                return cls(connection)
        connection.close()
        return None

    def fileno(self) -> int:
        return self._connection.fileno()

    def relay(self, answer: Callable[[bytes], Message]) -> bool:
        """Answers the request that has arrived. False if the client has gone, or reads nothing."""
        try:
            request = self._connection.recv(LARGEST_MESSAGE_BYTES)
        except OSError:
            return False
        if not request:
            return False
        response = answer(request).SerializeToString()
        try:
            self._connection.send(response, socket.MSG_NOSIGNAL)
        except OSError:
            return False
        return True

    def hang_up(self) -> None:
        """From any thread. Unlike closing, it also reaches the copies that forked workers hold."""
        with contextlib.suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.hang_up()
        self._connection.close()
