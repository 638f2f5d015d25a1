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
