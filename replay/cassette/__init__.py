"""The cassette file: its records, writer, reader and redaction."""
