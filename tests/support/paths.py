"""Where the tests find the project's files."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
AGENTS = ROOT / "tests/support/agents"
FLIGHTS, AUDIT = ROOT / "cassettes/flights", ROOT / "cassettes/audit"
SAMPLES = ROOT.parent / "shared/samples"  # other tools' files, which are not part of the project
