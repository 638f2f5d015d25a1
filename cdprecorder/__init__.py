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
    from replay.grading import grade as grade
    from replay.judge.settings import Judging as Judging
    from replay.suites.loading import load_suite as load_suite
    from replay.trial.trial import Trial as Trial

_EXPORTS = {
    "cdprecorder.browser.options": ["BrowserOptions"],
    "cdprecorder.recorder": ["Recorder", "record"],
    "replay.cassette.reader": ["Cassette"],
    "replay.errors": ["CassetteError", "CdprecorderError", "InputError", "RecordingError"],
    "replay.grading": ["grade"],
    "replay.judge.settings": ["Judging"],
    "replay.suites.loading": ["load_suite"],
    "replay.trial.trial": ["Trial"],
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name]), name)
