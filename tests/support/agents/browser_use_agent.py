"""browser-use, run by the Python of its own environment: `browser_use_agent.py PROMPT`."""

import asyncio
import os
import sys

# Nothing may leave this machine.
os.environ |= {
    "ANONYMIZED_TELEMETRY": "false",
    "BROWSER_USE_CLOUD_SYNC": "false",
    "BROWSER_USE_VERSION_CHECK": "false",
    "BROWSER_USE_DISABLE_EXTENSIONS": "1",
    "BROWSER_USE_CALCULATE_COST": "false",
    "BROWSER_USE_LOGGING_LEVEL": "result",
}

from browser_use import Agent, Browser, ChatOpenAI

model = ChatOpenAI(model="gpt-6.1-sol")
agent = Agent(sys.argv[1], model, browser=Browser(cdp_url=os.environ["CDP_URL"]))
print(asyncio.run(agent.run(max_steps=8)).final_result())
