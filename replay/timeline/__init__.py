"""A trial as `show` prints it: as JSON, or as lines for a terminal."""

from replay.timeline.summary import summary
from replay.timeline.terminal import timeline_lines

__all__ = ["summary", "timeline_lines"]
