"""Coverage-guided fuzzing, which needs atheris.

`python -m tests.fuzz cassettes|packs|streams CORPUS_DIR -max_total_time=600`
"""
