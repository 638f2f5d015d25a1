"""Tries cdprecorder as this Python has it installed: every module, every command's help, and the demo."""

import importlib
import pkgutil
import subprocess
import sys
import tempfile

import cdprecorder
import replay
from cdprecorder.cli import COMMANDS

# Programs, and what needs pytest or an extra.
_NOT_IMPORTED = (
    "__main__",
    ".keeper",
    ".js_regex_worker",
    ".pytest_plugin",
    ".pytest_cases",
    ".mcp_server",
    ".exports.otlp",
    ".exports.spans",
)


def run(*arguments: str, folder: str) -> None:
    done = subprocess.run(
        [sys.executable, "-m", "cdprecorder", *arguments], cwd=folder, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(
            f"cdprecorder {' '.join(arguments)} exited with {done.returncode}\n{done.stdout}{done.stderr}"
        )


def main() -> None:
    modules = [
        module.name
        for package in (cdprecorder, replay)
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        if not module.name.endswith(_NOT_IMPORTED)
    ]
    for module in modules:
        importlib.import_module(module)
    with tempfile.TemporaryDirectory() as folder:
        run("--help", folder=folder)
        for command in COMMANDS:
            run(command, "--help", folder=folder)
        run("demo", "-o", "demo", folder=folder)
    print(f"{len(modules)} modules load, {len(COMMANDS)} commands give their help, and the demo runs.")


if __name__ == "__main__":
    main()
