"""A model as judge. Only `asking` opens a connection; verdicts come from stored replies."""
