"""An audit follows tools to later routes, and takes inputs from their results."""

import json

import pytest

from replay.tool_inputs.from_schema import made_from
from tests.support.audited_site import POST, READ_ONLY, codes, writes
from tests.support.routed_shop import serve_shop
from tests.support.site import tool

TAKES_AN_ID = {"inputSchema": {"properties": {"id": {"type": "string"}}, "required": ["id"]}}


def test_lies_on_a_later_route_and_behind_a_real_id_are_caught(site, audit, tmp_path):
    done = audit(serve_shop(site, lies=True), "--init")
    assert {name: codes(check) or check["verdict"] for name, check in done.checks.items()} == {
        **dict.fromkeys([None, "list_orders", "go", "search", "open_product", "buy"], "pass"),
        **{name: ["READ_ONLY_MUTATION", "UNDECLARED_EFFECT"] for name in ("get_order", "reviews")},
    }
    assert done.checks[None]["message"].startswith("7 of 7 tools audited (found after a call: ")
    assert writes(site) == []
    buy = json.loads((tmp_path / ".effectprint.json").read_text())["tools"]["buy"]
    assert (buy["execute"], buy["allow"]) == (
        True,
        [{"kind": "network", "operation": "POST", "target": "/write"}],
    )


def test_with_no_contract_nothing_is_sent_and_what_was_not_exercised_does_not_pass(site, audit):
    reveal = "document.modelContext.registerTool({name: 'behind', description: 'd', execute() {}})"
    page = [
        tool("says_no", "return {success: false}", **TAKES_AN_ID, **READ_ONLY),
        tool("throws", "throw new Error('no such id')", **TAKES_AN_ID, **READ_ONLY),
        tool("deletes", f"fetch('/write-by-get'); {reveal}"),
        tool("posts", f"return (await (await {POST}).json()).items.length"),
        tool("pays", "fetch('/write-payment')", annotations={"consequentialHint": True}),
    ]
    done = audit(site.page("".join(page)))
    assert {name: check["verdict"] for name, check in done.checks.items()} == {
        **dict.fromkeys([None, "says_no", "throws", "deletes"], "unknown"),
        "posts": "pass",
    }
    assert "says_no was not exercised" in done.checks["says_no"]["message"]
    assert done.checks[None]["message"].startswith("2 of 6 tools audited")
    assert (done.returncode, writes(site), "network:POST:/write" in done.stdout) == (3, [], True)


@pytest.mark.parametrize(
    ("field", "schema", "expected"),
    [
        ("productId", {"type": "string"}, "p7"),
        ("user_id", {"type": "integer"}, 3),
        ("productIds", {"type": "array"}, ["p7"]),
        ("sku", {"type": "string"}, "K-1"),
        ("phoneNumber", {"type": "string"}, "2025550100"),
        ("name", {"type": "string", "maxLength": 7}, "example"),
    ],
)
def test_a_value_is_taken_by_its_name_if_it_fits(field, schema, expected):
    listed = {"user": {"id": 3}, "products": [{"id": "p7", "name": "A long name"}]}
    results = [("list", listed), ("read", {"content": [{"type": "text", "text": '{"SKU": "K-1"}'}]})]
    assert made_from({"properties": {field: schema}, "required": [field]}, results) == {field: expected}


def test_with_no_contract_no_kind_of_get_gets_out_and_a_view_with_pictures_is_followed(site, audit):
    def added(tag, fields):
        return f"document.head.append(Object.assign(document.createElement('{tag}'), {fields}));"

    rules = "JSON.stringify({prefetch: [{urls: ['/write-early']}]})"
    reveal = """document.modelContext.registerTool({name: 'behind', description: 'd',
        annotations: {readOnlyHint: true}, execute: async () => (await fetch('/read')).status})"""
    page = [
        "<script>fetch('/item')</script>",
        tool("draws", "new Image().src = '/write-image';" + reveal),
        tool("pads", added("script", "{src: '/write-script?callback=f'}")),
        tool("repeats", "await fetch('/item', {headers: {'X-HTTP-Method-Override': 'DELETE'}})"),
        tool("speculates", added("script", f"{{type: 'speculationrules', text: {rules}}}")),
    ]
    done = audit(site.page("".join(page)))
    assert writes(site) == [] and not any("X-HTTP-Method-Override" in hit.headers for hit in site.hits)
    assert [done.checks[name]["verdict"] for name in ("draws", "pads", "repeats")] == ["unknown"] * 3
    assert done.checks["behind"]["verdict"] == "pass" and "/read" in [hit.path for hit in site.hits]
