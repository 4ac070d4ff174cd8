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

from roam_rl.serve.errors import UndeliveredError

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
        with contextlib.suppress(OSError), contextlib.ExitStack() as unless_taken:
            connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
            unless_taken.enter_context(connection)
            # Files and connections need descriptors more.
            if connection.fileno() > os.sysconf("SC_OPEN_MAX") // 2:
                return None
            connection.setblocking(False)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, LARGEST_MESSAGE_BYTES)
            # The prefix keeps a client from aiming this server at other sockets.
            connection.connect(f"\0roam-shortcut-{port}-{name}")
            peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
            # Any user of the machine can see the name, and would otherwise get past the token.
            if _CREDENTIALS.unpack(peer)[1] == os.geteuid():
                unless_taken.pop_all()
                return cls(connection)
        return None

    def fileno(self) -> int:
        return self._connection.fileno()

    def relay(self, answer: Callable[[bytes], Message]) -> bool:
        """Answers the request that has arrived. False if the client has closed the socket."""
        try:
            request = self._connection.recv(LARGEST_MESSAGE_BYTES)
        except OSError:
            return False
        if not request:
            return False
        response = answer(request).SerializeToString()
        try:
            self._connection.send(response, socket.MSG_NOSIGNAL)
        except OSError as error:
            raise UndeliveredError(f"it could not send an answer: {error.strerror}") from None
        return True

    def hang_up(self) -> None:
        """From any thread. Unlike closing, it also reaches the copies that forked workers hold."""
        with contextlib.suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.hang_up()
        self._connection.close()
