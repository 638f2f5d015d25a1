import json
import math

import pytest

from cdprecorder import InputError
from cdprecorder.browser.storage_state import read_storage_state

COOKIE = {"name": "sid", "value": "a", "domain": "localhost", "path": "/", "expires": -1, "sameSite": "Lax"}


def read(folder, *cookies):
    (path := folder / "state.json").write_text(json.dumps({"cookies": cookies}))
    return read_storage_state(path)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("expires", math.nan),
        ("expires", math.inf),
        ("expires", "soon"),
        ("value", None),
        ("secure", "true"),
        ("sameSite", "no_restriction"),
        ("name", ...),
        ("domain", ...),
    ],
)
def test_a_bad_cookie_is_named_with_its_field(tmp_path, field, value):
    cookie = {name: each for name, each in (COOKIE | {field: value}).items() if each is not ...}
    with pytest.raises(InputError, match=r"state\.json .*cookies\[1\]") as refusal:
        read(tmp_path, COOKIE, cookie)
    assert field in str(refusal.value)


def test_what_playwright_writes_is_taken(tmp_path):
    partitioned = COOKIE | {"expires": 1.9e9, "partitionKey": "http://a", "_crHasCrossSiteAncestor": False}
    state = read(tmp_path, partitioned, {"name": "", "value": "b", "url": "http://localhost"})
    assert [cookie.value for cookie in state.cookies] == ["a", "b"]
