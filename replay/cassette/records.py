"""The records of a cassette. They hold facts; conclusions are drawn on reading.

Times are seconds since the recording started. `number` counts from 1 per kind and gives the
evidence id, such as `call:3`. Fields named `body` hold the number of a `Blob`. Each field that can be
text says what it holds, in the words of `holdings`.
"""

import enum
from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal, get_args

import msgspec

from replay.cassette.holdings import Holds, Id, Name, Payload, Text, Url, holdings

Json = Any
Headers = Annotated[list[tuple[str, str]], Holds.HEADERS]

# `actions` are navigations, clicks and typing. `moves` are all the others: shortcuts, scripts, resizing…
Subject = Literal[
    "tools", "calls", "actions", "moves", "network", "bodies", "effects", "console", "dom", "conversation"
]
SUBJECTS: tuple[Subject, ...] = get_args(Subject)
GapCause = Literal[
    "lost",  # the recorder or the browser missed something
    "damage",
    "early_end",
    "not_covered",  # the cassette never set out to record this
    "unknown_record",  # written by a later release
    "no_browser",  # the tools ran without one, so nothing was lost
    "pending_work",  # a timer that a step had set was still to run at the end
]
Phase = Literal["setup", "agent", "waiting", "cleanup"]
ActionKind = Literal[
    "navigate", "click", "drag", "type", "press", "select", "upload", "dialog", "hover", "scroll", "focus",
    "viewport", "script", "tab", "setting", "command",
]  # fmt: skip

Obstacle = Literal["missing", "not ready", "covered"]  # not ready: hidden, disabled or moving

EndReason = Literal[
    "finished",  # the agent succeeded, or a note ended the trial
    "disconnected",  # the client of a lasting endpoint left
    "agent_failed",
    "interrupted",  # Ctrl-C
    "terminated",  # SIGTERM or SIGHUP
    "tab_crashed",
    "browser_died",
    "environment_failed",  # a provider, a hook, the set-up or the site broke; not the agent
    "call_failed",  # an expected call, made without a model, failed
    "budget",  # a limit stopped the trial; `detail` names it
]
NO_BROWSER = "the tools ran without a browser"  # the reason of a gap in which nothing was lost
CallStatus = Literal["completed", "error", "cancelled", "pending"]
EffectKind = Literal["network", "storage", "cookie", "form", "navigation", "download", "clipboard", "dom"]
Role = Literal["system", "user", "assistant", "tool"]


class Stream(enum.IntEnum):
    """Records are grouped so that a reader decodes only what its question needs."""

    MAIN = 0
    ACTIVITY = 1
    DOM = 2
    BLOBS = 3


class Record(msgspec.Struct, tag=True, tag_field="record", kw_only=True, omit_defaults=True, gc=False):
    stream: ClassVar[Stream] = Stream.MAIN
    at: Annotated[float, msgspec.Meta(ge=0, le=1e9)] = 0.0


class Numbered(Record, kw_only=True):
    id_prefix: ClassVar[str]
    number: int

    @property
    def id(self) -> str:
        return f"{self.id_prefix}:{self.number}"


class Stack(msgspec.Struct, omit_defaults=True, gc=False):
    """What the JavaScript stack, async parents included, said about an effect."""

    call: int | None = None  # the call whose tool function is on it
    timer: bool = False  # it runs through `setTimeout`, `setInterval` or an animation frame
    deferred: bool = False  # it has an async parent of any kind
    evaluated: bool = False  # it starts in code that has no URL, as an agent's script does
    cut: bool = False  # it is longer than Chrome keeps, so a call may be on the part that is lost
    repeats: bool = False  # its timer is an interval, or was set by another timer
    began: float | None = None  # when its outermost part ran, if that is known


# The recording itself


class Started(Record, kw_only=True):
    identity: Id
    time: Id  # ISO 8601, UTC
    recorder: Id = ""
    browser: Name = ""
    case: Name | None = None
    tags: dict[Name, Name] = {}
    url: Url | None = None
    command: list[Text] = []
    provenance: Annotated[dict[str, Json], Holds.NAME] = {}
    metadata_only: bool = False
    covers: list[Subject] = []  # any other subject is a gap from start to end

    def __post_init__(self) -> None:
        if self.time and not 1970 <= datetime.fromisoformat(self.time).year < 9000:
            raise ValueError("the start is not a plausible time")


class Ended(Record, kw_only=True):
    reason: EndReason
    exit_code: int | None = None
    detail: Text = ""
    before_the_agent: bool = False  # a limit ran out before the agent had started
    # Format 1's phases: hooks ran before and after this interval.
    agent_from: float | None = None
    agent_until: float | None = None


class Gap(Record, kw_only=True):
    """Evidence on `subjects` may be missing from `at` to `until` (None: to the end)."""

    subjects: list[Subject]
    reason: Name
    until: float | None = None
    tab: Id | None = None
    request: int | None = None
    in_response: bool = False  # what `request` itself carried is not in doubt
    cause: GapCause = "lost"  # for code; `reason` is for people
    source: Url = ""  # of pending work: the URL of the script that set the timer


class SecretRemoved(Record, kw_only=True):
    """`[redacted:N]` stands for the value of this environment variable."""

    placeholder: int
    variable: Name


class PhaseChanged(Record, kw_only=True):
    """A recording starts in the agent's phase. In `waiting` the agent is done, and its last work is awaited."""

    phase: Phase


class ClientConnected(Record, kw_only=True):
    user_agent: Name = ""


# Tabs and frames. `tab` is the id of a top-level page, and also the id of its main frame.


class TargetOpened(Record, kw_only=True):
    target: Id
    type: Id  # page, iframe, worker, shared_worker or service_worker
    url: Url = ""
    opener: Id | None = None


class TargetClosed(Record, kw_only=True):
    target: Id
    crashed: bool = False


class TabUsed(Record, kw_only=True):
    """The agent turned to this tab."""

    tab: Id


class Navigated(Record, kw_only=True):
    tab: Id
    frame: Id
    url: Url
    parent: Id | None = None
    same_document: bool = False
    failed: bool = False  # the browser shows its own error page


class FrameRemoved(Record, kw_only=True):
    tab: Id
    frame: Id


class RandomSeeded(Record, kw_only=True):
    """A document or a worker first drew from `Math.random`. Left out if a page may have made a secret."""

    seed: Id  # 128 bits in hex: the state of xoshiro128**
    place: Id  # `worker`, `top`, or such as `top.0.2` for a frame
    path: Url = ""  # of its URL


class TimeZoneSeen(Record, kw_only=True):
    zone: Name  # the browser's, such as `Europe/Warsaw`


_Small = Annotated[int, msgspec.Meta(ge=-(2**53), le=2**53)]  # a page can forge these


class Turn(msgspec.Struct, array_like=True, gc=False):
    """One run of a page's code: for an input or its loading, or for a timer or a frame that a turn asked for."""

    number: _Small
    parent: _Small  # the turn that asked for it, or 0
    key: _Small  # tells a parent's turns apart: by the event's type, or the callback's size and rough delay
    state: Literal["ran", "cancelled", "waiting"]  # a later turn with its number takes its place
    at: float
    dates: list[float]  # what it read from `Date`: a value, how many times in a row, and so on
    performance: list[float]  # and from `performance.now`


class TurnsTaken(Record, kw_only=True):
    stream = Stream.ACTIVITY
    document: int
    turns: list[Turn]


# Tools and calls


class ToolAdded(Record, kw_only=True):
    name: Name
    tab: Id = ""
    frame: Id = ""
    description: Name = ""
    input_schema: Annotated[Json, Holds.NAME] = None
    output_schema: Annotated[Json, Holds.NAME] = None
    annotations: Annotated[
        dict[str, Json], Holds.NAME
    ] = {}  # as Chrome names them: readOnly, consequential, autosubmit
    kind: Literal["script", "form", "polyfill"] = "script"
    script: Url | None = None  # URL of the script that registered it
    line: int | None = None

    @property
    def read_only(self) -> bool:
        return self.annotations.get("readOnly") is True

    @property
    def awaits_a_person(self) -> bool:
        """A form that is filled in, but not submitted."""
        return self.kind == "form" and not self.annotations.get("autosubmit")


class ToolRemoved(Record, kw_only=True):
    name: Name
    frame: Id = ""


class CallStarted(Numbered, kw_only=True):
    id_prefix = "call"
    name: Name
    input: Payload = None
    tab: Id = ""
    frame: Id = ""
    parent: int | None = None  # the call whose tool made this one
    setup: bool = False  # made to prepare the trial, not by the agent
    by_page: bool = False  # the page's own code asked for it, as a button's handler may


class CallTraced(Record, kw_only=True):
    """The call's tool function runs under a name that stacks will show."""

    call: int


class CallEnded(Record, kw_only=True):
    """A call that navigates can end twice: with its return value, then from the new document."""

    call: int
    status: CallStatus
    output: Payload = None
    error: Text | None = None
    refused: bool = False  # it never reached a tool


class Reached(msgspec.Struct, omit_defaults=True, gc=False):
    """The element that an action reached, as the page saw it just before."""

    at: float = 0.0  # when it told us: after the page's earlier changes, and before this action's
    frame: Id = ""
    node: int = 0  # in the frame's recorded tree
    role: Id = ""  # one of ARIA's
    point: tuple[float, float] | None = None  # within it, in CSS pixels
    size: tuple[float, float] | None = None


class Action(Numbered, kw_only=True):
    """A move of the agent's, written from the commands that it sent. The page only adds the element."""

    id_prefix = "action"
    kind: ActionKind
    tab: Id = ""
    target: Url = ""  # a URL, an element such as `button#book`, or a CDP method
    text: Text = ""  # what was typed or chosen, the key pressed, or the name of what was clicked
    field: dict[Text, Text] = {}  # the attributes of the field typed into
    error: Text | None = None
    until: float | None = None  # when the browser had answered its last command
    name: Text = ""  # the element's label, where `text` is something else
    reached: Reached | None = None
    viewport: tuple[int, int] | None = None
    path: list[tuple[float, float]] = []  # of the pointer, in the viewport
    button: Literal["left", "middle", "right", "back", "forward", "touch"] = "left"
    count: int = 1  # of clicks
    modifiers: list[Literal["Alt", "Control", "Meta", "Shift"]] = []
    distance: tuple[float, float] | None = None  # of a scroll
    replaces: bool = False  # the field's text was all selected, so typing replaced it
    inserted: bool = False  # the text came whole, with no keys
    dropped: Reached | None = None  # where a drag ended
    files: list[Text] = []
    script: Text = ""
    frame: Id = ""  # that the script ran in, if not the top one
    arguments: Payload = None  # of the script, the emulation or the dialog's answer


class ActionRevised(Action, kw_only=True):
    """It takes the place of the action with its number, which went on after it was written."""


class FailedCommand(Action, kw_only=True):
    """A command that would only have looked. It is no step, so it is counted apart from them."""

    id_prefix = "command"


class GaveUp(Record, kw_only=True):
    """The client kept trying to act on an element, and never did. It is a lead for people, and no step."""

    tab: Id
    target: Text  # its selector
    until: float  # of the last try
    obstacle: Obstacle = "not ready"


class Emulated(Record, kw_only=True):
    """The client set how a tab shows its pages: its size, colour scheme, locale…"""

    tab: Id
    method: Name
    arguments: Payload = None


# The conversation


class Message(Numbered, kw_only=True):
    id_prefix = "message"
    role: Role
    text: Text = ""
    tool_calls: list[dict[Text, Payload]] = []  # each has `id`, `name` and `input`
    model_call: int | None = None  # the model call that this is the reply to


class Answer(Record, kw_only=True):
    """The final answer, sent as a note."""

    text: Text


class StateNoted(Record, kw_only=True):
    """Application state, sent as a note under a name such as `before` or `after`."""

    name: Name
    value: Payload = None


class TaskGiven(Record, kw_only=True):
    """What `run` gave to the user's own program in its variables."""

    prompt: Text = ""
    url: Url = ""
    system: Text = ""
    messages: Payload = []
    case: Name = ""
    model: Name = ""
    condition: Name = ""
    seed: int | None = None


class ModelRequested(Numbered, kw_only=True):
    id_prefix = "model"
    api: Id  # the wire format: chat, responses, messages or gemini
    model: Name = ""
    body: int | None = None  # the request as JSON, without its messages
    messages: list[int] = []  # one blob for each message, so that history is stored once
    streamed: bool = False


class ModelReplied(Record, kw_only=True):
    model_call: int
    status: int | None = None
    body: int | None = None  # a streamed reply is stored assembled, in its unstreamed form
    events: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    error: Text | None = None
    reused_from: Id | None = None  # no model was asked: the reply is that of the cassette with this identity


# What the page did


class RequestSent(Numbered, kw_only=True):
    stream = Stream.ACTIVITY
    id_prefix = "request"
    method: Name
    url: Url
    type: Id = "Other"  # Chrome's resource type: Document, Fetch, XHR, Ping, WebSocket, Image, …
    tab: Id = ""
    frame: Id = ""
    origin: Url = ""  # of the document or worker that made it
    headers: Headers = []
    redirected_from: int | None = None
    stack: Stack | None = None


class RequestDetailed(Record, kw_only=True):
    """What Chrome tells only later: the body, or the headers as sent, with cookies."""

    stream = Stream.ACTIVITY
    request: int
    headers: Headers = []
    body: int | None = None


class ResponseReceived(Record, kw_only=True):
    """A second one for the same request brings the headers as received, with cookies."""

    stream = Stream.ACTIVITY
    request: int
    status: int
    headers: Headers = []
    mime: Name = ""


class RequestEnded(Record, kw_only=True):
    stream = Stream.ACTIVITY
    request: int
    body: int | None = None  # None: not stored. An empty body is an empty blob.
    error: Text | None = None
    blocked: bool = False
    unfinished: bool = False  # still open when the recording stopped; `body` is what had arrived


class RequestWithheld(Record, kw_only=True):
    """The agent's client answered or failed this request itself, so the site never got it."""

    stream = Stream.ACTIVITY
    request: int


class AssetKept(Record, kw_only=True):
    """A stylesheet, image or font that a page had loaded before the recording began."""

    stream = Stream.ACTIVITY
    url: Url
    body: int
    tab: Id = ""
    mime: Name = ""


class SocketMessage(Record, kw_only=True):
    """A WebSocket frame or a server-sent event."""

    stream = Stream.ACTIVITY
    request: int
    sent: bool = False
    body: int | None = None


class EffectSeen(Numbered, kw_only=True):
    """An effect that is not a request, in Effectprint's vocabulary."""

    stream = Stream.ACTIVITY
    id_prefix = "effect"
    kind: EffectKind
    operation: Name
    target: Url = ""
    tab: Id = ""
    value: Payload = None
    method: Name | None = None
    counts: dict[Id, int] = {}  # of a DOM change: added, removed, attributes, text
    blocked: bool = False
    stack: Stack | None = None


class ConsoleMessage(Numbered, kw_only=True):
    stream = Stream.ACTIVITY
    id_prefix = "console"
    level: Id  # the console method, or `exception` for an uncaught error
    text: Text
    tab: Id = ""
    url: Url = ""
    line: int | None = None
    stack: Stack | None = None


class ConsoleDetailed(Record, kw_only=True):
    """The objects of a message that have others in them, read a moment after they were logged."""

    stream = Stream.ACTIVITY
    message: int
    objects: Payload = None  # not text, so that redaction knows which keys each value is under


class DomChanged(Numbered, kw_only=True):
    """Changes to one frame's document. A snapshot starts it afresh."""

    stream = Stream.DOM
    id_prefix = "dom"
    tab: Id
    frame: Id
    changes: Annotated[
        msgspec.Raw, Holds.CONTENT
    ]  # msgpack, decoded only when needed; `dom_changes` describes it
    snapshot: bool = False


class PageShown(Record, kw_only=True):
    """How a frame's document was shown from now on. Nodes are those of its latest snapshot. No check reads it."""

    stream = Stream.DOM
    tab: Id
    frame: Id
    size: tuple[int, int]  # of the viewport, in CSS pixels
    dark: bool = False
    thin_scrollbars: bool = False  # they took no room
    scrolls: list[tuple[int, float, float]] = []  # node, left and top
    modal: list[int] = []  # the dialogs, with the topmost last
    focus: int = 0
    focus_ring: bool = False
    hover: int = 0
    canvases: list[tuple[int, int]] = []  # node and PNG body, of those that changed


class Blob(Record, kw_only=True):
    stream = Stream.BLOBS
    number: int
    data: Annotated[bytes, Holds.CONTENT]
    mime: Name = ""
    outgoing: bool = False  # written by the agent or the page, not by a server
    redacted: bool = False  # it is no longer what was sent


AnyRecord = (
    Started | Ended | Gap | SecretRemoved | PhaseChanged | ClientConnected
    | TargetOpened | TargetClosed | TabUsed | Navigated | FrameRemoved | RandomSeeded | TimeZoneSeen
    | ToolAdded | ToolRemoved | CallStarted | CallTraced | CallEnded
    | Action | ActionRevised | FailedCommand | Emulated
    | Message | Answer | StateNoted | TaskGiven | ModelRequested | ModelReplied
    | RequestSent | RequestDetailed | ResponseReceived | RequestEnded | RequestWithheld
    | AssetKept | SocketMessage | EffectSeen | ConsoleMessage | TurnsTaken | DomChanged | Blob
    | PageShown | GaveUp | ConsoleDetailed
)  # fmt: skip

for _kind in get_args(AnyRecord):
    holdings(_kind)
