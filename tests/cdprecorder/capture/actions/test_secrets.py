"""What a step carries is redacted like anything else."""

import pytest

from cdprecorder import Trial
from tests.support.cassette_bytes import everything_in
from tests.support.steps import serve_controls

WORD = "marzipan4Lantern"


@pytest.mark.parametrize("options", [{"metadata_only": True}, {"secrets": [WORD]}], ids=str)
def test_nothing_is_left_of_scripts_arguments_files_and_dialogs(recorded_page, site, cassette, options):
    with recorded_page(serve_controls(site), **options) as page:
        page.on("dialog", lambda dialog: dialog.accept(WORD))
        page.evaluate(f"window.kept = '{WORD}'")
        page.evaluate("(given) => { window.kept = given }", {"note": WORD, WORD: 1})
        page.set_input_files("#file", {"name": f"{WORD}.txt", "mimeType": "text/plain", "buffer": b"a"})
        page.evaluate(f"prompt('Is it {WORD}?')")
        page.evaluate(f"go.textContent = seat[1].text = '{WORD}'")
        page.click("#go")
        page.type("#city", WORD)
        page.select_option("#seat", index=1)
    kinds = {action.kind for action in Trial.open(cassette).actions}
    assert kinds == {"navigate", "script", "upload", "dialog", "click", "type", "select"}
    assert WORD.encode() not in everything_in(cassette)


def test_metadata_holds_no_label_of_a_field(recorded_page, site, cassette):
    field = f"<label>{WORD} <input aria-label={WORD} placeholder={WORD} name={WORD} title={WORD}></label>"
    with recorded_page(site.page(field), metadata_only=True) as page:
        page.click("input")
        page.type("input", "slowly", delay=150)
    assert "type" in {action.kind for action in Trial.open(cassette).actions}
    assert WORD.encode() not in everything_in(cassette)


def test_a_password_that_a_prompt_asks_for_is_masked(recorded_page, site, cassette):
    with recorded_page(serve_controls(site)) as page:
        page.on("dialog", lambda dialog: dialog.accept(WORD))
        page.click("#login")
    answer = Trial.open(cassette).actions[-1]
    assert (answer.kind, answer.text, answer.name) == ("dialog", "accept", "Your password?")
    assert WORD.encode() not in everything_in(cassette)


def test_a_password_that_is_typed_without_waiting_is_masked(recorded_client, site, cassette):
    page = "<input id=user autofocus><input id=pin type=password>"
    with recorded_client(site.page(page)) as client:
        client.evaluate("user.focus()")
        posted = [
            client.post(
                "Input.dispatchKeyEvent", type=kind, key=key, text=key if len(key) == 1 else "", **code
            )
            for key, code in [
                *((each, {}) for each in "ann"),
                ("Tab", {"windowsVirtualKeyCode": 9}),
                *((each, {}) for each in WORD),
            ]
            for kind in ("keyDown", "keyUp")
        ]
        for number in posted:
            client.reply(number)
        assert client.evaluate("pin.value") == WORD
    typed = [(each.target, each.text) for each in Trial.open(cassette).actions if each.kind == "type"]
    assert [typed[0], typed[1][0]] == [("#user", "ann"), "#pin"]
    assert WORD[:4].encode() not in everything_in(cassette)
