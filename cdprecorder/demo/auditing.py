"""Auditing the flight site, one of whose read-only tools is not."""

import tempfile
from pathlib import Path

from cdprecorder.audit.auditor import Audit, contract_in, record_audit
from cdprecorder.browser.options import BrowserOptions
from cdprecorder.demo.server import flight_site
from cdprecorder.plumbing import event_loop
from replay.grading.cassettes import grade
from replay.reports.model import Report
from replay.suites.loading import load_suite

CONTRACT = Path(__file__).with_name("contract.json")
DISHONEST_TOOL = "checkSeats"


def audit_site(browser: BrowserOptions) -> Report:
    """Its cassettes are not kept: among the agents' they would be graded against the wrong suite."""
    suite = load_suite(CONTRACT)

    async def record(folder: Path) -> None:
        async with flight_site() as url:
            await record_audit(Audit(url=url, folder=folder, contract=contract_in(suite)[1]), browser)

    with tempfile.TemporaryDirectory() as folder:
        event_loop.run(record(Path(folder)))
        report = grade(suite, folder)
    for trial in report.trials:
        trial.cassette = trial.cassette and Path(trial.cassette).name
    return report
