"""Each case is a recorded page, today's page, and what becomes of the element marked `it`."""

import itertools
from html.parser import HTMLParser

import pytest

from cdprecorder.replaying.steps.errors import Stuck
from cdprecorder.replaying.steps.finding import Sought
from cdprecorder.replaying.steps.trees import Tree
from replay.cassette.dom_changes import DOCUMENT, INSERT


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tree, self.marked = Tree(), None
        self._open, self._last, self._ids = [DOCUMENT], {}, itertools.count(DOCUMENT + 1)
        self.feed(f"<body>{html}</body>")

    def _add(self, entry):
        parent, node = self._open[-1], next(self._ids)
        self.tree.change([[INSERT, parent, self._last.get(parent, 0), node, [entry]]])
        self._last[parent] = node
        return node

    def handle_starttag(self, tag, attributes):
        node = self._add([tag, 0, {name: value or "" for name, value in attributes if name != "it"}])
        self.marked = node if ("it", None) in attributes else self.marked
        self._open += [node] * (tag != "input")

    def handle_endtag(self, _):
        self._open.pop()

    def handle_data(self, text):
        self._add(text)


def each(template, *names):
    """A name that starts with `*` is the marked one."""
    return "".join(
        template.format(name.lstrip("*"), it=" it" * name.startswith("*"), n=number)
        for number, name in enumerate(names)
    )


ROW = "<tr><td>{0}</td><td><button id=b{n}{it}>Delete</button></td></tr>"
ICON_ROW = (
    "<li><span>{0}</span><a class=edit href=/{n}/edit></a><a class=trash href=/{n}/delete{it}></a></li>"
)
CARD = (
    "<div class=card><h2>{0}</h2><div class=actions><button>View</button><button{it}>Buy</button></div></div>"
)
BOX = "<label><input type=checkbox name=extra{it}>{0}</label>"
BUTTON = "<button id=b{n}{it}>{0}</button>"
LISTS = [ROW, ICON_ROW, CARD, BOX, BUTTON]


def find(then, now):
    then, now = Parsed(then), Parsed(now)
    return Sought(then.tree, then.tree.elements[then.marked], str).find(now.tree).id, now.marked


@pytest.mark.parametrize(
    ("then", "now"),
    [
        *((each(item, "Tea", "*Milk", "Jam"), each(item, "Rye", "Jam", "Tea", "*Milk")) for item in LISTS),
        *((each(item, "*Tea", "Green Tea"), each(item, "Green Tea", "*Tea")) for item in LISTS),
        *((each(item, "Room 1", "*Room 2"), each(item, "*Room 2", "Room 3", "Room 1")) for item in LISTS),
        *((each(item, "*Milk"), each(item, "Tea", "*Milk")) for item in LISTS),
        (each(ROW, "Tea 1 minute ago", "*Jam 2 minutes ago"), each(ROW, "*Jam just now", "Tea just now")),
        (each(ROW, "Tea", "*Tea", "Tea"), each(ROW, "Tea", "*Tea", "Tea")),
        ("<i class=star></i><i class=star it></i>", "<p><i class=star></i><i class=star it></i></p>"),
        ("<button id=x81 class=css-1a it>Save</button>", "<nav><a id=x93 class=css-7f it>Save</a></nav>"),
        ("<a it>Cart (2)</a><a>Help</a>", "<a>Help</a><a it>Cart (3)</a>"),
        ("<input name=user placeholder=User it>", "<input name=q><input name=user placeholder=Login it>"),
        ("<label for=a>City</label><input id=a it>", "<input id=a><label for=b>City</label><input id=b it>"),
        ("<button it>Log out [redacted:1]</button>", "<button it>Log out ada</button>"),
        (
            "<form id=ship><input name=zip></form><form id=bill><input name=zip it></form>",
            "<form id=bill><input name=zip it></form><form id=ship><input name=zip></form>",
        ),
    ],
)
def test_it_is_found_again(then, now):
    found, marked = find(then, now)
    assert found == marked


@pytest.mark.parametrize(
    ("then", "now"),
    [
        *((each(item, "Tea", "*Milk", "Jam"), each(item, "Tea", "Rye", "Jam")) for item in LISTS),
        *((each(item, "Tea", "*Milk"), each(item, "Tea")) for item in LISTS),
        *((each(item, "*Milk"), each(item, "Tea")) for item in LISTS),
        *((each(item, "*Tea", "Green Tea"), each(item, "Green Tea")) for item in LISTS),
        *((each(item, "*Tea", "Green Tea"), each(item, "Black Tea", "Green Tea")) for item in LISTS),
        *((each(item, "*Ada King", "Bob Hill"), each(item, "Ada Byron", "Bob Hill")) for item in LISTS),
        *((each(item, "Room 1", "*Room 2"), each(item, "Room 1", "Room 3")) for item in LISTS),
        *((each(item, "*Milk", "Tea"), each(item, "Milk", "Milk", "Tea")) for item in LISTS),
        ("<i class=star></i><i class=star it></i>", "<i class=star></i>" * 3),
        ("<button id=act it>Save</button>", "<button id=act>Delete</button>"),
        ("<button class='icon save' it></button>", "<button class='icon trash'></button>"),
        ("<input type=password id=a it>", "<input id=a>"),
        ("<input name=city it>", "<input name=card>"),
        (
            "<form id=ship><input name=zip></form><form id=bill><input name=zip it></form>",
            "<form id=ship><input name=zip></form>",
        ),
    ],
)
def test_nothing_doubtful_is_taken_for_it(then, now):
    with pytest.raises(Stuck) as stuck:
        find(then, now)
    assert stuck.value.nearest
