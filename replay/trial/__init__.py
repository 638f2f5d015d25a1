"""What happened in a recording: calls, effects, conversation and the page at any moment."""
