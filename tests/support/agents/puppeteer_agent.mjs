// A scripted agent. Its only tie to the recorder is CDP_URL.
const [version, url] = process.argv.slice(2);
const { default: puppeteer } = await import(version);

const browser = await puppeteer.connect({ browserURL: process.env.CDP_URL });
const page = await browser.newPage();
await page.goto(url);
while (page.webmcp.tools().length < 2) await new Promise((resolve) => page.webmcp.once("toolsadded", resolve));
const add = page.webmcp.tools().find((tool) => tool.name === "add");
const { output } = await add.execute({ a: 2, b: 3 });
await page.type("#note", "thanks");
await page.click("#save");
console.log(JSON.stringify({ tools: page.webmcp.tools().map((tool) => tool.name), output }));
await browser.close();
