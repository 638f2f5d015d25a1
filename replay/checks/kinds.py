"""Every kind of check that a suite can hold."""

from typing import TYPE_CHECKING

from replay.checks.calls import Calls
from replay.checks.check import Check
from replay.checks.dom import Dom
from replay.checks.judge import Judge
from replay.checks.never_called import NeverCalled
from replay.checks.schema import one_of

KINDS: tuple[type[Check], ...] = (
    Calls,
    NeverCalled,
    Dom,
    Judge,
)

if TYPE_CHECKING:
    AnyCheck = Check
else:
    AnyCheck = one_of("check", {check.kind: check for check in KINDS})
