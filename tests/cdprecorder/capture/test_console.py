from cdprecorder import Trial


def test_console_messages_and_page_errors(recorded_client, site, cassette):
    url = site.page("<script>console.warn('careful', 1, [2], {a: 'b'});\nnull.x</script>")
    with recorded_client(url):
        pass
    assert [
        (each.level, each.text.split("\n")[0], each.url, each.line) for each in Trial.open(cassette).console
    ] == [
        ("warning", 'careful 1 ["2"] {"a": "b"}', url, 1),
        ("exception", "TypeError: Cannot read properties of null (reading 'x')", url, 2),
    ]
