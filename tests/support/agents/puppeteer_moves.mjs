// Runs each line of code that it is given, on a freshly loaded page.
const [version, url, ...moves] = process.argv.slice(2);
const { default: puppeteer } = await import(version);
const AsyncFunction = (async () => {}).constructor;

const browser = await puppeteer.connect({ browserURL: process.env.CDP_URL });
const context = await browser.createBrowserContext();
const page = await context.newPage();
page.on("dialog", (dialog) => dialog.accept());
for (const move of moves) {
  await page.goto(url);
  await new AsyncFunction("page", `await ${move}`)(page);
}
await context.close();
await browser.disconnect();
