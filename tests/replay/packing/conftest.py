import random

import pytest

from replay.cassette.records import Blob
from tests.support.cassettes import CassetteBuilder


def prose(seed, words):
    draw = random.Random(seed)
    return " ".join("".join(draw.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(words))


@pytest.fixture
def runs(tmp_path):
    """Four runs with one script in common, and a reply and a page that differ in a word. The last one fails."""
    script, reply, page = prose("script", 6000), prose("reply", 1500), prose("page", 1500)
    for n in range(4):
        run = CassetteBuilder(tmp_path / f"runs/{n}.cassette", case="a")
        run.page(f"<p>{page}</p><h1>Run {n}</h1>").call("wrong" if n == 3 else "save", {"n": n})
        run.add(Blob(number=1, data=script.encode(), mime="text/javascript"))
        run.add(Blob(number=2, data=f"{reply[:5000]} run {n} {reply[5000:]}".encode(), mime="text/html"))
        run.add(Blob(number=3, data=b"small")).end()
    (tmp_path / "suite.yaml").write_text("cases: [{id: a, checks: [{called: save}]}]")
    return tmp_path / "runs"
