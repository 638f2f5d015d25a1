"""Running a recording again in a real browser, without a model."""
