"""Grading a trial by checks that are written as in a suite."""

from replay.grading.trial import grade_trial
from replay.suites.model import Suite


def report_on(trial, *checks, **suite):
    suite = Suite.model_validate({"cases": [{"id": "case", "checks": list(checks)}], **suite})
    return grade_trial(suite, suite.cases[0], trial)
