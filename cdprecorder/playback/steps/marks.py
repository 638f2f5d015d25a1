"""The last things that tell look-alikes apart, before their position has to."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from cdprecorder.playback.steps.gist import AGE
from cdprecorder.playback.steps.traits import label_of
from cdprecorder.playback.steps.trees import Tree
from replay.cassette.placeholders import PLACEHOLDER
from replay.trial.dom.tree import Element, Text


def marks_of(tree: Tree, equals: Sequence[Element], reword: Callable[[str], str] = str) -> list[set[str]]:
    """For each, all that is said in the part of the page that it shares with none of the others."""
    lines = [[each, *tree.ancestors(each)] for each in equals]
    held = Counter(each.id for line in lines for each in line)
    marks = []
    for line in lines:
        part = [line[0], *(each for each in line if held[each.id] == 1)][-1]
        nodes: list[Element | Text] = [part]
        # Where nothing wraps an item, its heading stands before it.
        siblings = parent.children if (parent := tree.parent(part)) else []
        for each in reversed(siblings[: siblings.index(part)] if part in siblings else []):
            if held[each.id]:
                break
            nodes.append(each)
        said = (AGE.sub("", PLACEHOLDER.sub("", reword(text))) for node in nodes for text in _said_in(node))
        marks.append({" ".join(text.split()) for text in said} - {""})
    return marks


def _said_in(node: Element | Text) -> Iterator[str]:
    if isinstance(node, Text):
        yield node.data
        return
    for each in {node, *node.elements()}:
        if each.visible and each.name not in ("script", "style"):
            yield from (child.data for child in each.children if isinstance(child, Text))
            yield label_of(each)
            yield each.attributes.get("value", "") if each.kind == "input" else ""
