"""A page, frame or worker that is being recorded."""

from collections.abc import Callable
from dataclasses import dataclass, field

from cdprecorder.plumbing.cdp import Params

Then = Callable[[Params | None], None]  # gets None if the command failed
Post = Callable[[str, Params, Then | None], None]


@dataclass(eq=False)
class Target:
    id: str
    type: str
    tab: str  # empty for a shared or service worker
    url: str
    post: Post
    frame_of_context: dict[int, str] = field(default_factory=dict)
    our_contexts: dict[str, int] = field(default_factory=dict)  # by frame, in our isolated world
    page_contexts: dict[str, int] = field(default_factory=dict)  # by frame, in the page's own
    answering: bool = False  # it has taken our commands, so what it reports is new and not a replay
    was_running: bool = False  # before we came
    crashed: bool = False
    unresponsive: bool = False
    context: str = ""  # the browser context that it lives in
    assets_being_read: int = 0

    @property
    def has_frames(self) -> bool:
        return self.type in ("page", "iframe")

    def evaluate(
        self, script: str, context: int | None = None, then: Then | None = None, **more: bool
    ) -> None:
        """Without a `context`, in the top frame's own world. The page's console does not hear of an error."""
        scope = {} if context is None else {"contextId": context}
        self.post("Runtime.evaluate", {"expression": script, "silent": True, **scope, **more}, then)

    def evaluate_in_frames(self, script: str) -> None:
        """In the page's own world of each frame, or in the worker."""
        contexts = [each for each in self.page_contexts.values() if each in self.frame_of_context]
        for context in contexts:
            self.evaluate(script, context)
        if not contexts:
            self.evaluate(script)


Handler = Callable[[Target, Params], None]
Handlers = dict[str, Handler]
