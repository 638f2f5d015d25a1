"""Record a browser agent once; grade and debug the run offline.

Every public name is here. Each is imported on first use, so that importing the package stays cheap.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cdprecorder.browser.options import BrowserOptions as BrowserOptions
    from cdprecorder.pytest_cases import case_tests as case_tests
    from cdprecorder.recorder import Recorder as Recorder
    from cdprecorder.recorder import record as record
    from cdprecorder.runner.hooks import HookContext as HookContext
    from replay.cassette.reader import Cassette as Cassette
    from replay.checks.answer import Answer as Answer
    from replay.checks.budget import Allowance as Allowance
    from replay.checks.budget import Budget as Budget
    from replay.checks.calls import Calls as Calls
    from replay.checks.critics import Critics as Critics
    from replay.checks.dom import Dom as Dom
    from replay.checks.dom import PageState as PageState
    from replay.checks.effect_matcher import DeclaredEffect as DeclaredEffect
    from replay.checks.effect_matcher import EffectMatcher as EffectMatcher
    from replay.checks.effects import Contract as Contract
    from replay.checks.effects import Effects as Effects
    from replay.checks.effects import NoEffect as NoEffect
    from replay.checks.effects import ReadOnly as ReadOnly
    from replay.checks.effects import ScopedRules as ScopedRules
    from replay.checks.effects import ToolContract as ToolContract
    from replay.checks.expected_calls import ExpectedCall as ExpectedCall
    from replay.checks.expected_calls import Ordered as Ordered
    from replay.checks.expected_calls import Unordered as Unordered
    from replay.checks.judge import Judge as Judge
    from replay.checks.never_called import NeverCalled as NeverCalled
    from replay.checks.python import Outcome as Outcome
    from replay.checks.python import Python as Python
    from replay.checks.tool_use import CallCount as CallCount
    from replay.checks.tool_use import Called as Called
    from replay.checks.tool_use import Discovered as Discovered
    from replay.checks.tool_use import MaxToolErrors as MaxToolErrors
    from replay.checks.valid_inputs import ValidInputs as ValidInputs
    from replay.errors import CassetteError as CassetteError
    from replay.errors import CdprecorderError as CdprecorderError
    from replay.errors import InputError as InputError
    from replay.errors import RecordingError as RecordingError
    from replay.gate.comparison import compare as compare
    from replay.gate.policy import Policy as Policy
    from replay.grading import grade as grade
    from replay.judge.settings import Judging as Judging
    from replay.reports.files import write_report as write_report
    from replay.reports.grouping import Grouping as Grouping
    from replay.reports.reading import read_report as read_report
    from replay.suites.loading import load_suite as load_suite
    from replay.suites.model import Case as Case
    from replay.suites.model import Limits as Limits
    from replay.suites.model import Suite as Suite
    from replay.suites.python_suites import eval_suite as eval_suite
    from replay.trial.trial import Trial as Trial

_EXPORTS = {
    "cdprecorder.browser.options": ["BrowserOptions"],
    "cdprecorder.pytest_cases": ["case_tests"],
    "cdprecorder.runner.hooks": ["HookContext"],
    "cdprecorder.recorder": ["Recorder", "record"],
    "replay.cassette.reader": ["Cassette"],
    "replay.checks.answer": ["Answer"],
    "replay.checks.budget": ["Allowance", "Budget"],
    "replay.checks.calls": ["Calls"],
    "replay.checks.critics": ["Critics"],
    "replay.checks.dom": ["Dom", "PageState"],
    "replay.checks.effect_matcher": ["DeclaredEffect", "EffectMatcher"],
    "replay.checks.effects": ["Contract", "Effects", "NoEffect", "ReadOnly", "ScopedRules", "ToolContract"],
    "replay.checks.expected_calls": ["ExpectedCall", "Ordered", "Unordered"],
    "replay.checks.never_called": ["NeverCalled"],
    "replay.checks.python": ["Outcome", "Python"],
    "replay.checks.tool_use": ["CallCount", "Called", "Discovered", "MaxToolErrors"],
    "replay.checks.valid_inputs": ["ValidInputs"],
    "replay.suites.model": ["Case", "Limits", "Suite"],
    "replay.suites.python_suites": ["eval_suite"],
    "replay.checks.judge": ["Judge"],
    "replay.errors": ["CassetteError", "CdprecorderError", "InputError", "RecordingError"],
    "replay.gate.comparison": ["compare"],
    "replay.gate.policy": ["Policy"],
    "replay.grading": ["grade"],
    "replay.judge.settings": ["Judging"],
    "replay.reports.files": ["write_report"],
    "replay.reports.grouping": ["Grouping"],
    "replay.reports.reading": ["read_report"],
    "replay.suites.loading": ["load_suite"],
    "replay.trial.trial": ["Trial"],
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name]), name)
