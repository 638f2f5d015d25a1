"""From a suite and cassettes to a report."""
