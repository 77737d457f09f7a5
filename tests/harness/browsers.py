"""Headless Chromium and Firefox behind one interface. Neither may reach the network."""
import base64
import json
import os
import select
import signal
import socket
import subprocess
import time

from harness.tools import chromium, firefox

TIMEOUT_S = 120

CHROMIUM_FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND"]

FIREFOX_PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "browser.region.network.url": "",
    "browser.startup.page": 0,
    **dict.fromkeys([
        "app.normandy.enabled", "app.update.enabled", "browser.newtabpage.enabled",
        "browser.region.update.enabled", "browser.safebrowsing.downloads.enabled",
        "browser.safebrowsing.malware.enabled", "browser.safebrowsing.phishing.enabled",
        "browser.search.update", "datareporting.healthreport.uploadEnabled",
        "datareporting.policy.dataSubmissionEnabled", "dom.ipc.processPrelaunch.enabled",
        "dom.push.connection.enabled", "extensions.getAddons.cache.enabled",
        "extensions.systemAddon.update.enabled", "extensions.update.enabled",
        "media.gmp-manager.updateEnabled", "network.captive-portal-service.enabled",
        "network.connectivity-service.enabled", "toolkit.telemetry.enabled"], False),
}

# Each key's code in Chromium, and its character in WebDriver.
KEYS = {"Enter": (13, "\ue007"), "Escape": (27, "\ue00c"), "ArrowRight": (39, "\ue014"),
        "ArrowDown": (40, "\ue015")}


class Browser:
    """A subclass has navigate(), value(), resize(), point(), key() and screenshot()."""

    popen: subprocess.Popen

    def open(self, path, fragment=""):
        """Loads a page of cprof's afresh, and waits for it to be drawn."""
        self.navigate("about:blank")
        self.navigate(f"{path.as_uri()}#{fragment}")
        self.value("""new Promise(done => {
            window.faults = [];
            addEventListener("error", event => faults.push(event.message));
            addEventListener("securitypolicyviolation", event => faults.push(event.blockedURI));
            const look = () => document.querySelector("#view > :not(noscript)") ? done() :
                setTimeout(look, 5);
            look();
        })""")

    def each(self, selector, expression):
        """The value of an expression of `e`, for each of the selector's elements."""
        return self.value(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {expression})")

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def press(self, selector, text=""):
        """Clicks the first of the selector's elements whose text starts so."""
        index = [found.startswith(text) for found in self.texts(selector)].index(True)
        element = f"document.querySelectorAll({json.dumps(selector)})[{index}]"
        # After a drag, d3 swallows clicks until a timer of its own has run.
        self.value("new Promise(done => setTimeout(done))")
        self.value(f"(e => void (e.focus(), e.click()))({element})")

    def enter(self, selector, value):
        """Gives a field or a menu a value."""
        assert self.each(selector, f"""(e.focus(), e.value = {json.dumps(value)},
            ["input", "change"].map(name => e.dispatchEvent(new Event(name))),
            e.value)""") == [value]

    def back(self):
        self.value("""new Promise(done => {
            addEventListener("hashchange", () => done(), {once: true});
            history.back();
        })""")

    def place(self, selector, x, y):
        """The point at a share x of an element's width, and y pixels from its top."""
        box = self.each(selector, "e.getBoundingClientRect().toJSON()")[0]
        return {"x": int(box["x"] + x * box["width"]), "y": int(box["y"] + y)}

    def close(self):
        os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.communicate()


class Chromium(Browser):
    """Driven through the DevTools protocol, on a pair of pipes."""

    def __init__(self, folder):
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        self.popen = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", chromium(),
             *CHROMIUM_FLAGS, "--remote-debugging-pipe", *sandbox, f"--user-data-dir={folder}"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, start_new_session=True)
        self.events, self._unread, self._number, self._session = [], b"", 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network"):
            self.call(f"{domain}.enable")
        self.resize(1280, 1000)

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self.popen.stdout], [], [], TIMEOUT_S)[0], "chromium is silent"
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

    def seen(self, method):
        """What the page has reported since it was opened."""
        return [event["params"] for event in self.events if event.get("method") == method]

    def navigate(self, url):
        self.events = []
        self.call("Page.navigate", url=url)
        while not self.seen("Page.loadEventFired"):
            self._receive()

    def value(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                          awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def point(self, start, end=None):
        """Moves the mouse; with an end, it presses there and lets go at the end."""
        steps = [("mouseMoved", start, 0)]
        if end:
            steps += [("mousePressed", start, 1), ("mouseMoved", end, 1), ("mouseReleased", end, 0)]
        for kind, at, buttons in steps:
            self.call("Input.dispatchMouseEvent", type=kind, buttons=buttons, clickCount=1, **at,
                      button="left" if buttons or kind == "mouseReleased" else "none")

    def key(self, name):
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=name,
                      windowsVirtualKeyCode=KEYS[name][0], text="\r" if name == "Enter" else "")

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])


class Firefox(Browser):
    """Driven through Marionette, on loopback."""

    def __init__(self, folder):
        (folder / "user.js").write_text("".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
            for name, value in FIREFOX_PREFERENCES.items()))
        self.popen = subprocess.Popen(
            [firefox(), "--headless", "--marionette", "--no-remote", "--profile", folder],
            env=os.environ | {"HOME": str(folder), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1",
                              "MOZ_CRASHREPORTER_DISABLE": "1"},
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)
        port, deadline = folder / "MarionetteActivePort", time.monotonic() + TIMEOUT_S
        while not (port.exists() and port.read_text().strip()):
            assert self.popen.poll() is None and time.monotonic() < deadline, "no firefox"
            time.sleep(0.05)
        self._stream = socket.create_connection(
            ("127.0.0.1", int(port.read_text())), TIMEOUT_S).makefile("rwb")
        self._receive()
        self.call("NewSession", timeouts={"script": 1000 * TIMEOUT_S})
        self.resize(1280, 1000)

    def _receive(self):
        size = b""
        while (byte := self._stream.read(1)) != b":":
            assert byte, "firefox ended"
            size += byte
        return json.loads(self._stream.read(int(size)))

    def call(self, command, **params):
        request = json.dumps([0, 1, f"WebDriver:{command}", params]).encode()
        self._stream.write(b"%d:%s" % (len(request), request))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result

    def navigate(self, url):
        self.call("Navigate", url=url)

    def value(self, expression):
        return self.call("ExecuteScript", script=f"return {expression}", args=[])["value"]

    def resize(self, width, height):
        self.call("SetWindowRect", width=width, height=height)

    def point(self, start, end=None):
        steps = [{"type": "pointerMove", **start}]
        if end:
            steps += [{"type": "pointerDown", "button": 0}, {"type": "pointerMove", **end},
                      {"type": "pointerUp", "button": 0}]
        self.call("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])

    def key(self, name):
        steps = [{"type": kind, "value": KEYS[name][1]} for kind in ("keyDown", "keyUp")]
        self.call("PerformActions", actions=[{"type": "key", "id": "keys", "actions": steps}])

    def screenshot(self):
        return base64.b64decode(self.call("TakeScreenshot", full=False)["value"])

    def close(self):
        self._stream.close()
        super().close()
