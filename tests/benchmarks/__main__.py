import importlib
import os
import platform
import sys

BENCHMARKS = (
    "recording",
    "round_trip",
    "regrading",
    "auditing",
    "scaling",
    "memory",
    "running",
    "replaying",
    "mutating",
    "unusual",
    "conversation",
)

# Users' installs have their bytecode cached, and so do the peers'.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for name in sys.argv[1:] or BENCHMARKS:
    if name not in BENCHMARKS:
        sys.exit(f"no benchmark {name}; choose from {', '.join(BENCHMARKS)}")
    importlib.import_module(f"tests.benchmarks.{name}").main()
