"""Where each client is installed, and at which version."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.harness import ROOT, peer

AGENTS = Path(__file__).with_name("agents")
_NODE = ROOT / ".bench/clients-node"
_NODE_PACKAGES = (
    "@browserbasehq/stagehand",
    "@playwright/mcp",
    "chrome-devtools-mcp",
    "ai",
    "@ai-sdk/anthropic",
    "@ai-sdk/openai",
    "@ai-sdk/mcp",
    "zod",
)


def _output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def python_with(package, *others):
    return peer(f"clients-{package}", package, *others) / "python"


def _node_modules():
    if not shutil.which("npm") or int(_output("node", "-p", "parseInt(process.versions.node)")) < 22:
        sys.exit("these clients need npm and Node 22.18 or later on PATH")
    if not (_NODE / "installed").exists():
        print("Installing the clients for Node...", file=sys.stderr)
        _NODE.mkdir(parents=True, exist_ok=True)
        _output("npm", "install", "--prefix", _NODE, "--no-audit", "--no-fund", *_NODE_PACKAGES)
        (_NODE / "installed").touch()
    return _NODE / "node_modules"


def node_script(name):
    """Node looks for a script's imports beside it."""
    return ["node", shutil.copy(AGENTS / name, _node_modules().parent)]


def node_program(name):
    return _node_modules() / ".bin" / name


def version_of(package):
    if package in _NODE_PACKAGES:
        return json.loads((_node_modules() / package / "package.json").read_text())["version"]
    return _output(
        python_with(package), "-c", f"import importlib.metadata as m; print(m.version({package!r}))"
    )
