"""Hosts in network namespaces, joined by links that can be cut or delayed. Needs root.

A link is a TUN device in each host and a thread that carries IP packets between them, so it needs
no netem, which not every kernel has. No device or route leads out of the namespaces.
"""

import collections
import fcntl
import os
import select
import struct
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

_TUNSETIFF, _IFF_TUN, _IFF_NO_PI = 0x400454CA, 0x0001, 0x1000


class Host:
    def __init__(self, name):
        self._name = f"roam-test-{os.getpid()}-{name}"
        self.prefix = ("ip", "netns", "exec", self._name)
        subprocess.run(["ip", "netns", "add", self._name], check=True)
        self._ip("link", "set", "lo", "up")

    def close(self):
        subprocess.run(["ip", "netns", "delete", self._name], check=True)

    def add_device(self, own_ip, peer_ip):
        """Returns the descriptor through which its packets pass."""
        name = "to" + peer_ip.replace(".", "")

        def create():
            with Path("/run/netns", self._name).open() as namespace:
                os.setns(namespace, os.CLONE_NEWNET)
            device = os.open("/dev/net/tun", os.O_RDWR)
            fcntl.ioctl(
                device, _TUNSETIFF, struct.pack("16sH22x", name.encode(), _IFF_TUN | _IFF_NO_PI)
            )
            return device

        with ThreadPoolExecutor(1) as thread:  # Only that thread enters the namespace.
            device = thread.submit(create).result()
        self._ip("address", "add", own_ip, "peer", peer_ip, "dev", name)
        self._ip("link", "set", name, "up")
        return device

    def _ip(self, *words):
        subprocess.run(["ip", "-netns", self._name, *words], check=True)


class Link:
    """While `cut`, it loses packets without a word. `delay` is in seconds, each way."""

    def __init__(self, host, ip, other_host, other_ip):
        self.cut, self.delay = False, 0.0
        ends = host.add_device(ip, other_ip), other_host.add_device(other_ip, ip)
        self._opposite = dict(zip(ends, reversed(ends), strict=True))
        self._closing = False
        self._carrier = threading.Thread(target=self._carry)
        self._carrier.start()

    def close(self):
        self._closing = True
        self._carrier.join()
        for device in self._opposite:
            os.close(device)

    def _carry(self):
        in_flight = collections.deque()
        while not self._closing:
            patience = max(in_flight[0][0] - time.monotonic(), 0) if in_flight else 0.1
            for device in select.select(list(self._opposite), [], [], patience)[0]:
                packet = os.read(device, 65536)
                if not self.cut:
                    due = time.monotonic() + self.delay
                    in_flight.append((due, self._opposite[device], packet))
            while in_flight and in_flight[0][0] <= time.monotonic():
                os.write(*in_flight.popleft()[1:])
