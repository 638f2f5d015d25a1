"""The live parts of the Python interface. Users import them from `cdprecorder`."""
