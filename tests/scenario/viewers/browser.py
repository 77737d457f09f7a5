"""Headless Chromium, driven through the DevTools protocol on a pair of pipes."""
import json
import os
import select
import signal
import subprocess

from harness.tools import chromium

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"]


class Browser:
    """events holds what the page has reported since it was opened."""

    def __init__(self, folder):
        program = chromium()
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        self.popen = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *FLAGS,
             *sandbox, f"--user-data-dir={folder}"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, start_new_session=True)
        self.events, self._unread, self._number, self._session = [], b"", 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setDeviceMetricsOverride", width=1280, height=1600,
                  deviceScaleFactor=1, mobile=False)

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self.popen.stdout], [], [], 120)[0], "chromium is silent"
            data = self.popen.stdout.read(1 << 20)
            assert data, "chromium ended"
            self._unread += data
        message, self._unread = self._unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        self._number += 1
        request = {"id": self._number, "method": method, "params": params} | self._session
        self.popen.stdin.write(json.dumps(request).encode() + b"\0")
        while (reply := self._receive()).get("id") != self._number:
            assert reply.get("method") != "Page.javascriptDialogOpening", reply
        assert "result" in reply, reply
        return reply["result"]

    def seen(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]

    def open(self, path, scheme="light"):
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events = []
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self._receive()

    def value(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                          awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(e => e.textContent)")

    def press(self, selector, text):
        """Clicks the one of the selector's elements that has this text."""
        index = self.texts(selector).index(text)
        self.value(f"document.querySelectorAll({selector!r})[{index}].click()")

    def type(self, selector, text):
        self.value(f"document.querySelector({selector!r}).select()")
        self.call("Input.insertText", text=text)

    def point(self, selector, x, y, click=False):
        """Moves the mouse to a share x of an element's width, y pixels from its top."""
        box = self.value(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")
        at = {"x": box["x"] + x * box["width"], "y": box["y"] + y}
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **at)
        for kind in ("mousePressed", "mouseReleased") if click else ():
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **at)

    def close(self):
        os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.communicate()
