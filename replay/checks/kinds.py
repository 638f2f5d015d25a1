"""Every kind of check. Importing one here adds it to suites, their schema and `cdprecorder`."""

from typing import TYPE_CHECKING

from replay.checks.answer import Answer as Answer
from replay.checks.budget import Budget as Budget
from replay.checks.calls.check import Calls as Calls
from replay.checks.check import Check
from replay.checks.critics.check import Critics as Critics
from replay.checks.dom import Dom as Dom
from replay.checks.effects.checks import Contract as Contract
from replay.checks.effects.checks import Effects as Effects
from replay.checks.effects.checks import NoEffect as NoEffect
from replay.checks.effects.checks import ReadOnly as ReadOnly
from replay.checks.judge import Judge as Judge
from replay.checks.never_called import NeverCalled as NeverCalled
from replay.checks.python import Python as Python
from replay.checks.strict_model import one_of
from replay.checks.tool_use import CallCount as CallCount
from replay.checks.tool_use import Called as Called
from replay.checks.tool_use import Discovered as Discovered
from replay.checks.tool_use import MaxToolErrors as MaxToolErrors
from replay.checks.valid_inputs import ValidInputs as ValidInputs

KINDS = [each for each in list(globals().values()) if Check in getattr(each, "__mro__", ())[1:]]

if TYPE_CHECKING:
    AnyCheck = Check
else:
    AnyCheck = one_of("check", {check.kind: check for check in KINDS})
