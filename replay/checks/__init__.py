"""Checks: each is a model that a suite file loads into, with a method that grades a trial."""
