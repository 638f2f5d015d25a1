"""Testing the test: good runs are altered in memory and graded again."""
