"""The ways to alter a trial, each of which keeps one part of it in step with the rest."""
