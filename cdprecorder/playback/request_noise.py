"""What a prompt says in passing: the time, counts of nodes, and what the page wrote to its console."""

import calendar
import re
import time
from dataclasses import replace

from replay.trial.clock_text import tell_their_own_time
from replay.trial.noise import Noise, noisy_words, ports_in

CONSOLE_KEY = re.compile(r"(?i)console_?(?:messages|logs?|errors)")
_CONSOLE_HEADING = re.compile(
    r"(?i)(?:#+ |</?)?(?:(?:new|recent|browser)[ _])*console[ _](?:messages|logs?|output|errors|entries)[>:]?"
)
_CONSOLE_ENTRY = re.compile(
    r"(?i)\s*(?:- )?(?:msgid=\d+ )?\[(?:log|info|debug|verbose|warn(?:ing)?|error)\]|\s+at \S"
)
_CONSOLE_SUMMARY = re.compile(r"- (?:Console: \d+ errors?, \d+ warnings?$|New console entries: )")
# They count the agent's own overlays too, which fade while a real model thinks. The listing shows the rest.
_STATISTICS = re.compile(r"<(\w*stat(?:istic)?s)>.*\b\d+ (?:total )?(?:elements|nodes)\b.*</\1>")

_MONTH, _WEEKDAY = (
    "(?:{})".format("|".join(f"{name}|{name[:3]}" for name in names if name))
    for names in (calendar.month_name, calendar.day_name)
)
_DATE = (
    rf"(?:{_WEEKDAY},? )?(?:\d{{4}}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{{2,4}}"
    rf"|\d\d? {_MONTH},? \d{{4}}|{_MONTH} \d\d?,? \d{{4}})"
)
_HOUR = r"\d?\d:\d\d(?:\s?[AaPp][Mm])?"
_AGE = r"just now|(?:\d+|an?|a few) ?(?:s|secs?|seconds?|m|mins?|minutes?) ago"
_WRITTEN_TIME = re.compile(rf"\b({_DATE}(?:(?:,| at)? {_HOUR})?|{_HOUR}|{_AGE})\b")


def lines_that_count(text: str) -> list[str]:
    """Without blank lines, nor a report of the console, unless that is all there is: then it was asked for."""
    lines = [line for line in text.split("\n") if line.strip() and not _STATISTICS.fullmatch(line)]
    kept, in_console = [], False
    for line in lines:
        in_console = bool(_CONSOLE_HEADING.fullmatch(line) or (in_console and _CONSOLE_ENTRY.match(line)))
        if _CONSOLE_SUMMARY.match(line):
            kept.append("")
        elif not in_console:
            kept.append(line)
    # A heading goes too if the console was all that it had beneath it.
    following = [*kept[1:], "#"]
    kept = [
        line
        for line, after, later in zip(kept, following, [*following[1:], "#"], strict=False)
        if line and not (line.startswith("#") and not after and later.startswith("#"))
    ]
    return kept or lines


def differ_only_in_time(a: str, b: str, runs: tuple[Noise, Noise]) -> bool:
    """Whether all that differs is that each gives the time of its own run."""
    if ports_in(a) != ports_in(b):
        return False
    old, new = (_WRITTEN_TIME.split(_without_stamps(*each)) for each in zip((a, b), runs, strict=True))
    return old[::2] == new[::2] and all(
        x == y or _are_their_own(x, y, runs) for x, y in zip(old[1::2], new[1::2], strict=True)
    )


def _without_stamps(text: str, run: Noise) -> str:
    """Ids stay, since they must be translated. So do bare dates, which may have an hour beside them."""
    words = noisy_words(text)
    kept = frozenset(word for word in words if run.skeleton(word) != "<time>" or re.fullmatch(_DATE, word))
    return replace(run, site="", lasting=kept).skeleton(text)


def _are_their_own(a: str, b: str, runs: tuple[Noise, Noise]) -> bool:
    if re.fullmatch(_HOUR, a):  # in some time zone, most departures are now
        return all(map(_is_on_the_clock, (a, b), runs))
    return tell_their_own_time(a, b, runs)


def _is_on_the_clock(hour: str, run: Noise) -> bool:
    moments = range(int(run.began) - 1, int(run.began + run.duration) + 60, 30)
    clocks = (zone(moment) for moment in moments for zone in (time.gmtime, time.localtime))
    ways = {time.strftime(way, clock).removeprefix("0") for clock in clocks for way in ("%H:%M", "%I:%M%p")}
    return re.sub(r"\s", "", hour).upper().removeprefix("0") in ways
