from replay.cassette import records as r
from replay.viewer.signs import signs
from replay.viewer.timeline import timeline
from tests.support.cassettes import TAB, CassetteBuilder


def test_the_end_shows_the_tab_that_checks_read(run):
    run.page("<p>Shop</p>").act("click").page("<p>Help</p>", "http://site.test/help", tab="help")
    run.add(r.Message(number=1, role="assistant", text="I see"), r.TargetClosed(target="help"))
    trial = run.wait(2).end()
    tabs = {row.id: row.tab for row in timeline(trial)}
    assert (tabs["message:1"], tabs["end"], trial.page().tab) == ("help", TAB, TAB)


def test_what_was_never_to_be_recorded_is_no_sign_of_trouble(cassette):
    trial = (
        CassetteBuilder(cassette, covers=[each for each in r.SUBJECTS if each != "moves"]).gap("dom").end()
    )
    assert [sign.evidence for sign in signs(trial, None)] == [["gap:1"]]
    tones = {row.id: row.tone for row in timeline(trial)}
    assert (tones["gap:1"], tones["gap:2"]) == ("warn", "")


def test_a_reply_that_the_page_did_not_read_is_no_failure(run):
    run.post("http://site.test/saved").post("http://site.test/lost").add(
        r.ResponseReceived(request=1, status=204),
        *(r.RequestEnded(request=number, error="net::ERR_ABORTED") for number in (1, 2)),
    )
    rows = [(row.note.split()[0], row.tone) for row in timeline(run.end()) if row.label == "POST"]
    assert rows == [("204", ""), ("net::ERR_ABORTED", "bad")]


def test_a_socket_message_is_shown_with_its_effect(run):
    run.add(
        r.RequestSent(number=1, method="GET", url="ws://site.test/", type="WebSocket", tab=TAB),
        r.Blob(number=1, data=b"buy"),
        r.SocketMessage(request=1, sent=True, body=1),
    ).effect("network", "websocket.send", target="ws://site.test/")
    (sent,) = (row for row in timeline(run.end()) if row.id == "effect:1")
    assert [each.bodies for each in sent.sections if each.title == "Message"] == [[1]]


def test_a_steps_write_is_not_lost_among_the_files_that_it_loaded(run):
    run.page("<p>Shop</p>").act("click").post("http://site.test/cart")
    for number in range(2, 9):
        url = f"http://site.test/{number}.js"
        run.add(r.RequestSent(number=number, method="GET", url=url, type="Script", tab=TAB))
    (click,) = (row for row in timeline(run.end()) if row.id == "action:1")
    assert [(len(each.links), each.folded) for each in click.sections if each.links] == [
        (1, False),
        (7, True),
    ]
