"""Aligning two runs, and naming what really differs between them."""

from replay.diff.diffing import diff
from replay.diff.result import Diff, Difference, Omission

__all__ = ["Diff", "Difference", "Omission", "diff"]
