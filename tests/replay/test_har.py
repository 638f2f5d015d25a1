import json

from replay.cassette.records import RequestSent, ResponseReceived
from replay.exports.har import har


def test_cookies_are_listed_as_the_headers_have_them(run):
    given = "theme=dark; Path=/; Expires=Fri, 01 Jan 2027 00:00:00 GMT; Secure\nseen=1; Expires=soon"
    run.add(
        RequestSent(
            number=1, method="GET", url="http://shop.test/", headers=[("Cookie", "a=1; sid=s3cretSession0")]
        ),
        ResponseReceived(request=1, status=200, headers=[("Set-Cookie", given)]),
    )
    [entry] = json.loads("".join(har(run.end())))["log"]["entries"]
    assert entry["request"]["cookies"] == [
        {"name": "a", "value": "1"},
        {"name": "sid", "value": "[redacted:1]"},
    ]
    theme, seen = entry["response"]["cookies"]
    assert (theme["path"], theme["expires"], theme["secure"]) == ("/", "2027-01-01T00:00:00+00:00", True)
    assert seen == {"name": "seen", "value": "1", "httpOnly": False, "secure": False}
