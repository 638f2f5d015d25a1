"""The regression gate: whether a report is worse than an earlier one."""
