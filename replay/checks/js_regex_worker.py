"""The process behind `js_regex`: one search for each line of input. It exits when one takes too long."""

import faulthandler
import json
import sys

import regress


def serve(time_limit: float) -> None:
    for line in sys.stdin.buffer:
        source, flags, text = json.loads(line)
        # This watchdog needs neither the interpreter's lock nor a living parent.
        faulthandler.dump_traceback_later(time_limit, exit=True)
        found = regress.Regex(source, flags).find(text)
        faulthandler.cancel_dump_traceback_later()
        print(found.range().start if found else -1, flush=True)


if __name__ == "__main__":
    serve(float(sys.argv[1]))
