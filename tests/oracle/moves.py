"""What the agent does, as verbs with their arguments. Each of `clients/` knows every verb."""

CONTROL = "#control"

# `{url}` is the start page. The page gives the control the focus, so that a key needs no click before it.
ACTS = {
    "click": ("click", CONTROL),
    "double_click": ("double_click", CONTROL),
    "right_click": ("right_click", CONTROL),
    "hover": ("hover", CONTROL),
    "drag": ("drag", CONTROL, "#bin"),
    "wheel": ("wheel", CONTROL),
    "touch": ("tap", CONTROL),
    "type": ("type", "yes"),
    "insert_text": ("insert_text", "yes"),
    "delete_key": ("press", "Delete"),
    "enter_key": ("press", "Enter"),
    "control_s": ("press", "s", "Control"),
    "select": ("select", CONTROL, "second"),
    "script": ("evaluate", "void window.act()"),
    "script_click": ("evaluate", "document.querySelector('#control').click()"),
    "resize": ("resize", 500, 600),
    "dark_mode": ("dark_mode",),
    "file": ("upload", CONTROL, __file__),
    "dialog": ("click_and_accept", CONTROL),
    "tool": ("call", "act"),
    "goto": ("goto", "{url}next"),
    "link": ("follow", CONTROL),
    "hash": ("goto", "{url}#next"),
    "back": ("back",),
}

_LOOK, _HOVER, _CLICK = ("look",), ("hover", "#title"), ("click", "#more")
# The moves before the act, and those after it.
SURROUNDINGS = {
    "nothing": ([], []),
    "looks": ([_LOOK], [_LOOK]),
    "hovers": ([_HOVER], [_HOVER]),
    "step_before": ([_CLICK], []),
    "steps_after": ([], [_CLICK, ("click", "#note"), ("type", "ok")]),
}


def moves_of(scenario, url):
    before, after = SURROUNDINGS[scenario.around]
    act = tuple(part.replace("{url}", url) if isinstance(part, str) else part for part in ACTS[scenario.act])
    return [*before, act, *after]
