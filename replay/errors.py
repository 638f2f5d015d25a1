"""The errors that users see. Each message is one line that names the cause.

CdprecorderError
├── InputError       bad usage, or a file that cannot be used (exit code 2)
│   └── CassetteError
└── RecordingError   the browser or the disk failed us (exit code 3)
"""


class CdprecorderError(Exception):
    exit_code = 3


class InputError(CdprecorderError):
    exit_code = 2


class CassetteError(InputError):
    """The file is not a cassette that this release can read."""


class RecordingError(CdprecorderError):
    """The recording could not start or could not go on."""
