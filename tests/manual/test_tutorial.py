"""The tutorial works from its own text: each command exits as it says, and prints what it shows."""

import os
import re
import sys
from contextlib import ExitStack
from pathlib import Path

from tests.manual.commands import assert_serves, run_line, serving
from tests.manual.examples import TUTORIAL, fenced


def test_the_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("BROWSER", "true")
    port = printed = ""
    with ExitStack() as site:
        for language, text in fenced(TUTORIAL):
            if language == "python":
                Path("agent.py").write_text(text, "utf-8")
                continue
            for line in text.splitlines():
                if language == "text":
                    assert line.strip() in printed
                elif "--site" in line:
                    said = site.enter_context(serving(line.replace("3000", "0")))
                    port = re.search(r":(\d+)/", said)[1]
                elif line.startswith("cdprecorder view"):
                    assert_serves(line)
                elif not line.startswith("pip "):
                    if line.startswith("cdprecorder show"):
                        site.close()
                    ran = run_line(line.replace("3000", port))
                    printed = ran.stdout
                    assert ran.returncode == line.endswith("# exits with 1"), (line, printed, ran.stderr)
    assert any(Path("report-trials").iterdir())
