"""Every kind of check that a suite can hold."""

from typing import TYPE_CHECKING

from replay.checks.answer import Answer
from replay.checks.budget import Budget
from replay.checks.calls import Calls
from replay.checks.check import Check
from replay.checks.critics import Critics
from replay.checks.dom import Dom
from replay.checks.effects import Contract, Effects, NoEffect, ReadOnly
from replay.checks.judge import Judge
from replay.checks.never_called import NeverCalled
from replay.checks.python import Python
from replay.checks.schema import one_of
from replay.checks.tool_use import CallCount, Called, Discovered, MaxToolErrors
from replay.checks.valid_inputs import ValidInputs

KINDS: tuple[type[Check], ...] = (
    Calls,
    NeverCalled,
    Called,
    CallCount,
    MaxToolErrors,
    ValidInputs,
    Discovered,
    Dom,
    NoEffect,
    Effects,
    ReadOnly,
    Contract,
    Answer,
    Budget,
    Python,
    Critics,
    Judge,
)

if TYPE_CHECKING:
    AnyCheck = Check
else:
    AnyCheck = one_of("check", {check.kind: check for check in KINDS})
