"""Headless Chromium, driven over its DevTools pipe."""

import base64
import json
import os
import select
import shutil
import subprocess
import sys

# Chromium wants the pipe at descriptors 3 and 4, which Popen cannot arrange.
LAUNCHER = """
import fcntl, os, sys
ends = [fcntl.fcntl(int(end), fcntl.F_DUPFD, 10) for end in sys.argv[1:3]]
os.dup2(ends[0], 3), os.dup2(ends[1], 4)
os.execv(sys.argv[3], sys.argv[3:])
"""
FLAGS = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
]
PATIENCE_SECONDS = 120


class Browser:
    def __init__(self, folder):
        program = shutil.which("chromium") or shutil.which("google-chrome")
        assert program, "the browser tests need chromium on PATH"
        their_input, self.input = os.pipe()
        self.output, their_output = os.pipe()
        ends = [their_input, their_output]
        profile = f"--user-data-dir={folder / 'profile'}"
        self.process = subprocess.Popen(
            [sys.executable, "-c", LAUNCHER, *map(str, ends), program, *FLAGS, profile],
            pass_fds=ends,
            stderr=subprocess.DEVNULL,
        )
        for end in ends:
            os.close(end)
        self.buffer, self.events, self.calls, self.session = b"", [], 0, {}
        self.downloads = folder / "downloads"
        self.call("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(self.downloads))
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Network", "Runtime", "Log"):
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.buffer:
            assert select.select([self.output], [], [], PATIENCE_SECONDS)[0], "the browser hangs"
            more = os.read(self.output, 1 << 20)
            assert more, "the browser has ended"
            self.buffer += more
        text, self.buffer = self.buffer.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": params, **self.session}
        os.write(self.input, json.dumps(request).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, page, width=1400, height=900):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.events.clear()
        self.call("Page.navigate", url=page.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()
        self.settle()

    def run(self, script):
        reply = self.call(
            "Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def settle(self):
        """Waits until the plots in view have been drawn."""
        for _ in range(3):
            self.run("new Promise(requestAnimationFrame)")

    def download(self, script):
        """Runs a script that saves one file, and waits for that."""

        def saved():
            return sum(
                event["state"] == "completed" for event in self.seen("Page.downloadProgress")
            )

        before = saved()
        self.run(script)
        while saved() == before:
            self.receive()

    def complaints(self):
        logged = [
            entry for entry in self.seen("Log.entryAdded") if entry["entry"]["level"] == "error"
        ]
        return self.seen("Runtime.exceptionThrown") + logged

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    def close(self):
        # The end of its pipe tells it to leave.
        os.close(self.input)
        try:
            self.process.wait(PATIENCE_SECONDS)
        finally:
            self.process.kill()
            os.close(self.output)
