"""An agent that speaks CDP itself."""

from contextlib import contextmanager

from tests.support.clients import raw_client

_KEY_CODES = {"Delete": 46, "Enter": 13}
_MODIFIERS = {"Control": 2}


@contextmanager
def raw_agent(recorder, url):
    with raw_client(recorder.cdp_ws_url) as client:
        targets = client.send("Target.getTargets")["targetInfos"]
        [tab] = [each["targetId"] for each in targets if (each["type"], each["url"]) == ("page", url)]
        client.attach(tab)
        client.send("Page.enable")
        agent = _Agent(client)
        yield lambda verb, *arguments: getattr(agent, verb)(*arguments)


class _Agent:
    def __init__(self, client):
        self.client, self.send, self.evaluate = client, client.send, client.evaluate

    def _node(self, selector):
        root = self.send("DOM.getDocument", depth=0)["root"]["nodeId"]
        return self.send("DOM.querySelector", nodeId=root, selector=selector)["nodeId"]

    def _point(self, selector):
        left, top, *_ = self.send("DOM.getBoxModel", nodeId=self._node(selector))["model"]["border"]
        return {"x": left + 10, "y": top + 10}

    def _mouse(self, kind, point, **more):
        self.send("Input.dispatchMouseEvent", type=kind, **point, **more)

    def look(self):
        self.send("DOM.getOuterHTML", nodeId=self._node("#title"))
        self.send("Accessibility.getFullAXTree")
        self.evaluate("document.title")

    def hover(self, selector):
        self._mouse("mouseMoved", self._point(selector))

    def click(self, selector, button="left", times=1):
        point = self._point(selector)
        for count in range(1, times + 1):
            for kind in ("mousePressed", "mouseReleased"):
                self._mouse(kind, point, button=button, clickCount=count)

    def double_click(self, selector):
        self.click(selector, times=2)

    def right_click(self, selector):
        self.click(selector, button="right")

    def drag(self, source, target):
        start, end = self._point(source), self._point(target)
        self._mouse("mousePressed", start, button="left", clickCount=1)
        self._mouse("mouseMoved", end, button="left", buttons=1)
        self._mouse("mouseReleased", end, button="left", clickCount=1)

    def wheel(self, selector):
        self._mouse("mouseWheel", self._point(selector), deltaX=0, deltaY=120)

    def tap(self, selector):
        self.send("Input.dispatchTouchEvent", type="touchStart", touchPoints=[self._point(selector)])
        self.send("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def type(self, text):
        for letter in text:
            self.send("Input.dispatchKeyEvent", type="char", text=letter)

    def insert_text(self, text):
        self.send("Input.insertText", text=text)

    def press(self, key, *modifiers):
        code, held = _KEY_CODES.get(key) or ord(key.upper()), sum(map(_MODIFIERS.get, modifiers))
        for kind in ("rawKeyDown", "keyUp"):
            self.send(
                "Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code, modifiers=held
            )

    def select(self, selector, option):
        """As a user would with the keyboard: the option's first letter chooses it."""
        self.send("DOM.focus", nodeId=self._node(selector))
        self.type(option[0])

    def resize(self, width, height):
        self.send(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )

    def dark_mode(self):
        self.send("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "dark"}])

    def upload(self, selector, path):
        self.send("DOM.setFileInputFiles", nodeId=self._node(selector), files=[path])

    def click_and_accept(self, selector):
        press = {**self._point(selector), "button": "left", "clickCount": 1}
        self._mouse("mousePressed", press)
        released = self.client.post("Input.dispatchMouseEvent", type="mouseReleased", **press)
        self.client.event("Page.javascriptDialogOpening")
        self.send("Page.handleJavaScriptDialog", accept=True)
        self.client.reply(released)

    def call(self, name):
        self.send("WebMCP.enable")
        self.client.call(name)

    def goto(self, url):
        self.client.events.clear()
        new_document = "loaderId" in self.send("Page.navigate", url=url)
        self.client.event("Page.loadEventFired" if new_document else "Page.navigatedWithinDocument")

    def follow(self, selector):
        self.client.events.clear()
        self.click(selector)
        self.client.event("Page.loadEventFired")

    def back(self):
        history = self.send("Page.getNavigationHistory")
        self.client.events.clear()
        self.send(
            "Page.navigateToHistoryEntry", entryId=history["entries"][history["currentIndex"] - 1]["id"]
        )
        self.client.event("Page.navigatedWithinDocument")

    def close_tab(self):
        self.send("Target.closeTarget", browser=True, targetId=self.client.tab)
