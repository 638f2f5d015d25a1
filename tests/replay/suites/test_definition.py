import pytest

from cdprecorder import Suite


@pytest.mark.parametrize("setting", ["reads", "ignore"])
@pytest.mark.parametrize(
    ("check", "changes"), [({"no_effect": {"method": "POST"}}, True), ({"called": "t"}, False)]
)
def test_the_suites_traffic_is_part_of_a_case_that_checks_effects(setting, check, changes):
    def definition(**more):
        return Suite.model_validate({"cases": [{"id": "a", "checks": [check]}], **more}).cases[0].definition

    edits = (definition(**{setting: [{"target": target}]}) for target in ("/api/*", "/log"))
    assert len({definition(), *edits}) == (3 if changes else 1)
