"""Users' files: where cassettes live, and how other files are named, read and written."""
