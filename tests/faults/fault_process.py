"""One real process: its log, its metrics, and the ways to disturb it."""

import contextlib
import os
import re
import signal
import subprocess
import threading
import time
import urllib.request
from pathlib import Path

PATIENCE_SECONDS = 120


def wait_until(condition, what="a condition"):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


class Process:
    def __init__(self, words, variables):
        self.words = [str(word) for word in words]
        self.address = None
        self.log = ""  # Standard output and error.
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("ROAM_")}
        self._popen = subprocess.Popen(
            self.words,
            env=inherited | {name: str(value) for name, value in variables.items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        self.pid = self._popen.pid
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self._popen.stdout as lines:
            for line in lines:
                self.log += line

    @property
    def running(self):
        return self._popen.poll() is None

    def wait(self):
        code = self._popen.wait(PATIENCE_SECONDS)
        self._reader.join(PATIENCE_SECONDS)
        return code

    def await_log(self, pattern, after=0):
        """Returns the match. `after` is an earlier length of the log."""

        def search():
            ended = not self._reader.is_alive()
            match = re.search(pattern, self.log[after:])
            assert match or not ended, f"it ended without logging {pattern!r}"
            return match

        return wait_until(search, f"{pattern!r} in the log of {self.pid}")

    def metrics_page(self):
        url = self.await_log(r"metrics on (http://\S+)")[1]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(url, timeout=PATIENCE_SECONDS) as page:
            return page.read().decode()

    def metric(self, name, **labels):
        pairs = ",".join(f'{key}="{value}"' for key, value in labels.items())
        series = f"{name}{{{pairs}}}" if labels else name
        match = re.search(rf"^{re.escape(series)} (\S+)$", self.metrics_page(), re.MULTILINE)
        assert match, f"there is no {series}"
        return float(match[1])

    def await_metric(self, name, at_least, **labels):
        wait_until(lambda: self.metric(name, **labels) >= at_least, f"{name} {labels} {at_least}")

    def proc(self, name):
        return Path(f"/proc/{self.pid}/{name}").read_text()

    def open_files(self):
        return len(list(Path(f"/proc/{self.pid}/fd").iterdir()))

    def children(self):
        """Their command lines, by their ids."""
        found = {}
        for task in Path(f"/proc/{self.pid}/task").iterdir():
            with contextlib.suppress(OSError):  # Threads and children come and go.
                for child in (task / "children").read_text().split():
                    found[int(child)] = Path(f"/proc/{child}/cmdline").read_text().split("\0")
        return found

    def signal(self, number):
        self._popen.send_signal(number)

    def freeze(self):
        self.signal(signal.SIGSTOP)

    def thaw(self):
        self.signal(signal.SIGCONT)

    def kill(self):
        self._popen.kill()
        self.wait()

    def terminate(self):
        """Returns the exit code."""
        self._popen.terminate()
        return self.wait()

    @contextlib.contextmanager
    def slowed(self):
        """Lets it run for a fiftieth of the time, in pauses that no timeout notices."""
        done = threading.Event()

        def stutter():
            while not done.is_set():
                self.freeze()
                done.wait(0.25)
                self.thaw()
                done.wait(0.005)

        thread = threading.Thread(target=stutter)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
