"""The notes endpoint."""

from cdprecorder import Trial
from cdprecorder.proxy.notes import MAX_NOTE_BYTES
from tests.support.clients import http


def test_messages_the_answer_and_state_are_recorded(recording, cassette):
    notes = [
        {"role": "user", "text": "Yes"},
        {"role": "user", "text": "Yes"},
        {"role": "assistant", "text": "Half \ud83d"},
        {"state": {"cart": []}, "name": "before"},
        {"state": None, "answer": "Booked"},
    ]
    with recording() as recorder:
        assert [http(recorder.environment["CDPRECORDER_NOTES_URL"], "POST", note)[0] for note in notes] == [
            204
        ] * 5
    trial = Trial.open(cassette)
    assert [message.text for message in trial.conversation] == ["Yes", "Yes", "Half \ufffd"]
    assert (trial.answer, trial.state) == ("Booked", {"before": {"cart": []}, "after": None})


def test_bad_notes_are_refused_with_their_cause(recording, cassette, site):
    causes = [
        (b"", "bad note"),
        (b"[" * 100_000, "bad note"),
        ({}, "it says nothing"),
        ({"text": "Hi"}, "both `role` and `text`"),
        ({"role": "boss", "text": "Hi"}, "boss"),
        ({"anwser": "Hi"}, "anwser"),
        ({"trial": {}}, "use `serve`"),
    ]
    with recording() as recorder:
        url = recorder.environment["CDPRECORDER_NOTES_URL"]
        for note, cause in causes:
            status, text = http(url, "POST", note)
            assert (status, cause in text, text.count("\n")) == (400, True, 1), text
        assert http(url)[0] == 405
        assert http(url, "POST", {"answer": "Forged"}, {"Origin": site.url})[0] == 403
        assert http(url, "POST", {"answer": "x" * MAX_NOTE_BYTES})[0] == 413
    assert (Trial.open(cassette).conversation, Trial.open(cassette).answer) == ([], None)
