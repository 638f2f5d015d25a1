"""The conversation in few lines: what is new in each message, and the moves that the model asked for."""

from collections.abc import Iterator, Sequence

from replay.cassette.records import Message
from replay.text.words import plural
from replay.trial.spoken import data_in, moves_of, step_in, without_reasoning
from replay.trial.wording import compact

_SHORT = 3  # lines, of a message that is shown whole even if it is said again
_MOST_NEW = 2 / 3  # with more it is another text, which shares lines by chance


def turn_lines(conversation: Sequence[Message], *, unfolded: bool) -> Iterator[tuple[Message, list[str]]]:
    """Agents send the task and the whole page again at each step."""
    latest: dict[str, set[str]] = {}  # the lines of each role's last long message
    for message in conversation:
        text, moves = message.text, []
        lines = [line for line in map(str.strip, text.splitlines()) if line]
        if message.role == "assistant":
            moves = [f"→ {move.name} {compact(move.input)}" for move in moves_of(message)]
            if not unfolded:
                text = "" if step_in(data_in(message)) else without_reasoning(text).strip()
        elif len(lines) > _SHORT and not unfolded:
            before, latest[message.role] = latest.get(message.role, set()), set(lines)
            new = [line for line in lines if line not in before]
            if len(new) <= len(lines) * _MOST_NEW:
                text = " ".join([f"({plural(len(lines) - len(new), 'line')} as before)", *new])
        first, *rest = [text, *moves] if text or not moves else moves
        yield message, [f"{message.role}: {first}", *rest]
