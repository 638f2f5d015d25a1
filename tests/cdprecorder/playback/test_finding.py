"""Each case is a recorded page, today's page, and what becomes of the element marked `it`."""

import itertools
from html.parser import HTMLParser

import pytest

from cdprecorder.playback.steps.errors import Stuck
from cdprecorder.playback.steps.finding import Sought
from cdprecorder.playback.steps.trees import Tree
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


def row(*cells, it=""):
    return (
        "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + f"<td><button {it}>Delete</button></td></tr>"
    )


def swapped(template, first, second):
    return each(template, f"*{first}", second), each(template, second, f"*{first}")


def replaced(template, old, new):
    return each(template, f"*{old}"), each(template, new)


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
        *(swapped(ROW, *pair) for pair in [("C++", "C#"), ("-5", "5"), ("🍎", "🍌"), ("Today", "Yesterday")]),
        swapped(ROW, "10:00:00", "11:00:00"),
        swapped(ROW, "<img alt=Ada></img>", "<img alt=Bob></img>"),
        swapped(ROW, "<input value=Ada>", "<input value=Bob>"),
        swapped(ROW, "Ada" + " and so on" * 80, "Bob" + " and so on" * 80),
        swapped("<a{it}>{0}" + " and so on" * 20 + "</a>", "Ada", "Bob"),
        swapped("<button{it}><svg><use href=#{0}></use></svg></button>", "save", "trash"),
        swapped("<button{it}><i class='fa {0}'></i></button>", "save", "trash"),
        swapped("<h3>{0}</h3><button{it}>Delete</button>", "Ada", "Bob"),
        swapped("<b id=l{n}>{0}</b><input aria-labelledby=l{n}{it}>", "From", "To"),
        (row("Tea $4", "5 left", "2 Jan 2027", it="it"), row("Tea $5", "3 left", "9 Feb 2027", it="it")),
        (row("Jan 2, 2027 10:15", "Tea", "Hot", it="it"), row("Jan 9, 2027 11:40", "Tea", "Hot", it="it")),
        (row("12", "Tea", "Stock 5", it="it"), row("31", "Tea", "Stock 4", it="it")),
        ("<a it>Inbox <b class=badge>2</b></a>", "<a it>Inbox <b class=badge>7</b></a>"),
        ("<a href=/orders/7/edit it>Edit</a>", "<a href=/orders/8/edit it>Edit</a>"),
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
        *(replaced(item, "Invoice 1041", "Invoice 1042") for item in LISTS),
        *(
            replaced(BUTTON, *pair)
            for pair in [("Pay $5", "Pay $500"), ("Seat 12A", "Seat 30F"), ("C++", "C#")]
        ),
        replaced(BUTTON, "Delete today", "Delete yesterday"),
        replaced("<div role=dialog><p>Delete {0}?</p><button id=ok{it}>OK</button></div>", "Tea", "all"),
        replaced("<div class=user-row><b>{0}</b><button{it}>Delete</button></div>", "Ada", "Bob"),
        replaced("<a href=/users/{0}/delete{it}>Delete</a>", "ada", "bob"),
        replaced("<input type=checkbox name=ids value={0}{it}>", "ada", "bob"),
        replaced("<button{it}><i class='fa {0}'></i></button>", "save", "trash"),
        (row("Ada", "admin", "active", it="it"), row("Bob", "admin", "active")),
        (row("Ada", it="data-testid=delete it"), row("Bob", it="data-testid=delete")),
        (
            row("Order 12", "due", it="it") + row("Order 13", "paid"),
            row("Order 14", "due") + row("Order 13", "paid"),
        ),
        (each(ROW, "*🍎", "🍌"), each(ROW, "🍌", "🍒")),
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
