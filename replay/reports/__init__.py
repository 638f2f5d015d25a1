"""Reports: one model, and one writer for each output format."""
