"""Coverage-guided fuzzing: `python -m tests.fuzz cassettes|streams CORPUS_DIR -max_total_time=600`. Needs atheris."""
