from cdprecorder import Trial
from replay.cassette.records import ConsoleDetailed
from replay.timeline.item import item_details
from tests.support.clients import until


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


def test_a_logged_object_is_read_without_running_the_pages_code(recorded_client, site, cassette):
    url = site.page("""<meta charset=utf-8><script>
        const ran = [];
        console.log({a: new Proxy({}, {get: () => ran.push("get"), ownKeys: () => (ran.push("keys"), [])})});
        console.log({a: {get [Symbol.toStringTag]() { ran.push("tag") }}});
        console.log("saved", {a: {
            list: [{name: "café"}], when: new Date(0), why: new Error("late"), get total() { ran.push("total") },
            password: {value: "hunter2" + "-Zq7Lm2"},
        }});
    </script>""")
    with recorded_client(url) as client:
        until(lambda: Trial.open(cassette).records(ConsoleDetailed))
        assert client.evaluate("ran") == []
    trial = Trial.open(cassette)
    assert item_details(trial, trial.console[2])["objects"] == [
        {
            "a": {
                "list": [{"name": "café"}],
                "when": "1970-01-01T00:00:00.000Z",
                "why": "Error: late",
                "total": "…",
                "password": {"value": "[redacted:1]"},
            }
        }
    ]
