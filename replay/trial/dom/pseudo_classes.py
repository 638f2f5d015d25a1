"""The pseudo-classes without arguments that a recording can answer."""

from replay.cassette.dom_changes import DOCUMENT
from replay.trial.dom.matching import Compound, Scope, ascii_lower, at_position, where
from replay.trial.dom.tree import Document, Element, Text

_FIELDS = frozenset({"button", "input", "select", "textarea", "fieldset"})
_CAN_BE_DISABLED = _FIELDS | {"option", "optgroup"}
_NEVER_REQUIRED = frozenset({"hidden", "range", "color", "submit", "image", "reset", "button"})


def _is_root(element: Element) -> bool:
    return element.parent_id == DOCUMENT


def _is_empty(element: Element) -> bool:
    return all(isinstance(child, Text) and not child.data for child in element.children)


def _is_link(element: Element) -> bool:
    if element.kind == "svg a" and "xlink:href" in element.attributes:
        return True
    return element.kind in ("a", "area", "svg a") and "href" in element.attributes


def _disabled(candidates: list[Element], scope: Scope) -> list[Element]:
    return [element for element in candidates if _is_disabled(element, scope.document)]


def _enabled(candidates: list[Element], scope: Scope) -> list[Element]:
    return [e for e in candidates if e.kind in _CAN_BE_DISABLED and not _is_disabled(e, scope.document)]


def _is_disabled(element: Element, document: Document) -> bool:
    if element.kind in _FIELDS:
        return "disabled" in element.attributes or _in_disabled_fieldset(element, document)
    # What disables an option differs between releases of Chrome, so the recording says.
    return "disabled" in element.state


def _in_disabled_fieldset(element: Element, document: Document) -> bool:
    below = element
    for ancestor in document.ancestors(element):
        if ancestor.kind == "fieldset" and "disabled" in ancestor.attributes:
            legend = next((child for child in ancestor.child_elements if child.kind == "legend"), None)
            if below is not legend:
                return True
        below = ancestor
    return False


def _is_required(element: Element) -> bool:
    if element.kind == "input" and ascii_lower(element.attributes.get("type", "")) in _NEVER_REQUIRED:
        return False
    return element.kind in ("input", "select", "textarea") and "required" in element.attributes


def _is_indeterminate(element: Element) -> bool:
    return "indeterminate" in element.state or (
        element.kind == "progress" and "value" not in element.attributes
    )


_FIRST, _LAST = at_position(0, 1), at_position(0, 1, from_end=True)
_FIRST_OF_TYPE = at_position(0, 1, of_type=True)
_LAST_OF_TYPE = at_position(0, 1, of_type=True, from_end=True)

PSEUDO_CLASSES: dict[str, Compound] = {
    "root": [where(_is_root)],
    "scope": [where(_is_root)],
    "empty": [where(_is_empty)],
    "first-child": [_FIRST],
    "last-child": [_LAST],
    "only-child": [_FIRST, _LAST],
    "first-of-type": [_FIRST_OF_TYPE],
    "last-of-type": [_LAST_OF_TYPE],
    "only-of-type": [_FIRST_OF_TYPE, _LAST_OF_TYPE],
    "link": [where(_is_link)],
    "any-link": [where(_is_link)],
    "checked": [where(lambda element: element.checked and not _is_indeterminate(element))],
    "indeterminate": [where(_is_indeterminate)],
    "disabled": [_disabled],
    "enabled": [_enabled],
    "required": [where(_is_required)],
    "open": [where(lambda element: element.kind in ("details", "dialog") and "open" in element.attributes)],
}
