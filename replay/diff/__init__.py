"""Aligning two runs, and naming what really differs between them."""

from replay.diff.comparison import Diff, Difference, diff

__all__ = ["Diff", "Difference", "diff"]
