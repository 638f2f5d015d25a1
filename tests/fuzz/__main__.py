import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["replay"]):
    from tests.fuzz.targets import TARGETS

target, seeds = TARGETS[sys.argv.pop(1)]
corpus = Path(sys.argv[1])
corpus.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(seeds()):
    (corpus / f"seed-{number}").write_bytes(seed)
atheris.Setup(sys.argv, target)
atheris.Fuzz()
