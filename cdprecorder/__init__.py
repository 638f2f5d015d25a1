"""Record a browser agent once; grade and debug the run offline.

Every public name is here. Each is imported on first use, so that importing the package stays cheap.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cdprecorder.browser.options import BrowserOptions as BrowserOptions
    from cdprecorder.recorder import Recorder as Recorder
    from cdprecorder.recorder import record as record
    from replay.cassette.reader import Cassette as Cassette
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
    from replay.trial.trial import Trial as Trial

_EXPORTS = {
    "cdprecorder.browser.options": ["BrowserOptions"],
    "cdprecorder.recorder": ["Recorder", "record"],
    "replay.cassette.reader": ["Cassette"],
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
