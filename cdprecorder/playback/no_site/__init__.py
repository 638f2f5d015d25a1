"""The parts of a site that is served from a recording. `recorded_site` puts them together."""
