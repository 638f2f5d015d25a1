"""Generated runs whose truth is the test server's own log: `python -m tests.oracle --help`."""
