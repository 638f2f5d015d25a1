"""A person's verdicts on trials, kept in a spreadsheet."""
