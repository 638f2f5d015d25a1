// Stagehand, from the folder that it is installed in: `stagehand_agent.mjs FOLDER act|agent PROMPT`.
import { createRequire } from "node:module";

const [folder, how, prompt] = process.argv.slice(2);
const { Stagehand } = createRequire(`${folder}/`)("@browserbasehq/stagehand");
const stagehand = new Stagehand({
  env: "LOCAL",
  disableAPI: true,
  disablePino: true,
  verbose: 0,
  localBrowserLaunchOptions: { cdpUrl: process.env.CDP_WS_URL },
  model: { modelName: "openai/scripted", baseURL: process.env.OPENAI_BASE_URL, apiKey: "unused" },
});
await stagehand.init();
if (how === "agent") {
  console.log((await stagehand.agent({ mode: "dom" }).execute({ instruction: prompt, maxSteps: 8 })).message);
} else {
  for (const step of prompt.split(", ")) await stagehand.act(step);
  console.log((await stagehand.extract("the outcome")).extraction);
}
process.exit(0);
