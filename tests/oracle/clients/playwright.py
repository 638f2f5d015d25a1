"""Playwright as the agent."""

from contextlib import contextmanager


@contextmanager
def playwright_agent(playwright, recorder, url):
    browser = playwright.chromium.connect_over_cdp(recorder.cdp_url)
    try:
        [page] = [page for page in browser.contexts[0].pages if page.url == url]
        page.set_default_timeout(15_000)
        agent = _Agent(page)
        yield lambda verb, *arguments: getattr(agent, verb)(*arguments)
    finally:
        browser.close()


class _Agent:
    def __init__(self, page):
        self.page = page
        self.click, self.double_click, self.hover = page.click, page.dblclick, page.hover
        self.type, self.insert_text = page.keyboard.type, page.keyboard.insert_text
        self.drag, self.select, self.upload = page.drag_and_drop, page.select_option, page.set_input_files
        self.evaluate, self.goto, self.back, self.close_tab = (
            page.evaluate,
            page.goto,
            page.go_back,
            page.close,
        )

    def look(self):
        self.page.title()
        self.page.inner_text("#title")
        self.page.screenshot(type="jpeg", clip={"x": 0, "y": 0, "width": 200, "height": 200})

    def right_click(self, selector):
        self.page.click(selector, button="right")

    def wheel(self, selector):
        self.page.hover(selector)
        self.page.mouse.wheel(0, 120)

    def tap(self, selector):
        # `page.tap` works only in a context that was made with touch, which the start page's was not.
        box = self.page.locator(selector).bounding_box()
        session = self.page.context.new_cdp_session(self.page)
        point = {"x": box["x"] + 10, "y": box["y"] + 10}
        session.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [point]})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def press(self, key, *modifiers):
        self.page.keyboard.press("+".join([*modifiers, key]))

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def dark_mode(self):
        self.page.emulate_media(color_scheme="dark")

    def click_and_accept(self, selector):
        self.page.once("dialog", lambda dialog: dialog.accept())
        self.page.click(selector)

    def call(self, name):
        self.page.webmcp.call_tool(name, {})

    def follow(self, selector):
        with self.page.expect_navigation():
            self.page.click(selector)
