"""Everything that works from a cassette. It needs no browser and never imports `cdprecorder`."""
