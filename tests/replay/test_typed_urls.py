import pytest

from replay.errors import InputError
from replay.text.urls import bare_url, require_whole_url, with_bare_urls


@pytest.mark.parametrize(
    ("url", "bare"),
    [
        ("http://bob:p@ss@h:1/@a?mail=a@b&token=S#S", "http://h:1/@a"),
        ("bob:S@h:1?token=S S", "h:1"),
        ("ws://[::1]:1/a#S@", "ws://[::1]:1/a"),
        ("http://bob:S/S@h/", "http://…"),
        ("http://bob:S#S@h/", "http://…"),
        ("about:blank", "about:blank"),
        ("", ""),
    ],
)
def test_a_url_in_a_message_keeps_only_its_host_and_path(url, bare):
    assert bare_url(url) == bare


def test_the_text_around_a_url_is_kept():
    text = "url='ws://a:S@h/?t=S', http://h/a#S: why? Use http:// or https://"
    assert with_bare_urls(text) == "url='ws://h/', http://h/a: why? Use http:// or https://"


def test_a_whole_url_starts_with_a_scheme():
    for url in "HTTP://h", "file:/a", "file:///a", "data:text/html,a", "about:blank":
        require_whole_url(url)
    for url in "localhost:3000", "h/?next=http://h", "/a":
        with pytest.raises(InputError, match="start it with http://"):
            require_whole_url(url)
