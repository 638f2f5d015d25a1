// Reads `[verb, ...arguments]` from each line, and answers with null or what went wrong.
import { createInterface } from "node:readline";
import puppeteer from "puppeteer-new";

let browser, page;

async function pointIn(selector) {
  const { x, y } = await (await page.$(selector)).boundingBox();
  return [x + 10, y + 10];
}

const VERBS = {
  async connect(browserURL, url, viewport) {
    const defaultViewport = viewport ? undefined : null;
    browser = await puppeteer.connect({ browserURL, defaultViewport, protocolTimeout: 15_000 });
    page = await (await browser.waitForTarget((target) => target.url() === url)).page();
    page.setDefaultTimeout(15_000);
  },
  disconnect: () => browser?.disconnect(),
  async look() {
    await page.title();
    await page.$eval("#title", (element) => element.textContent);
    await page.accessibility.snapshot();
  },
  click: (selector) => page.click(selector),
  double_click: (selector) => page.click(selector, { count: 2 }),
  right_click: (selector) => page.click(selector, { button: "right" }),
  hover: (selector) => page.hover(selector),
  async drag(source, target) {
    await page.hover(source);
    await page.mouse.down();
    await page.mouse.move(...(await pointIn(target)), { steps: 3 });
    await page.mouse.up();
  },
  async wheel(selector) {
    await page.hover(selector);
    await page.mouse.wheel({ deltaY: 120 });
  },
  tap: (selector) => page.tap(selector),
  type: (text) => page.keyboard.type(text),
  insert_text: (text) => page.keyboard.sendCharacter(text),
  async press(key, ...modifiers) {
    for (const modifier of modifiers) await page.keyboard.down(modifier);
    await page.keyboard.press(key);
    for (const modifier of modifiers) await page.keyboard.up(modifier);
  },
  select: (selector, option) => page.select(selector, option),
  evaluate: (script) => page.evaluate(script),
  resize: (width, height) => page.setViewport({ width, height }),
  dark_mode: () => page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]),
  upload: async (selector, path) => (await page.$(selector)).uploadFile(path),
  async click_and_accept(selector) {
    const accepted = new Promise((resolve) => page.once("dialog", (dialog) => resolve(dialog.accept())));
    await Promise.all([accepted, page.click(selector)]);
  },
  async call(name) {
    const find = () => page.webmcp.tools().find((tool) => tool.name === name);
    while (!find()) await new Promise((resolve) => page.webmcp.once("toolsadded", resolve));
    await find().execute({});
  },
  goto: (url) => page.goto(url),
  follow: (selector) => Promise.all([page.waitForNavigation(), page.click(selector)]),
  back: () => page.goBack(),
  close_tab: () => page.close(),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [verb, ...given] = JSON.parse(line);
  let timer;
  const tooLong = new Promise((_, reject) => (timer = setTimeout(reject, 30_000, "no end in 30 s")));
  const problem = await Promise.race([VERBS[verb](...given), tooLong]).then(
    () => null,
    (error) => `${verb}: ${error}`,
  );
  clearTimeout(timer);
  console.log(JSON.stringify(problem));
}
