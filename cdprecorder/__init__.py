"""Record a browser agent once; grade and debug the run offline.

Every public name is here. Each is imported on first use, so that importing the package stays cheap.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cdprecorder.api.pytest_cases import case_tests as case_tests
    from cdprecorder.api.record import Recorder as Recorder
    from cdprecorder.api.record import record as record
    from cdprecorder.browser.options import BrowserOptions as BrowserOptions
    from cdprecorder.runner.hooks import HookContext as HookContext
    from replay.cassette.reader import Cassette as Cassette
    from replay.checks.budget import Allowance as Allowance
    from replay.checks.calls.expected import ExpectedCall as ExpectedCall
    from replay.checks.calls.expected import Ordered as Ordered
    from replay.checks.calls.expected import Unordered as Unordered
    from replay.checks.dom import PageState as PageState
    from replay.checks.effects.checks import ScopedRules as ScopedRules
    from replay.checks.effects.matcher import DeclaredEffect as DeclaredEffect
    from replay.checks.effects.matcher import EffectMatcher as EffectMatcher
    from replay.checks.effects.rules import ToolContract as ToolContract
    from replay.checks.kinds import *  # noqa: F403
    from replay.checks.python import Outcome as Outcome
    from replay.diff import diff as diff
    from replay.errors import CassetteError as CassetteError
    from replay.errors import CdprecorderError as CdprecorderError
    from replay.errors import InputError as InputError
    from replay.errors import RecordingError as RecordingError
    from replay.gate.comparison import compare as compare
    from replay.gate.policy import Policy as Policy
    from replay.grading.cassettes import grade as grade
    from replay.judge.settings import Judging as Judging
    from replay.labels.blank import write_blank_labels as write_blank_labels
    from replay.mutation.mutating import mutate as mutate
    from replay.packing.packing import pack as pack
    from replay.packing.unpacking import unpack as unpack
    from replay.packing.unpacking import verify_pack as verify_pack
    from replay.reports.files import write_report as write_report
    from replay.reports.grouping import Grouping as Grouping
    from replay.reports.reading import read_report as read_report
    from replay.suites.loading import load_suite as load_suite
    from replay.suites.model import Case as Case
    from replay.suites.model import Suite as Suite
    from replay.suites.python_suites import eval_suite as eval_suite
    from replay.suites.run_settings import Limits as Limits
    from replay.trial.trial import Trial as Trial

_EXPORTS = {
    "cdprecorder.browser.options": ["BrowserOptions"],
    "cdprecorder.api.pytest_cases": ["case_tests"],
    "cdprecorder.api.record": ["Recorder", "record"],
    "cdprecorder.runner.hooks": ["HookContext"],
    "replay.cassette.reader": ["Cassette"],
    "replay.checks.budget": ["Allowance"],
    "replay.checks.calls.expected": ["ExpectedCall", "Ordered", "Unordered"],
    "replay.checks.dom": ["PageState"],
    "replay.checks.effects.checks": ["ScopedRules"],
    "replay.checks.effects.rules": ["ToolContract"],
    "replay.checks.effects.matcher": ["DeclaredEffect", "EffectMatcher"],
    "replay.checks.python": ["Outcome"],
    "replay.diff": ["diff"],
    "replay.errors": ["CassetteError", "CdprecorderError", "InputError", "RecordingError"],
    "replay.gate.comparison": ["compare"],
    "replay.gate.policy": ["Policy"],
    "replay.grading.cassettes": ["grade"],
    "replay.judge.settings": ["Judging"],
    "replay.labels.blank": ["write_blank_labels"],
    "replay.packing.packing": ["pack"],
    "replay.packing.unpacking": ["unpack", "verify_pack"],
    "replay.mutation.mutating": ["mutate"],
    "replay.reports.files": ["write_report"],
    "replay.reports.grouping": ["Grouping"],
    "replay.reports.reading": ["read_report"],
    "replay.suites.loading": ["load_suite"],
    "replay.suites.model": ["Case", "Suite"],
    "replay.suites.python_suites": ["eval_suite"],
    "replay.suites.run_settings": ["Limits"],
    "replay.trial.trial": ["Trial"],
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}


def _checks() -> dict[str, type]:
    return {check.__name__: check for check in importlib.import_module("replay.checks.kinds").KINDS}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(importlib.import_module(_MODULES[name]), name)
    if name == "__all__":
        return [*_MODULES, *_checks()]
    # Python asks here before it imports a submodule, which should not load the checks.
    if name[0].isupper() and name in _checks():
        return _checks()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__getattr__("__all__")})
