"""A page on which every move can be made, and the steps that a table of moves is expected to give."""

from cdprecorder import Trial

CONTROLS = """<title>Controls</title><style>body { margin: 0; height: 3000px } body > * { display: block }</style>
<button id=go style="width: 100px; height: 40px"><b>Book</b> now</button>
<input id=city aria-label=City><input id=old value=Paris><input id=day type=date><input id=pin type=password>
<textarea id=note></textarea><select id=seat><option>Aisle<option>Window</select>
<input id=agree type=checkbox><input id=file type=file>
<div id=editor contenteditable style="height: 20px"></div>
<div id=lazy tabindex=0 style="height: 20px"
    onkeydown="if (event.key.length == 1) { event.preventDefault(); editor.append(event.key); editor.focus();
        getSelection().selectAllChildren(editor); getSelection().collapseToEnd() }"></div>
<p id=card draggable=true>Card</p><p id=bin ondragover="return false" ondrop="return false">Bin</p>
<button id=relay onclick="go.click(); setTimeout(() => go.click())">Relay</button>
<button id=ask onclick="confirm('Sure?')">Ask</button>
<button id=login onclick="prompt('Your password?')">Log in</button>
<iframe id=near height=40 src=/inner></iframe><iframe id=far height=40 src="{other_site}/inner"></iframe>"""
# What a row does not mention must be so.
_USUAL = {"button": "left", "count": 1, "modifiers": [], "replaces": False, "error": None}


def serve_controls(site):
    site.page("<button id=inner>Inner</button>", "/inner")
    return site.page(CONTROLS.replace("{other_site}", site.other_site))


def step(kind, target=None, text=None, **more):
    named = {"kind": kind, "target": target, "text": text}
    return _USUAL | {name: value for name, value in named.items() if value is not None} | more


def _read(action, name):
    return getattr(action.reached if name in ("role", "point") else action, name, None)


def _differences(found, expected):
    return [(name, value) for name, value in found.items() if value != expected[name]]


def assert_steps(cassette, table):
    """Each row of `table` is a move and its steps. The agent went to `?row` before it made each move."""
    trial, rows = Trial.open(cassette), []
    for action in trial.actions:
        if action.kind == "navigate" and action.target.endswith("?row"):
            rows.append([])
        elif rows and action.kind != "command":
            rows[-1].append(action)
    wrong = []
    for (move, *expected), actions in zip(table, rows, strict=True):
        found = [
            {name: _read(action, name) for name in like}
            for action, like in zip(actions, expected, strict=False)
        ]
        if found != expected or len(actions) != len(expected):
            wrong.append(
                f"{move}\n  gave {[(each.kind, each.target, each.text or each.script) for each in actions]}"
            )
            wrong += (f"  with {dict(each)}" for each in map(_differences, found, expected) if each)
        for action in (each for each in actions if each.reached and each.target.startswith("#")):
            tree = trial.page(action.reached.at).document(action.reached.frame)
            nodes = {each.attribute("id"): each.id for each in tree.root.elements()}
            if nodes.get(action.target[1:]) != action.reached.node:
                wrong.append(f"{move}\n  reached node {action.reached.node}, which is not {action.target}")
    assert not wrong, "\n".join(wrong)
    assert trial.gaps("actions", "moves") == []
