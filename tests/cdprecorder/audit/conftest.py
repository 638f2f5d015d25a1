import json

import pytest

from tests.support.audited_site import by_tool
from tests.support.clients import run_cli


@pytest.fixture
def audit(tmp_path):
    def run(*arguments, tools=None):
        if tools is not None:
            (tmp_path / ".effectprint.json").write_text(json.dumps({"version": 1, "tools": tools}, indent=1))
        done = run_cli("audit", *arguments, "--cassettes=out", "--force", "-o", "report.json", cwd=tmp_path)
        assert done.returncode != 2 and "Traceback" not in done.stderr, done.stderr
        done.checks = by_tool(tmp_path / "report.json")
        return done

    return run
