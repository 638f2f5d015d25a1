"""Puppeteer as the agent, in one Node process that lasts for many scenarios."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path


class PuppeteerError(Exception):
    pass


@contextmanager
def puppeteer_process():
    """Yields a function that has Node carry out one verb."""
    command = ["node", Path(__file__).with_suffix(".mjs")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:

        def move(*words):
            print(json.dumps(words), file=node.stdin, flush=True)
            if problem := json.loads(node.stdout.readline() or '"Node has exited"'):
                raise PuppeteerError(problem)

        try:
            yield move
        finally:
            node.kill()


@contextmanager
def puppeteer_agent(move, recorder, url, *, viewport=False):
    try:
        move("connect", recorder.cdp_url, url, viewport)
        yield move
    finally:
        move("disconnect")
