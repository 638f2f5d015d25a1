import pytest

from replay.checks.effects.fingerprints import effect_print, without_ids
from tests.support.cassettes import CassetteBuilder


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("/orders/7/pay", "/orders/1234/pay", True),
        ("/carts/0b9f7a52-3c1d-4e0a-9d52-1f2e3a4b5c6d", "/carts/7c1e2f90-aa34-4b7f-8e11-93d0c5b6a7e8", True),
        ("/orders/7?x=1", "/orders/8?x=2", True),
        ("/orders/7/pay", "/orders/7/cancel", False),
        ("/v1/orders", "/v2/orders", False),
    ],
)
def test_ids_in_a_path_do_not_count(tmp_path, a, b, same):
    runs = [CassetteBuilder(tmp_path / str(n)).post(f"http://x{path}").end() for n, path in enumerate((a, b))]
    first, second = (effect_print(run.effects, "http://x") for run in runs)
    assert (first == second) == same


def test_the_lines_of_an_older_report_come_out_as_new_ones_do():
    lines = without_ids(["network:POST:/orders/7", "network:POST:/orders/8"])
    assert lines == without_ids(lines) == ["network:POST:/orders/*"]
