// Stagehand 4: `stagehand.mjs PROMPT URL`. A model that is given by name has no base URL, so this one is a function.
import { openai } from "@ai-sdk/openai";
import { localBrowser, Stagehand } from "@browserbasehq/stagehand";
import { generateText, jsonSchema, Output } from "ai";

async function generate({ systemPrompt, messages, responseFormat }) {
  const { text, output } = await generateText({
    model: openai("gpt-6.1-sol"),
    system: systemPrompt,
    messages: messages.map(({ role, content }) => ({ role, content: [content].flat() })),
    output: Output.object({ schema: jsonSchema(responseFormat.schema) }),
  });
  return { role: "assistant", content: { type: "text", text }, outputFormat: "json_schema", structuredContent: output };
}

const browser = await localBrowser.connect({ cdpUrl: process.env.CDP_URL });
const stagehand = await Stagehand.create({ browser, model: { generate } });
const [page] = await browser.context.pages();
await page.goto(process.argv[3]);
for (const step of process.argv[2].split(", ")) await stagehand.act(step);
console.log((await stagehand.extract("the outcome")).data.extraction);
await stagehand.close();
await browser.close();
