"""The agent's moves, written from the commands that it sends."""
