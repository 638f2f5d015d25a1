// The Vercel AI SDK with the tools of an MCP server: `ai_sdk.mjs openai|anthropic PROMPT SERVER...`.
import { anthropic } from "@ai-sdk/anthropic";
import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport as Stdio } from "@ai-sdk/mcp/mcp-stdio";
import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText } from "ai";

const [provider, prompt, command, ...args] = process.argv.slice(2);
const server = await createMCPClient({ transport: new Stdio({ command, args, env: process.env }) });
if (provider === "anthropic") {
  const tools = await server.tools();
  console.log(await streamText({ model: anthropic("claude-sonnet-5-5"), prompt, tools, stopWhen: stepCountIs(8) }).text);
} else {
  // A step at a time, since a server's tools change with the page.
  const messages = [{ role: "user", content: prompt }];
  let step;
  do {
    step = await generateText({ model: openai("gpt-6.1-sol"), messages, tools: await server.tools() });
    messages.push(...step.response.messages);
  } while (step.toolCalls.length);
  console.log(step.text);
}
await server.close();
