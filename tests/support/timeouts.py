"""Letting a Playwright action time out."""

import pytest
from playwright.sync_api import TimeoutError as TimedOut


def time_out(action, reason):
    """Gives `action(timeout)` more time until Playwright has seen the reason, as it may not on a busy machine."""
    for timeout in (300, 1200, 5000, 20_000):
        with pytest.raises(TimedOut) as raised:
            action(timeout)
        if reason in raised.value.message:
            return
    raise raised.value
