"""CDP events in, records out. Each tracker follows one subject and owns no socket."""
