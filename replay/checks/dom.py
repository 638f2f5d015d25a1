"""The `dom` check: what it can say. `dom_grading` reads the page."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from replay.cassette.records import Json
from replay.checks.check import Check
from replay.checks.evidence import Evidence
from replay.checks.finding import Finding
from replay.checks.matcher import ExpectedCount, ExpectedNumber, ExpectedText, ExpectedTextOrNull
from replay.checks.strict_model import Mistake, Model, Text

ELEMENT_OBSERVATIONS = ("exists", "count", "visible", "text", "number", "attribute", "value", "checked")

Texts = Annotated[
    list[Text],
    BeforeValidator(
        lambda texts: [texts] if isinstance(texts, str) else texts, json_schema_input_type=str | list[str]
    ),
]


class Attribute(Model):
    nullable = ("value",)

    name: Text
    value: ExpectedTextOrNull


class PageState(Model):
    # Where and when to look.
    selector: Text | None = None
    pierce: bool = False
    page: ExpectedText = None
    after: Text | None = None
    # What must hold there.
    url: ExpectedText = None
    shows: Texts = Field(default_factory=list)  # each is in the text that a person sees, in any frame
    exists: bool | None = None
    count: ExpectedCount = None
    visible: bool | None = None
    text: ExpectedText = None
    number: ExpectedNumber = None
    decimal: Literal[".", ","] | None = None
    attribute: Attribute | None = None
    value: ExpectedText = None
    checked: bool | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        observed = [name for name in ELEMENT_OBSERVATIONS if self.given(name)]
        if observed and not self.selector:
            raise Mistake("needs a `selector`", observed[0])
        if not observed and (self.selector or not (self.given("url") or self.shows)):
            raise Mistake(f"checks nothing; add one of: {', '.join(ELEMENT_OBSERVATIONS)}")
        return self


class Dom(Check):
    """The page is in this state, at the end or after a step."""

    kind = "dom"
    dom: PageState

    @property
    def expected_by_name(self) -> Json:
        names = re.findall(r"[\w-]+", (self.dom.selector or "").split()[-1]) if self.dom.selector else []
        return {name: [self.dom.value, self.dom.text] for name in names}

    def grade(self, evidence: Evidence) -> Finding:
        from replay.checks.dom_grading import grade_page

        return grade_page(self.dom, evidence)
