"""Secrets are removed here, in front of the writer, and nowhere else."""
