"""Prints pyproject.toml's requirements, or with --extras those of the users' extras, pinned to their lower bounds."""

import sys
import tomllib
from pathlib import Path


def lowest(requirement: str) -> str:
    wanted, semicolon, marker = requirement.partition(";")
    if ">=" not in wanted:
        sys.exit(f"{requirement} has no lower bound")
    return wanted.replace(">=", "==") + semicolon + marker


def main() -> None:
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [group for name, group in project["optional-dependencies"].items() if name != "dev"]
    for group in extras if "--extras" in sys.argv else [project["dependencies"]]:
        print(*map(lowest, group), sep="\n")


if __name__ == "__main__":
    main()
