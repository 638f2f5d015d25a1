import pytest

from cdprecorder.playback.values import Translator


@pytest.mark.parametrize(
    ("today", "sent"), [(["BA85", "LO28"], "LO28"), (["BA85"], "LO28"), (["XX01", "XX02"], "XX01")]
)
def test_an_id_is_not_swapped_for_its_neighbour_in_a_list(today, sent):
    translator = Translator([], "", {})
    translator.learn([{"id": "LO28"}, {"id": "BA85"}], [{"id": each} for each in today])
    assert translator.translate({"flightId": "LO28"}) == {"flightId": sent}


def test_only_the_sites_own_origin_is_moved():
    translator = Translator(["http://localhost:300"], "http://new", {})
    moved = translator.translate("http://localhost:3001/a or http://localhost:300.")
    assert moved == "http://localhost:3001/a or http://new."


def test_a_secret_is_hidden_again_for_showing():
    assert Translator([], "", {"2": 'a"b'}).hide({"x": ['say a"b', 1]}) == {"x": ["say [redacted:2]", 1]}
