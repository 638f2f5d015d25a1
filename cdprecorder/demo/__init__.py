"""A flight site, and scripted agents that use it well and badly."""
